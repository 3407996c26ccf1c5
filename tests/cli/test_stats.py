import json

import pandas as pd
import pytest
from pytest import approx
from typer.testing import CliRunner

from harlab.cli import app

TABLE = pd.DataFrame(
    {
        "subject": ["p1", "p2", "p3", "p4"] * 2,
        "visit": ["before"] * 4 + ["after"] * 4,
        "watch": [1.5, 2.5, 4.25, 6.0, 2.5, 4.5, 7.25, 8.0],
        "gold": [1.0, 2.5, 4.0, 5.75, 2.0, 4.0, 7.25, 8.0],
    }
)
COMPARE = "compare --value watch --by visit --subject subject"
AGREE = "agree --measured watch --reference gold --subject subject"
ICC = "icc --subject subject --rater visit --value watch"
WRITERS = {
    "clean.csv": lambda path: TABLE.to_csv(path, index=False),
    "tabs.tsv": lambda path: TABLE.rename(columns=str.upper).to_csv(path, index=False, sep="\t"),
    "titled.csv": lambda path: path.write_text(
        "Walk study;;;\n;;;\n" + TABLE.to_csv(index=False, sep=";", decimal=",") + ";;;\n"
    ),
    "table.parquet": TABLE.to_parquet,
    "sheet.xlsx": lambda path: TABLE.to_excel(path, index=False, startrow=2),
}


@pytest.fixture
def path(tmp_path):
    TABLE.to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


def run(command, *more):
    return CliRunner().invoke(app, ["stats", *command.split(), *map(str, more)])


def as_json(command, path):
    result = run(command, path, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout, parse_constant=pytest.fail)


@pytest.mark.parametrize("name", WRITERS)
def test_compare_reads_tables_as_spreadsheets_save_them(tmp_path, name):
    WRITERS[name](tmp_path / name)
    result = as_json(COMPARE, tmp_path / name)
    (pair,) = result["pairs"]
    assert (result["paired"], pair["a"], pair["b"]) == (True, "after", "before")
    assert [pair["difference"], *pair["ci"]] == approx([2, 0.70077, 3.29923], abs=1e-5)
    assert [pair["p"], pair["p_adjusted"], pair["rank_p"]] == approx([0.016277, 0.016277, 0.125], abs=1e-6)


def test_agree_gives_one_object_or_one_for_each_group(path):
    assert as_json(AGREE, path)["bias"] == approx(0.25)
    groups = as_json(f"{AGREE} --by visit", path)
    assert list(groups) == ["after", "before"]
    assert groups["after"] == as_json(f"{AGREE} --where Visit=After", path)
    assert groups["after"]["loa"] == approx([0.25 - 1.96 / 12**0.5, 0.25 + 1.96 / 12**0.5])


@pytest.mark.parametrize(("name", "start"), [("a.png", b"\x89PNG"), ("a.PDF", b"%PDF"), ("a.svg", b"<?xml")])
def test_agree_writes_the_plot(path, name, start):
    result = run(f"{AGREE} --by visit --json", path, "--plot", path.with_name(name))
    assert len(json.loads(result.stdout)) == 2
    assert path.with_name(name).read_bytes().startswith(start)


def test_icc_gives_ten_forms_from_long_and_wide_tables(path):
    wide = path.with_name("wide.csv")
    TABLE.pivot(index="subject", columns="visit", values="watch").to_csv(wide)
    forms = as_json(ICC, path)["forms"]
    assert len(forms) == 10
    assert {"name", "model", "icc", "ci", "rating"} <= set(forms[0])
    assert forms == as_json("icc --subject subject", wide)["forms"]
    assert forms == as_json("icc --raters after --raters before", wide)["forms"]


@pytest.mark.parametrize(
    ("command", "sentence"),
    [
        (COMPARE, "after minus before, was 2.00"),
        (AGREE, "limits of agreement"),
        (ICC, "ICC(A,1) (two-way random"),
    ],
)
def test_text_output_ends_with_a_sentence(path, command, sentence):
    assert sentence in run(command, path).stdout.splitlines()[-1]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("compare --value wacth --by visit", "Did you mean 'watch'"),
        ("compare --value visit --against 0", "row 2"),
        ("compare --value watch", "nothing to compare"),
        (f"{AGREE} --where visit", "COLUMN=VALUE"),
        (f"{AGREE} --where visit=never", "after, before"),
        (f"{AGREE} --plot plot.doc", ".png"),
        (f"{AGREE} --confidence 95", "0.95"),
        ("icc --subject subject --raters watch --raters gold", "--average-repeats"),
        ("icc --subject subject --rater visit", "long table"),
    ],
)
def test_bad_input_exits_with_two_and_names_the_cause(path, command, message):
    result = run(command, path)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_header_alone_is_an_error(path):
    TABLE[:0].to_csv(path, index=False)
    assert [run(command, path).exit_code for command in (COMPARE, AGREE, ICC)] == [2, 2, 2]


def test_the_timed_up_and_go_duration_bias(real_data):
    command = (
        "agree --measured c1 --reference manual --subject subject --by measure --where c1_status=success"
    )
    duration = as_json(command, real_data / "stats/tug_measures.csv")["duration"]
    assert [round(value, 1) for value in (duration["bias"], *duration["bias_ci"])] == [-35.2, -114.7, 44.4]
