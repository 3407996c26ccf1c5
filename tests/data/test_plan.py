import tomllib
from pathlib import Path

import pytest

from harlab.data import DataPlan, Strict, propose_study
from harlab.errors import DataError, OptionError

FILES = '[data]\nfiles = "{subject}.csv"\n'


def test_a_file_saved_on_windows_is_read_and_remembers_its_folder(make):
    path = make.write("a b/study.toml", "\ufeff" + FILES.replace("\n", "\r\n") + "exclude = [7]")
    plan = DataPlan.read(path)
    assert (plan.folder, plan.data.exclude, plan.windows.length) == (path.parent, ("7",), 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "data.files is missing"),
        (FILES + "rat = 50", "unknown key data.rat. Did you mean 'rate'"),
        (FILES + "RATE = 50", "Did you mean 'rate'"),
        (FILES + "length = 2", r"belongs under \[windows\]"),
        (FILES + "[window]\nlength = 2", "Did you mean 'windows'"),
        (FILES + "rate = 1e9", "data.rate = .*5000"),
        (FILES + "rate = 12,5", "line 3.*decimal point"),
        (FILES + "exclude = 'E'", "data.exclude = 'E'.*list"),
        (FILES + "units = {acc = 'dps'}", "'dps' is no unit of acc"),
        (FILES + "[windows]\noverlap = 50", "windows.overlap = 50"),
        (FILES + "[windows]\nlength = nan", "windows.length"),
        (FILES + "[windows]\nlength = true", "windows.length"),
    ],
)
def test_a_fault_names_the_file_and_the_key(make, text, message):
    with pytest.raises(OptionError, match=f"study.toml.*{message}"):
        DataPlan.read(make.write("study.toml", text))


def test_a_subclass_adds_tables(make):
    class Evaluation(Strict):
        repeats: int = 1

    class Study(DataPlan):
        evaluation: Evaluation = Evaluation()

    assert Study.read(make.write("a.toml", FILES + "[evaluation]\nrepeats = 3")).evaluation.repeats == 3
    with pytest.raises(OptionError, match="Did you mean 'repeats'"):
        Study.read(make.write("a.toml", FILES + "[evaluation]\nrepeat = 3"))


@pytest.mark.parametrize(
    ("spelling", "pattern", "column"),
    [
        ("s0{0}/s0{0}_{1}_{2}.csv", "{subject}/{subject}_{recording}_{device}.csv", True),
        ("{3}_{1}/user{0}-{2}.csv", "{label}_{recording}/user{subject}-{device}.csv", False),
        ("t{1}/{2}/p{0}.csv", "{recording}/{device}/{subject}.csv", True),
    ],
)
def test_a_proposal_finds_the_pattern_and_runs(make, tmp_path, spelling, pattern, column):
    for seed in range(8):
        subject, take, device = seed // 4, seed // 2 % 2, ["watch", "phone"][seed % 2]
        frame = make.recording(seed=seed, **({"label": "sit"} if column else {}))
        make.write(spelling.format(subject, take, device, ["sit", "walk"][take]), frame)
    make.write("subjects.csv", "subject,age\n1,50\n")
    text = propose_study(tmp_path)
    tables = tomllib.loads(text)
    assert tables["data"] == {"files": pattern, "rate": 50} and "TO DO" not in text
    assert len(make.cohort(**tables["data"]).windows().recordings) == 4


def test_a_proposal_marks_what_the_files_do_not_tell(make, tmp_path):
    with pytest.raises(DataError, match="holds no recording"):
        propose_study(make.write("notes.md", "").parent)
    for subject in (1, 2):
        make.write(f"{subject}.csv", make.recording(seed=subject).iloc[:, 2:], header=False)
    text = propose_study(tmp_path)
    assert tomllib.loads(text)["data"] == {"files": "{subject}.csv"}
    assert text.count("TO DO") == 3 and "# rate = " in text and "# columns = " in text


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parents[2] / "examples").glob("*.toml")), ids=lambda path: path.stem
)
def test_the_examples_describe_data(path):
    tables = tomllib.loads(path.read_text(encoding="utf-8"))
    plan = DataPlan.from_tables({key: tables[key] for key in tables.keys() & DataPlan.model_fields})
    assert "{subject}" in plan.data.files
