import csv
import re
import shutil

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import harlab
from harlab.errors import ResultFolderError
from harlab.report import Report
from harlab.report.lineup import slugs
from harlab.report.page import write_page


def files_of(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.glob("*/*")}


def test_the_folder_holds_each_table_and_figure_that_python_gives(studied):
    results = studied("full")
    report, files = Report(results), files_of(results.folder)
    tables = {f"tables/{name}.{kind}" for name in report.tables for kind in ("csv", "tex")}
    assert files.keys() == tables | {f"figures/{name}.pdf" for name in report.figures}
    assert (
        set(re.findall("<code>(.*?)</code>", (results.folder / "report.html").read_text("utf-8")))
        <= files.keys()
    )
    assert all(
        b"FontFile2" in pdf and b"Type3" not in pdf for name, pdf in files.items() if name.endswith("pdf")
    )
    pd.testing.assert_frame_equal(pd.read_csv(results.folder / "tables/ranking.csv"), results.ranking)


def test_the_same_results_give_the_same_bytes(copied):
    results = copied("votes only")
    page = results.folder / "report.html"
    before = files_of(results.folder), page.read_bytes()
    write_page(results)
    assert (files_of(results.folder), page.read_bytes()) == before


def test_another_study_removes_stale_files_and_keeps_the_users(copied, studied):
    folder, other = copied("full").folder, studied("votes only").folder
    mine = {"figures/scores_mine.pdf": b"drawn by me", "tables/notes.tex": b"typed by me"}
    for name, content in mine.items():
        (folder / name).write_bytes(content)
    shutil.copy(other / "fits.sqlite", folder)
    write_page(harlab.Results(folder))
    assert files_of(folder) == files_of(other) | mine


def test_a_folder_that_cannot_be_written_is_a_clear_error(copied):
    results = copied("not begun")
    shutil.rmtree(results.folder / "tables")
    (results.folder / "tables").write_text("in the way")
    with pytest.raises(ResultFolderError, match="report cannot be written"):
        write_page(results)


def test_awkward_names_give_plain_distinct_files_and_no_formulas(studied):
    results = studied("awkward")
    files = files_of(results.folder)
    assert all(re.fullmatch(r"(figures|tables)/[a-z0-9_-]+\.(pdf|csv|tex)", name) for name in files)
    assert sum(bool(re.match(r"tables/confusion.*csv", name)) for name in files) == 10
    tables = (content.decode().splitlines() for name, content in files.items() if name.endswith("csv"))
    cells = {cell for lines in tables for row in csv.reader(lines) for cell in row}
    assert {"'=1+1", "'=cmd()", "模型"} <= cells and not any(cell.startswith("=") for cell in cells)


@given(st.lists(st.text() | st.sampled_from(["a", "A", "a-2", "á", "2", "?"]), unique=True))
def test_slugs_are_distinct_short_and_plain(names):
    found = slugs(names)
    assert len(set(found.values())) == len(names)
    assert all(re.fullmatch("[a-z0-9][a-z0-9-]{0,45}", slug) for slug in found.values())
