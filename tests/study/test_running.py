import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import harlab
from harlab.errors import DataError, OptionError
from harlab.study.worker import Worker

TREE = '[models.tree]\nestimator = "sklearn.tree:DecisionTreeClassifier"\n'
NETWORKS = (
    "[evaluation]\nrepeats = 2\n[models.mlp]\nepochs = 60\n[models.cnn-lstm]\nepochs = 60\nsmooth = true\n"
)


def shuffle_labels(folder):
    """Each stretch of three seconds gets a class at random."""
    rng = np.random.default_rng(0)
    for path in sorted(folder.glob("data/*/*.csv")):
        frame = pd.read_csv(path)
        frame.assign(label=rng.choice(["a", "b", "c"], 99)[frame.index // 75]).to_csv(path, index=False)


def test_scores_follow_from_the_predictions_and_not_from_the_number_of_jobs(study, tmp_path):
    path = study(NETWORKS)
    for jobs in (1, 2):
        harlab.run(path, tmp_path / str(jobs), jobs=jobs)
    assert (tmp_path / "1/scores.csv").read_bytes() == (tmp_path / "2/scores.csv").read_bytes()
    scores = pd.read_csv(tmp_path / "1/scores.csv").set_index(["model", "subject", "repeat"]).sort_index()
    assert len(scores) == 16
    assert (scores["train_subjects"] == 3).all()
    assert scores["accuracy"].min() > 0.85
    assert scores.loc["mlp", "accuracy_unsmoothed"].isna().all()
    for key, own in pd.read_parquet(tmp_path / "1/predictions.parquet").groupby(
        ["model", "subject", "repeat"]
    ):
        assert scores.loc[key, "windows"] == len(own)
        assert scores.loc[key, "accuracy"] == pytest.approx((own["label"] == own["predicted"]).mean())
        assert scores.loc[key, "macro_f1"] == pytest.approx(
            f1_score(own["label"], own["predicted"], average="macro")
        )
        if key[0] == "cnn-lstm":
            unsmoothed = (own["label"] == own["predicted_unsmoothed"]).mean()
            assert scores.loc[key, "accuracy_unsmoothed"] == pytest.approx(unsmoothed)


def test_fits_in_groups_score_as_those_made_alone(study, tmp_path, monkeypatch):
    path = study('[evaluation]\nsplit = "incremental"\nsizes = [1, 3]\n[models.mlp]\nepochs = 60\n')
    alone = harlab.run(path, tmp_path / "alone").scores
    monkeypatch.setattr(Worker, "group_size", lambda self, task: 3)
    grouped = harlab.run(path, tmp_path / "grouped")
    pd.testing.assert_frame_equal(grouped.scores, alone, atol=0.02)
    assert grouped.fits["seconds"].nunique() == 4


def test_shuffled_labels_score_at_chance_also_under_search(study, tmp_path):
    search = "[models.tree.search]\nmax_depth = [1, 2, 3, 5, 8, 20]\nseed = [0, 1, 2]\n"
    path = study(f"[models.cnn]\nepochs = 30\n{TREE}{search}", subjects=6, recordings=5)
    shuffle_labels(tmp_path)
    results = harlab.run(path, tmp_path / "out")
    assert results.ranking["mean"].between(0.25, 0.41).all()
    assert len(results.choices) == 6


def test_a_search_chooses_what_works_without_its_test_subject(study, tmp_path):
    path = study(f"{TREE}[models.tree.search]\nmax_depth = [1, 4]\n")
    before = harlab.run(path, tmp_path / "out").choices.set_index("fold")
    assert set(before["chosen"]) == {'{"max_depth": 4}'}
    for file in tmp_path.glob("data/p1/*.csv"):
        pd.read_csv(file).replace({"sit": "walk", "walk": "sit"}).to_csv(file, index=False)
    after = harlab.run(path, tmp_path / "out").choices.set_index("fold")
    assert after.loc["p1", "inner_score"] == before.loc["p1", "inner_score"]
    assert after.loc["p2", "inner_score"] < before.loc["p2", "inner_score"]


def test_own_models_run_on_the_same_folds(study, tmp_path):
    tables = """
        [evaluation]
        split = "kfold"
        folds = 2
        [models.forest]
        estimator = "sklearn.ensemble:RandomForestClassifier"
        n_estimators = 10
        smooth = true
        [models.raw]
        estimator = "sklearn.svm:SVC"
        input = "windows"
        [models.keras]
        builder = "own:network"
        width = 16
        epochs = 25
    """
    scores = harlab.run(study(tables), tmp_path / "out").scores
    assert (scores.groupby("model")["accuracy"].mean() > 0.8).all()
    assert (scores.groupby("subject")["fold"].nunique() == 1).all()
    assert scores.groupby("model")["calibration_error"].count().to_dict() == {
        "forest": 4,
        "keras": 4,
        "raw": 0,
    }


def test_a_learning_curve_keeps_predictions_of_its_largest_size(study, tmp_path):
    results = harlab.run(study(f'[evaluation]\nsplit = "incremental"\nrepeats = 2\n{TREE}'), tmp_path / "out")
    assert results.scores["train_subjects"].value_counts().to_dict() == {1: 8, 2: 8, 3: 8}
    assert set(results.predictions["train_subjects"]) == {3}
    assert results.learning_curve["size"].tolist() == [1, 2, 3]


def test_measures_are_compared_over_labelled_time(study, tmp_path):
    path = study(f'[measures.spans]\ntrip = ["Rise", "walk"]\n{TREE}')
    frame = pd.read_csv(tmp_path / "data/p1/1.csv")
    frame.loc[:49, "label"] = None
    frame.to_csv(tmp_path / "data/p1/1.csv", index=False)
    results = harlab.run(path, tmp_path / "out")
    own = results.measures.query("subject == 'p1' and recording == '1'").set_index("measure")
    seconds = frame["label"].value_counts() / 25
    assert own.loc["time_s:sit", "reference"] == pytest.approx(seconds["sit"])
    assert own.loc["span_s:trip", "reference"] == pytest.approx(seconds["rise"] + seconds["walk"])
    assert own.filter(like="time_s", axis=0)["measured"].sum() == pytest.approx(seconds.sum())
    assert own["labelled_share"].iloc[0] == pytest.approx(1 - 50 / len(frame), abs=1e-5)
    assert results.scores["windows"].sum() == len(results.predictions) < len(results.layouts["all"].label)
    agreement, statuses = results.agreements["all", "tree", "span_s:trip"]
    assert (agreement.repeated, agreement.n, statuses) == (True, 8, {"success": 8})


def test_smoothing_on_single_activities_comes_with_a_caution(study, tmp_path, made_up):
    path = study(f"{TREE}smooth = true\n", subjects=3)
    for at, file in enumerate(sorted(tmp_path.glob("data/*/*.csv"))):
        made_up.recording(at, script=[(("sit", "walk")[at % 2], 10)]).to_csv(file, index=False)
    assert "Smoothing flatters" in " ".join(harlab.run(path, tmp_path / "out").cautions())


@pytest.mark.parametrize(
    ("tables", "options", "error", "message"),
    [
        ("", {"subjects": 1}, DataError, "only one subject"),
        ("", {"script": [("sit", 9)]}, DataError, "only one class"),
        ("[models.cnn]\nkernels = 99", {}, OptionError, "models.cnn: 'kernels'"),
        ("[models.cnn]\ncontext = 0.5", {}, OptionError, "models.cnn: context"),
        (f"{TREE}depth = 2", {}, OptionError, "models.tree.*depth"),
        ('[models.x]\nestimator = "nowhere:Thing"', {}, OptionError, "cannot be loaded"),
        ('[models.x]\nestimator = "os:getcwd"', {}, OptionError, "neither a class"),
        ('[measures.spans]\ntrip = ["rise", "fly"]', {}, OptionError, "'fly'"),
    ],
)
def test_a_study_that_cannot_run_is_refused_before_anything_is_written(
    study, tmp_path, tables, options, error, message
):
    with pytest.raises(error, match=message):
        harlab.run(study(tables, **options), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_dry_run_counts_what_is_left(study, tmp_path):
    harlab.run(study(TREE), tmp_path / "out")
    estimate = harlab.dry_run(study(f"{TREE}[models.mlp.search]\nepochs = [50, 60]\n"), tmp_path / "out")
    assert (estimate.fits, estimate.missing, estimate.inner_fits) == (8, 4, 24)
    assert estimate.seconds > 0
