"""Result folders of small synthetic studies, made with estimators that fit in a moment."""

import shutil
import sqlite3
from contextlib import closing
from functools import cache

import numpy as np
import pandas as pd
import pytest

import harlab
from harlab.api.studies import FitsFailedError

RATE, BOUT = 10, 40
BAYES = {"estimator": "sklearn.naive_bayes:GaussianNB"}
TREE = {"estimator": "sklearn.tree:DecisionTreeClassifier"}
VOTER = {"estimator": "sklearn.linear_model:RidgeClassifier"}
PLAIN = ("sit", "stand", "walk")
AWKWARD = ("<script>alert(1)</script>", r"$\oops^^$ 5% #1_a & {b}", "=1+1", "[x] ~*--\"'|", "ходьба 歩く")


def record(folder, *, subjects=6, classes=PLAIN, devices=("hip",), recordings=2, single=False, name="s{:02}"):
    """Each class shifts the axes' means, and each subject and device is noisier than the one before."""
    rng = np.random.default_rng(0)
    centres = rng.normal([0, 0, 9.8], 1, (len(classes), 3))
    for subject in range(subjects):
        (home := folder / name.format(subject + 1)).mkdir(parents=True)
        for recording in range(recordings):
            order = [recording % len(classes)] * 3 if single else [0, *range(len(classes)), 0]
            label = np.repeat(order, rng.integers(BOUT, BOUT + 20, len(order)))
            for at, device in enumerate(devices):
                signal = centres[label] + rng.normal(0, 0.6 + subject / subjects + at / 3, (len(label), 3))
                frame = pd.DataFrame(signal.round(3), columns=["acc_x", "acc_y", "acc_z"])
                frame = frame.assign(time=np.arange(len(label)) / RATE, label=np.array(classes)[label])
                frame.to_csv(home / f"r{recording}_{device}.csv", index=False)


def study_of(folder, *, data=None, **tables):
    data = {"files": "*/{subject}/{recording}_{device}.csv"} | (data or {})
    return harlab.Study.from_tables({"data": data, "windows": {"length": 1.0}} | tables, folder=folder)


def ran(folder, cohort=None, **tables):
    record(folder / "data", **(cohort or {}))
    try:
        return harlab.run(study_of(folder, **tables), folder / "out", jobs=1)
    except FitsFailedError as error:
        return error.results


def full(folder):
    (folder / "people.csv").write_text(
        "subject,hand,name\n"
        + "".join(f"s0{at},{'left' if at % 2 else 'right'},Private {at}\n" for at in range(1, 7))
    )
    return ran(
        folder,
        {"devices": ("hip", "wrist")},
        data={"groups": "people.csv"},
        sources={"hip": ["hip"], "wrist": ["wrist"], "both": ["hip", "wrist"]},
        measures={"spans": {"outing": ["stand", "walk"]}},
        models={
            "wide": BAYES | {"context": 2.0, "smooth": True},
            "tree": TREE | {"search": {"max_depth": [1, 4]}, "inner_folds": 2},
            "voter": VOTER,
        },
    )


def awkward(folder):
    names = ("<b>A/B</b> $x_1$ 50%", "=cmd()", "_a b", "_A B", "模型")
    return ran(
        folder,
        {"subjects": 3, "classes": AWKWARD, "devices": ("hip", "wrist"), "name": "=é $_{}% & #"},
        sources={"../up $a^$": ["hip"], "CON": ["wrist"]},
        measures={"spans": {"<i>$_$</i>": [AWKWARD[1], AWKWARD[2]]}},
        models=dict.fromkeys(names, BAYES),
    )


def crowded(folder, subjects=10):
    classes = [f"an activity with a rather long name, number {at}" for at in range(19)]
    models = {f"naive bayes with smoothing {at}": BAYES | {"var_smoothing": 0.3**at} for at in range(12)}
    cohort = {"subjects": subjects, "classes": classes, "recordings": 1}
    return ran(folder, cohort, models=models, evaluation={"split": "kfold", "folds": 3})


def cut_short(folder, keep, **evaluation):
    """A run that was stopped after some of its fits."""
    out = split(**evaluation)(folder).folder
    with closing(sqlite3.connect(out / "fits.sqlite")) as db, db:
        for table in ("fits", "answers"):
            db.execute(
                f"DELETE FROM {table} WHERE key NOT IN (SELECT key FROM plan ORDER BY rowid LIMIT {keep})"
            )
    return harlab.write_report(out)


def evaluated(folder):
    record(folder / "data", subjects=5)
    people = [f"s0{at}" for at in range(1, 6)]
    known = study_of(folder, data={"exclude": people[3:]}, models={"mlp": {"dense": 8, "epochs": 30}})
    return harlab.evaluate(
        harlab.train(known, "mlp"), study_of(folder, data={"exclude": people[:3]}), folder / "out"
    )


def split(**evaluation):
    return lambda folder: ran(folder, models={"bayes": BAYES, "tree": TREE}, evaluation=evaluation)


STUDIES = {
    "full": full,
    "awkward": awkward,
    "crowded": crowded,
    "evaluated": evaluated,
    "one test subject": split(split="holdout", test_subjects=1),
    "holdout": split(split="holdout", test_subjects=3),
    "kfold": split(split="kfold", folds=3, repeats=2, metric="macro_f1"),
    "incremental": split(split="incremental", sizes=[1, 2, 5], method="rank"),
    "votes only": lambda folder: ran(folder, {"subjects": 2, "recordings": 1}, models={"voter": VOTER}),
    "single activity": lambda folder: ran(
        folder, {"single": True, "recordings": 3}, models={"smooth": BAYES | {"smooth": True}}
    ),
    "failed": lambda folder: ran(folder, models={"bayes": BAYES, "broken": TREE | {"max_depth": -1}}),
    "one window each": lambda folder: ran(
        folder,
        {"single": True, "recordings": 3},
        windows={"length": 12.0, "overlap": 0},
        models={"tree": TREE},
    ),
    "unfinished": lambda folder: cut_short(folder, 9),
    "curve begun": lambda folder: cut_short(folder, 1, split="incremental", sizes=[1, 2]),
    "not begun": lambda folder: cut_short(folder, 0),
}


@pytest.fixture(scope="session")
def studied(tmp_path_factory):
    """The results of one of STUDIES, with its report written. Do not change them."""
    return cache(lambda name: STUDIES[name](tmp_path_factory.mktemp("study")))


@pytest.fixture(params=STUDIES)
def any_results(request, studied):
    return studied(request.param)


@pytest.fixture
def copied(studied, tmp_path):
    """As `studied`, in a folder that the test may change."""
    return lambda name: harlab.Results(shutil.copytree(studied(name).folder, tmp_path / name))
