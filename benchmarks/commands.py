"""Every command and its Python call, on made-up studies from tiny to ten times the size of spsw."""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import HARLAB, measure, print_table

from harlab.tables import write_csv

# Subjects, samples of each, devices with six channels (the last may have three), and samples in a window.
# spsw has 520,000 samples of six channels.
SHAPES = {
    "tiny": (3, 2_000, 6, 50),
    "spsw": (20, 26_000, 6, 50),
    "spsw × 10": (20, 260_000, 6, 50),
    "500 samples": (20, 26_000, 6, 500),
    "45 channels": (20, 26_000, 45, 50),
}
TIMED_CALL = """
import os, sys, time, harlab, numpy as np
os.chdir(sys.argv[1])
{setup}
began = time.perf_counter()
{call}
print(time.perf_counter() - began)
"""
WINDOWS = """
w = harlab.load_cohort('study.toml').windows()
X, make = w.to_array(), harlab.CNNClassifier
"""
STREAM = "m = harlab.load('m.harlab'); x = np.ones((m.signature.step, len(m.signature.channels)))"
# The arguments of the command, the call, what precedes it, and what it leaves behind.
JOBS = {
    "init": ("init {}/data", "f('data')", "f = harlab.write_study", "data/study.toml"),
    "inspect": (
        "inspect {}/study.toml",
        "f(harlab.Study.read('study.toml'))",
        "f = harlab.load_cohort",
        None,
    ),
    "run, 2 folds of a CNN": (
        "run {0}/study.toml --out {0}/out",
        "harlab.run('study.toml', 'out')",
        "",
        "out",
    ),
    "report": ("report {}/out", "harlab.write_report('out')", "", None),
    "train": (
        "train {0}/study.toml --model cnn --out {0}/m.harlab",
        "harlab.train('study.toml', 'cnn')",
        "",
        None,
    ),
    "predict": (
        "predict {0}/m.harlab {0}/study.toml --out {0}/p.csv",
        "harlab.predict('m.harlab', ['study.toml'], 'p.csv')",
        "",
        None,
    ),
    "export": ("export {0}/m.harlab --out {0}/lite", "harlab.export_model('m.harlab', 'lite')", "", None),
    "stats agree": (
        "stats agree {}/out/measures.csv --measured measured --reference reference "
        "--subject subject --by measure",
        "f(t, by='measure', measured='measured', reference='reference', subject='subject')",
        "f, t = harlab.stats.agree_by, harlab.Results('out').measures",
        None,
    ),
    "live, 1,000 windows": (None, "s = m.stream(); [s.push(x) for _ in range(1000)]", STREAM, None),
    "estimator": (None, "make().fit(X, w.label).predict(X)", WINDOWS, None),
}


def write_study(folder, subjects, samples, channels, window):
    names = [f"d{at // 6}.{('acc', 'gyro')[at // 3 % 2]}_{'xyz'[at % 3]}" for at in range(channels)]
    gravity, rng = 9.8 * (np.arange(channels) % 6 == 2), np.random.default_rng(0)
    for subject in range(subjects):
        time = np.arange(samples) / 100
        label = time // 6 % 3
        values = gravity + np.sin((1 + label) * 3 * time)[:, None] + rng.normal(0, 0.5, (samples, channels))
        frame = pd.DataFrame(values.round(5), columns=names).assign(time=time, label=label.astype(int))
        write_csv(frame, folder / "data" / f"s{subject:02}.csv")
    tables = f'data.files = "data/{{subject}}.csv"\nwindows.length = {window / 100}\nmodels.cnn = {{}}\n'
    (folder / "study.toml").write_text(tables + 'evaluation = {split = "kfold", folds = 2}')


def cell(folder, command, call, setup, leftover):
    def clear():
        if leftover and (path := folder / leftover).exists():
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    code = TIMED_CALL.format(setup=setup, call=call)
    python = measure(sys.executable, "-c", code, folder, repeats=1, before=clear)
    whole = command and measure(
        HARLAB, *(part.format(folder) for part in command.split()), repeats=1, before=clear
    )
    return (
        f"{f'{whole.median:.1f}' if whole else '-'} / {python.reported:.2g} / {(whole or python).peak_mb:.0f}"
    )


if __name__ == "__main__":
    columns = []
    for shape in SHAPES.values():
        with tempfile.TemporaryDirectory() as scratch:
            write_study(Path(scratch), *shape)
            columns.append([cell(Path(scratch), *job) for job in JOBS.values()])
    print_table("Command, s / Python call, s / peak MB", ["job", *SHAPES], zip(JOBS, *columns, strict=True))
