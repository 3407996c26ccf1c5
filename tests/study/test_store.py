import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import harlab
from harlab.errors import ResultFolderError, TrainingError
from harlab.study import store

KEPT = Path(__file__).parents[1] / "kept"
SLOW = '[models.slow]\nestimator = "own:Slow"\n'
LONG = f"[evaluation]\nrepeats = 10\n{SLOW}max_features = 2\n"

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def finished(folder):
    try:
        return harlab.Results(folder).finished
    except ResultFolderError:
        return 0


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_rerun_does_only_what_is_missing(study, fits_made, tmp_path):
    def fits_for(tables, **options):
        harlab.run(study(tables, **options), tmp_path / "out")
        return fits_made()

    assert fits_for(SLOW) == 4
    assert fits_for(SLOW) == 0
    assert fits_for(SLOW.replace("models.slow", "models.renamed")) == 0
    assert fits_for(f"[evaluation]\nrepeats = 2\n{SLOW}") == 4
    assert fits_for(f'{SLOW}[models.short]\nestimator = "own:Slow"\nmax_depth = 1\n') == 4
    assert len(harlab.Results(tmp_path / "out").scores) == 8
    assert fits_for(f"[evaluation]\nseed = 1\n{SLOW}") == 4
    assert fits_for(SLOW, noise=0.11) == 4
    with (tmp_path / "own.py").open("a") as file:
        file.write("# edited\n")
    assert fits_for(SLOW) == 4


def test_one_changed_label_makes_the_fits_stale(study, fits_made, tmp_path):
    path = study(SLOW)
    harlab.run(path, tmp_path / "out")
    file = tmp_path / "data/p1/1.csv"
    file.write_text(file.read_text().replace("sit", "walk", 1))
    harlab.run(path, tmp_path / "out")
    assert fits_made() == 8


def test_a_smaller_largest_size_gets_its_predictions(study, tmp_path):
    for sizes in ([1, 3], [1]):
        results = harlab.run(
            study(f'[evaluation]\nsplit = "incremental"\nsizes = {sizes}\n{SLOW}'), tmp_path / "out"
        )
        assert set(results.predictions["train_subjects"]) == {sizes[-1]}


def test_a_failed_fit_is_reported_while_the_others_go_on(study, fits_made, tmp_path, monkeypatch):
    path = study(f'{SLOW}[models.broken]\nestimator = "own:Broken"\n')
    with pytest.raises(TrainingError, match=r"4 of 8 fits failed.*models.broken: RuntimeError: out of luck"):
        harlab.run(path, tmp_path / "out")
    assert set(pd.read_csv(tmp_path / "out/scores.csv")["model"]) == {"slow"}
    assert len(pd.read_csv(tmp_path / "out/failures.csv")) == fits_made() == 4
    monkeypatch.setenv("MENDED", "1")
    assert (harlab.run(path, tmp_path / "out").finished, fits_made()) == (8, 0)
    assert not (tmp_path / "out/failures.csv").exists()


@posix
def test_a_run_killed_three_times_ends_as_an_unbroken_one(study, tmp_path, harlab_command):
    path, out, rng = study(LONG), tmp_path / "out", random.Random(0)
    for _ in range(3):
        before, slowly = finished(out), os.environ | {"FIT_SECONDS": "0.2"}
        with subprocess.Popen([*harlab_command, "run", path, "--out", out, "--jobs", "2"], env=slowly) as run:
            wait_for(lambda before=before: finished(out) > before)
            time.sleep(rng.random() * 0.3)
            run.kill()
    assert 0 < harlab.write_report(out).finished < 40
    assert "partial" in (out / "report.html").read_text(encoding="utf-8")
    harlab.run(path, out)
    harlab.run(path, tmp_path / "unbroken")
    assert (out / "scores.csv").read_bytes() == (tmp_path / "unbroken/scores.csv").read_bytes()


@posix
def test_ctrl_c_does_not_wait_for_a_fit_and_says_how_to_go_on(study, tmp_path, harlab_command):
    command, out = [*harlab_command, "run", study(LONG), "--out", tmp_path / "out"], tmp_path / "out"
    # A background job ignores Ctrl-C, and its children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(
        command, env=os.environ | {"FIT_SECONDS": "600"}, stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            wait_for(lambda: (out / store.NAME).exists())
            time.sleep(1)
            with pytest.raises(ResultFolderError, match="Another run"):
                harlab.run(tmp_path / "study.toml", out)
            run.send_signal(signal.SIGINT)
            assert "same command again" in run.communicate(timeout=60)[1]
        finally:
            run.kill()
    assert run.returncode == 130


def test_a_full_disk_loses_no_finished_fit(study, fits_made, tmp_path, monkeypatch):
    path, add, stored = study(LONG), store.Store.add, []

    def add_to_a_filling_disk(self, outcomes):
        if len(stored) >= 5:
            self.rows("PRAGMA max_page_count = 1")  # SQLite then fails as it does on a full disk
        add(self, outcomes)
        stored.extend(outcomes)

    with monkeypatch.context() as patch, pytest.raises(ResultFolderError, match=r"disk is full.*are safe"):
        patch.setattr(store.Store, "add", add_to_a_filling_disk)
        harlab.run(path, tmp_path / "out", jobs=1)
    assert finished(tmp_path / "out") == len(stored) >= 5
    assert harlab.run(path, tmp_path / "out").finished == 40


@pytest.mark.parametrize("name", ["scores.csv", store.NAME])
def test_a_folder_that_is_not_harlabs_is_left_alone(study, tmp_path, name):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text("my life's work")
    with pytest.raises(ResultFolderError, match="new folder"):
        harlab.run(study(SLOW), tmp_path / "out")
    assert (tmp_path / "out" / name).read_text() == "my life's work"


def test_a_folder_of_format_1_opens_whole(tmp_path):
    shutil.copy(KEPT / "results-1" / store.NAME, tmp_path)
    results = harlab.write_report(tmp_path)
    for name in ("scores.csv", "measures.csv"):
        kept = pd.read_csv(KEPT / "results-1" / name)
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / name)[kept.columns], kept)
    assert len(results.predictions) == results.scores["windows"].sum()
    assert harlab.Study.read(KEPT / "results-1" / "study.toml").evaluation == results.manifest.evaluation


def test_a_newer_folder_asks_for_an_upgrade(tmp_path):
    with closing(sqlite3.connect(shutil.copy(KEPT / "results-1" / store.NAME, tmp_path))) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(ResultFolderError, match="Upgrade harlab"):
        harlab.Results(tmp_path)
