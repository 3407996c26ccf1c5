import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from harlab.cli import app


def harlab(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.fixture
def folder(tmp_path):
    for subject in (1, 2):
        values = np.random.default_rng(subject).normal([0, 0, 1], 0.1, (500, 3))
        frame = pd.DataFrame(values, columns=["acc_x (g)", "acc_y (g)", "acc_z (g)"])
        frame.iloc[0] = 0, 0.5, 1
        frame.assign(time=np.arange(500) / 50, label=np.repeat(["sit", "walk"], 250)).to_csv(
            tmp_path / f"s{subject}.csv", index=False
        )
    return tmp_path


def test_inspect_gives_a_file_as_read(folder):
    (stream,) = json.loads(harlab("inspect", folder / "s1.csv", "--json").stdout)["streams"]
    assert (stream["samples"], stream["rate_hz"], stream["duration_s"]) == (500, 50, 9.98)
    assert [(one["name"], one["unit"], one["first"]) for one in stream["channels"]][2] == (
        "acc_z",
        "m/s²",
        9.80665,
    )
    assert "acc_y" in harlab("inspect", folder / "s1.csv").stdout


def test_a_file_with_no_time_needs_a_rate(folder):
    pd.read_csv(folder / "s1.csv").drop(columns="time").to_csv(folder / "s1.csv", index=False)
    refused = harlab("inspect", folder / "s1.csv")
    assert refused.exit_code == 2 and "--rate" in refused.stderr
    assert (
        json.loads(harlab("inspect", folder / "s1.csv", "--rate", 25, "--json").stdout)["streams"][0][
            "rate_hz"
        ]
        == 25
    )


def test_init_writes_a_study_that_inspect_reads_and_never_overwrites(folder):
    assert harlab("init", folder).exit_code == 0
    shown = harlab("inspect", folder / "study.toml").stdout
    assert ["s2", "4", "5"] in [line.split() for line in shown.splitlines()]
    again = harlab("init", folder)
    assert again.exit_code == 2 and "exists" in again.stderr


def test_init_passes_over_result_folders(folder):
    (folder / "out/tables").mkdir(parents=True)
    for name in ("fits.sqlite", "scores.csv", "tables/a.csv", "tables/b.csv", "tables/c.csv"):
        (folder / "out" / name).write_text("a,b\n1,2\n")
    assert harlab("init", folder).exit_code == 0
    assert 'files = "{subject}.csv"' in (folder / "study.toml").read_text()
