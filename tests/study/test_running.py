import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import harlab
from harlab.errors import DataError, OptionError, ResultFolderError, TrainingError
from harlab.study.search import Search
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
    with pytest.raises(OptionError, match="--where size=3"):
        harlab.stats.compare(results.scores, value="accuracy", by="model", subject="subject")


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


def test_a_span_that_overruns_the_labelled_time_shows_its_error(study, tmp_path):
    path = study(f'[measures.spans]\ntrip = ["sit", "walk"]\n{TREE}', script=[("sit", 9), ("walk", 9)])
    for file in tmp_path.glob("data/*/*.csv"):
        frame = pd.read_csv(file)
        frame.assign(label=frame["label"].where(frame["time"] >= 4)).to_csv(file, index=False)
    agreement, statuses = harlab.run(path, tmp_path / "out").agreements["all", "tree", "span_s:trip"]
    assert (agreement.bias, statuses) == (pytest.approx(4), {"cut": 8})


def test_every_subject_weighs_the_same_in_folds_of_unequal_size(study, tmp_path):
    path = study(f'[evaluation]\nsplit = "kfold"\nfolds = 2\n{TREE}', subjects=3, noise=4)
    results = harlab.run(path, tmp_path / "out")
    assert results.scores["accuracy"].nunique() == 3
    assert results.ranking["mean"][0] == pytest.approx(results.scores["accuracy"].mean())
    again = harlab.stats.compare(results.scores, value="accuracy", subject="subject", against=0)
    assert again.pairs[0].df == 1  # two folds, not three subjects


def test_a_search_that_declines_smoothing_still_has_an_unsmoothed_score(study, tmp_path, monkeypatch):
    def choose(self, material, fit, progress):
        return self.candidates[0 in fit.subjects], 0.5

    monkeypatch.setattr(Search, "choose", choose)
    results = harlab.run(study(f"{TREE}search.smooth = [false, true]", noise=4), tmp_path / "out")
    right = results.predictions.eval("label == predicted_unsmoothed").groupby(results.predictions["subject"])
    assert results.ranking["accuracy_unsmoothed"][0] == pytest.approx(right.mean().mean())


def test_a_model_gains_nothing_from_failing_on_a_hard_subject(study, tmp_path, monkeypatch):
    path, run = study(TREE + TREE.replace("tree]", "twin]") + "ccp_alpha = 0\n", noise=4), Worker._run

    def failing(self, tasks, progress):
        assert (tasks[0].model, tasks[0].fold) != ("twin", "p1")
        return run(self, tasks, progress)

    monkeypatch.setattr(Worker, "_run", failing)
    with pytest.raises(TrainingError) as failed:
        harlab.run(path, tmp_path / "out")
    ranking = failed.value.results.ranking
    assert (ranking["subjects"].tolist(), ranking["mean"].nunique()) == ([3, 3], 1)


def test_a_source_is_trained_at_the_rate_at_which_it_was_scored(made_up, tmp_path):
    for subject in (1, 2):
        for device, rate in (("phone", 50), ("watch", 25)):
            made_up.recording(subject, rate=rate).to_csv(tmp_path / f"{subject}_{device}.csv", index=False)
    tables = {"data": {"files": "{subject}_{device}.csv"}, "sources": {"p": ["phone"], "w": ["watch"]}}
    study = harlab.Study.from_tables(tables | {"models": {"mlp": {"epochs": 1}}}, folder=tmp_path)
    assert (
        harlab.train(study, "mlp", source="w").signature.rate == harlab.load_cohort(study).windows("w").rate
    )


def test_a_finished_model_is_not_scored_into_a_runs_folder(trained, study, tmp_path):
    path = study(TREE, seed=1)
    before = harlab.run(path, tmp_path / "out").scores
    with pytest.raises(ResultFolderError, match="cannot share"):
        harlab.evaluate(trained / "plain.harlab", path, tmp_path / "out")
    pd.testing.assert_frame_equal(harlab.Results(tmp_path / "out").scores, before)


def test_a_run_that_is_cut_short_leaves_no_earlier_table_or_figure(study, tmp_path, monkeypatch):
    harlab.run(study(TREE), tmp_path / "out")
    (tmp_path / "out/figures/mine.pdf").touch()
    monkeypatch.setattr("harlab.study.running.execute", None)
    with pytest.raises(TypeError):
        harlab.run(study(TREE, seed=1), tmp_path / "out")
    left = {path.name for path in (tmp_path / "out").rglob("[!.]*") if path.is_file()}
    assert left == {"fits.sqlite", "mine.pdf"}
