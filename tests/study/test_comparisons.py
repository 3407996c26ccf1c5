import numpy as np
import pandas as pd
import pytest

from harlab.data import Audit
from harlab.study.comparisons import compare_scores, plateaus
from harlab.study.manifest import Manifest
from harlab.study.spec import Evaluation
from harlab.study.splits import make_folds

SUBJECTS = [f"p{at}" for at in range(20)]


def manifest_of(how):
    empty = {"classes": (), "spans": {}, "groups": {}, "single_activity": 0, "versions": {}}
    study = {"evaluation": how, "models": {"a": {}, "b": {}}, "sources": ("all",), "subjects": SUBJECTS}
    return Manifest(kind="run", audit=Audit(streams=()), **study, **empty)


def cells(how):
    rows = [
        ("all", model, subject, fold.repeat, fold.name, len(fold.train), f"{model}{at}")
        for model in "ab"
        for at, fold in enumerate(make_folds(SUBJECTS, how))
        for subject in fold.test
    ]
    return pd.DataFrame(rows, columns=["source", "model", "subject", "repeat", "fold", "size", "fit"])


@pytest.mark.parametrize(
    "keys",
    [
        {"split": "loso", "repeats": 3},
        {"split": "kfold", "folds": 4},
        {"split": "kfold", "folds": 4, "repeats": 3},
        {"split": "holdout", "test_subjects": 10, "repeats": 4},
        {"split": "incremental", "sizes": (5,), "repeats": 2},
    ],
)
def test_twin_models_are_rarely_called_different_however_lucky_a_fit_is(keys):
    how, rng = Evaluation(**keys), np.random.default_rng(0)
    scores, manifest = cells(how), manifest_of(how)
    fit, subject = (pd.factorize(scores[name])[0] for name in ("fit", "subject"))
    called = 0
    for _ in range(200):
        luck = rng.normal(0, 0.03, len(scores))[fit] + rng.normal(0, 0.05, 20)[subject]
        scores["accuracy"] = 0.8 + luck + rng.normal(0, 0.01, len(scores))
        called += compare_scores(scores, "model", manifest).pairs[0].significant
    assert called <= 17  # 5% of 200 and its sampling error


def test_a_curve_levels_off_where_its_gains_end():
    how = Evaluation(split="incremental", sizes=(1, 2, 5, 10, 19))
    scores = cells(how)
    level = np.where(scores["model"] == "a", np.minimum(scores["size"], 5), scores["size"]) / 25
    scores["accuracy"] = level + np.random.default_rng(1).normal(0, 0.01, len(scores))
    assert [(one.model, one.size) for one in plateaus(scores, manifest_of(how))] == [("a", 5), ("b", 19)]
