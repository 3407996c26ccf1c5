"""A table as LaTeX, in which users' text stays text."""

import re

from harlab.report.blocks import Cell, Column, Table

_ROWS_ON_A_PAGE = 32
_LONGEST_LINE = 70  # characters; a column with longer text wraps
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
        "’": "{'}",
        "·": r"\ensuremath{\cdot}",
        "…": r"\ldots{}",
    }
)


def escaped(text: str) -> str:
    line = "".join(letter if letter.isprintable() else " " for letter in text)
    return "-{}".join(part.translate(_ESCAPES) for part in re.split("-(?=-)", line))


def as_latex(table: Table) -> str:
    """For `\\input`. A wide table is scaled down to the text, and a long one continues under its number."""
    columns = [column for column in table.columns if column.kind != "bar"]
    first, *others = (escaped(column.heading) for column in columns)
    head = " & ".join([first, *(rf"\rotatebox{{90}}{{{one}}}" if table.matrix else one for one in others)])
    rows = [" & ".join(map(_cell, row)) + r" \\" for row in zip(*(one.cells for one in columns), strict=True)]
    lines = [r"% Needs \usepackage{booktabs,graphicx}"]
    for at in range(0, len(rows), _ROWS_ON_A_PAGE):
        caption = rf"\caption{{{escaped(table.caption)}}}\label{{tab:{table.name}}}"
        lines += [
            r"\begin{table}[htbp]\centering",
            r"\addtocounter{table}{-1}\caption[]{Continued.}" if at else caption,
            r"\par\smallskip\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{''.join(map(_shape, columns))}}}",
            rf"\toprule {head} \\ \midrule",
            *rows[at : at + _ROWS_ON_A_PAGE],
            r"\bottomrule\end{tabular}}",
            r"\end{table}",
        ]
    return "\n".join([*lines, ""])


def _cell(cell: Cell) -> str:
    return rf"\textbf{{{escaped(cell.text)}}}" if cell.strong else escaped(cell.text)


def _shape(column: Column) -> str:
    wraps = any(len(cell.text) > _LONGEST_LINE and " " in cell.text for cell in column.cells)
    return "r" if column.kind == "number" else r"p{0.8\linewidth}" if wraps else "l"
