import shutil
import subprocess

import pandas as pd
import pytest

from harlab.report.blocks import Table, names, numbers
from harlab.report.latex import as_latex, escaped

LABELS = [r"\input{x} $a^^M$ 5% #1", "[3pt] a_b & c", "*star~", "<a|b>", "a--b---c", "!`x?` 'y' \"z\"", "é µ"]


def typeset(folder, tables):
    """The text of a document that holds these tables."""
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("pdflatex and pdftotext are not on PATH")
    body = "\n\\clearpage\n".join(tables)
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}"
    (folder / "paper.tex").write_text(f"{preamble}\\begin{{document}}\n{body}\\end{{document}}", "utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=folder, capture_output=True, input=b"")
    assert done.returncode == 0, done.stdout[-1500:]
    assert b"Overfull" not in done.stdout and b"Float too large" not in done.stdout
    return subprocess.check_output(["pdftotext", "-layout", "paper.pdf", "-"], cwd=folder).decode()


def test_commands_and_ligatures_are_escaped():
    assert escaped("\\x{5%}\n$_") == r"\textbackslash{}x\{5\%\} \$\_"
    assert escaped("[a]---b") == "{[}a{]}-{}-{}-b"


@pytest.mark.parametrize("copies", [1, 10], ids=["floating", "over pages"])
def test_awkward_labels_compile_and_print_as_typed(tmp_path, copies):
    labels = LABELS * copies
    columns = [names("50% & $", labels), numbers("#", [-0.5] * len(labels))]
    text = typeset(tmp_path, [as_latex(Table("a_b", LABELS[0], pd.DataFrame(), columns))])
    assert text.count("−0.500") == len(labels)
    for printed in (r"\input{x} $a", "5% #1", "[3pt]", "*star", "<a|b>", "a--b---c", '"z"', "50% & $"):
        assert printed in text


def test_every_table_of_a_study_compiles(tmp_path, studied):
    folders = [studied(name).folder for name in ("full", "incremental", "failed", "holdout", "crowded")]
    tables = [path.read_text("utf-8") for folder in folders for path in folder.glob("tables/*.tex")]
    assert f"Table {len(tables)}:" in typeset(tmp_path, tables)
