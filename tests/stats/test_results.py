"""The contract of every result, on any small and awkward table."""

import json
import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harlab import stats
from harlab.errors import HarlabError
from harlab.stats import wording

cells = st.sampled_from([0.0, 0.1, 0.1 + 0.2, 0.3, 1.0, -2.0, 7.5, None])
rows = st.tuples(st.sampled_from(["<b>", "c", "d"]), st.integers(0, 5), st.integers(0, 2), cells, cells)
tables = st.lists(rows, max_size=40).map(lambda x: pd.DataFrame(x, columns=["g", "s", "f", "x", "y"]))
LONG = {"value": "x", "by": "g", "subject": "s"}
ANALYSES = {
    "shapiro": lambda t: stats.shapiro(t.x),
    "levene": lambda t: stats.levene(t[["x", "y", "s"]]),
    "t_one_sample": lambda t: stats.t_one_sample(t.x, alternative="less"),
    "t_paired": lambda t: stats.t_paired(t.x, t.y),
    "t_student": lambda t: stats.t_student(t.x, t.y),
    "t_welch": lambda t: stats.t_welch(t.x, t.y),
    "wilcoxon": lambda t: stats.wilcoxon(t.x, t.y),
    "mann_whitney": lambda t: stats.mann_whitney(t.x, t.y, alternative="greater"),
    "kruskal": lambda t: stats.kruskal(t[["x", "y", "s"]], posthoc="dunn"),
    "friedman": lambda t: stats.friedman(t[["x", "y", "s"]]),
    "adjust": lambda t: stats.adjust(t.s / 5),
    "agree": lambda t: stats.agree(t, measured="x", reference="y"),
    "agree repeated": lambda t: stats.agree(t, measured="x", reference="y", subject="s", resamples=200),
    "repeatability": lambda t: stats.repeatability(t, value="x", subject="s"),
    "icc wide": lambda t: stats.icc(t, raters=["x", "y"]),
    "icc long": lambda t: stats.icc(t, subject="s", rater="g", value="x", average_repeats=True),
}
# These may refuse a table whose design is unclear.
DESIGNS = {
    "agree_by": lambda t: stats.agree_by(t, by="g", measured="x", reference="y", subject="s"),
    "mean": lambda t: stats.compare(t, **LONG, paired=True),
    "rank": lambda t: stats.compare(t, **LONG, method="rank"),
    "normality": lambda t: stats.compare(t, **LONG, method="normality", paired=False),
    "against": lambda t: stats.compare(t, **LONG, method="rank", against=0.3),
    "fit": lambda t: stats.compare(t, **LONG, fit="f"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ANALYSES | DESIGNS)
@given(table=tables)
def test_every_result_gives_a_table_strict_json_and_a_sentence(name, table):
    try:
        result = (ANALYSES | DESIGNS)[name](table)
    except HarlabError:
        assert name in DESIGNS
        return
    assert json.loads(result.to_json(), parse_constant=pytest.fail) == result.to_dict()
    assert isinstance(result.to_frame(), pd.DataFrame)
    assert result.summary().endswith(".")
    assert "nan" not in result.summary().split()
    assert result.summary() in repr(result)
    assert "<b>" not in result._repr_html_()


def test_numbers_read_as_in_a_paper():
    assert wording.estimate(-35.16, (-114.66, 44.36), 0.95) == "-35.2 (95% CI -114.7 to 44.4)"
    assert [wording.p_value(p) for p in (1e-30, 0.04999, 0.0321)] == ["p < 0.001", "p = 0.0499", "p = 0.032"]


def test_importing_stats_loads_nothing_heavy():
    code = (
        "import sys, harlab.stats; print({'jax', 'sklearn', 'matplotlib', 'scipy.stats'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
