"""A table as LaTeX, in which users' text stays text."""

import re

from harlab.report.blocks import Table

_LONGEST_FLOAT = 40  # rows; a longer table runs over pages
_ESCAPES = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {letter: f"{{{letter}}}" for letter in "[]*"}  # the \\ that ends the row before would take them
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "'": r"\textquotesingle{}",
        '"': r"\texttt{\char34}",
        "−": r"\ensuremath{-}",
        "–": "--",
    }
)


def escaped(text: str) -> str:
    line = "".join(letter if letter.isprintable() else " " for letter in text)
    return "-{}".join(part.translate(_ESCAPES) for part in re.split("-(?=-)", line))


def as_latex(table: Table) -> str:
    """For `\\input`. A table that is wider than the text is scaled down to it."""
    columns = [column for column in table.columns if column.kind != "bar"]
    kinds = {"group": "l", "name": "l", "prose": r"p{0.55\linewidth}", "number": "r"}
    headings = [
        rf"\rotatebox{{90}}{{{escaped(one.heading)}}}" if table.matrix and at else escaped(one.heading)
        for at, one in enumerate(columns)
    ]
    cells = (
        [rf"\textbf{{{escaped(c.text)}}}" if c.strong else escaped(c.text) for c in one.cells]
        for one in columns
    )
    head, *rows = (" & ".join(row) + r" \\" for row in [headings, *zip(*cells, strict=True)])
    shape = "".join(kinds[column.kind] for column in columns)
    caption = rf"\caption{{{escaped(table.caption)}}}\label{{tab:{table.name}}}"
    if len(rows) > _LONGEST_FLOAT:
        opening = [
            r"{\scriptsize\setlength{\tabcolsep}{3pt}",
            rf"\begin{{longtable}}{{{shape}}}",
            caption + r" \\",
        ]
        head = rf"\toprule {head} \midrule"
        lines = [
            *opening,
            head,
            r"\endfirsthead",
            head,
            r"\endhead",
            *rows,
            r"\bottomrule",
            r"\end{longtable}}",
        ]
    else:
        opening = [r"\begin{table}[htbp]\centering", caption]
        opening += [r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"]
        opening += [rf"\begin{{tabular}}{{{shape}}}", r"\toprule", head, r"\midrule"]
        lines = [*opening, *rows, r"\bottomrule", r"\end{tabular}}", r"\end{table}"]
    return "\n".join([r"% Needs \usepackage{booktabs,graphicx,longtable}", *lines, ""])
