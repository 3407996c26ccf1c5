import subprocess
import sys

import pandas as pd
import pytest

import harlab


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import harlab.cli", ["numpy", "pandas", "jax"]),
        ("import harlab; harlab.stats.icc", ["jax", "matplotlib", "sklearn"]),
        ("import harlab; harlab.Results, harlab.write_report", ["jax", "sklearn"]),
    ],
)
def test_light_work_loads_no_heavy_library(code, absent):
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True
    )
    assert not set(absent) & set(loaded.split())


def test_every_public_name_loads():
    assert all(getattr(harlab, name) is not None for name in harlab.__all__)


def test_run_prints_the_answer_and_report_rebuilds_it(cli, made_up, tmp_path):
    study = made_up.study(
        tmp_path / "é t", '[models."=tree[/]"]\nestimator = "sklearn.tree:DecisionTreeClassifier"'
    )
    ran = cli("run", study, "--out", tmp_path / "mes résultats")
    assert ran.exit_code == 0
    assert "=tree[/] had a mean accuracy" in ran.stdout
    assert "'=tree" in (tmp_path / "mes résultats/scores.csv").read_text()
    (tmp_path / "mes résultats/report.html").unlink()
    assert cli("report", tmp_path / "mes résultats").stdout == ran.stdout
    assert (tmp_path / "mes résultats/report.html").exists()
    assert "4 fits, 4 still to do" in cli("run", study, "--dry-run").stdout


def test_divergence_exits_with_2_and_names_the_model_and_the_fix(cli, made_up, tmp_path):
    ran = cli("run", made_up.study(tmp_path, "[models.mlp]\nlearning_rate = 1e6"), "--out", tmp_path / "out")
    assert ran.exit_code == 2
    assert "models.mlp: Training diverged" in ran.stderr
    assert "Lower learning_rate" in ran.stderr


def test_predict_writes_windows_bouts_and_measures_also_from_an_export(cli, trained, tmp_path):
    assert (
        cli(
            "export", trained / "wide.harlab", "--out", tmp_path, "--check", trained / "data/p1/1.csv"
        ).exit_code
        == 0
    )
    tables = []
    for model in (trained / "wide.harlab", tmp_path / "wide-cnn-1.tflite"):
        outputs = [
            part for name in ("out", "bouts", "measures") for part in (f"--{name}", tmp_path / f"{name}.csv")
        ]
        assert (
            cli("predict", model, trained / "study.toml", trained / "data/p1/1.csv", *outputs).exit_code == 0
        )
        tables.append([pd.read_csv(path) for path in outputs[1::2]])
    for ours, exported in zip(*tables, strict=True):
        assert ours["recording"].nunique() == 9
        pd.testing.assert_frame_equal(ours, exported, atol=1e-2)


def test_predict_never_overwrites_its_input_and_leaves_no_half_table(cli, trained, tmp_path):
    recording = trained / "data/p1/1.csv"
    for given in (recording, trained / "study.toml"):
        assert "also an input" in cli("predict", trained / "plain.harlab", given, "--out", recording).stderr
    ran = cli(
        "predict", trained / "plain.harlab", recording, tmp_path / "absent.csv", "--out", tmp_path / "p.csv"
    )
    assert ran.exit_code == 2
    assert not list(tmp_path.iterdir())


def test_a_model_of_two_devices_takes_a_path_for_each(cli, made_up, tmp_path):
    for at, name in enumerate(f"{subject}_{device}.csv" for subject in "ab" for device in ("hip", "wrist")):
        made_up.recording(at).to_csv(tmp_path / name, index=False)
    (tmp_path / "study.toml").write_text('data.files = "{subject}_{device}.csv"\nmodels.mlp.epochs = 1')
    assert (
        cli("train", tmp_path / "study.toml", "--model", "mlp", "--out", tmp_path / "m.harlab").exit_code == 0
    )
    pairs = [
        f"{device}={tmp_path / f'{subject}_{device}.csv'}" for subject in "ab" for device in ("wrist", "hip")
    ]
    assert cli("predict", tmp_path / "m.harlab", *pairs, "--out", tmp_path / "p.csv").exit_code == 0
    assert pd.read_csv(tmp_path / "p.csv")["recording"].nunique() == 2
    assert "hip" in cli("predict", tmp_path / "m.harlab", pairs[0], "--out", tmp_path / "p.csv").stderr


def test_train_uses_the_search_and_names_what_it_cannot_do(cli, made_up, tmp_path):
    tables = (
        '[models.mlp]\nepochs = 60\nsearch.learning_rate = [1e6, 0.01, 1e-9]\n[models.x]\nestimator = "a:b"'
    )
    train = ["train", made_up.study(tmp_path, tables), "--out", tmp_path / "m.harlab", "--model"]
    assert "{'learning_rate': 0.01}" in cli(*train, "mlp").stderr
    assert "your own code" in cli(*train, "x").stderr
    assert "no model 'y'" in cli(*train, "y").stderr
    assert "Choose a source" in cli(*train, "mlp", "--source", "watch").stderr


def test_evaluate_scores_new_people_and_refuses_known_recordings(cli, trained, made_up, tmp_path):
    study = made_up.study(tmp_path, subjects=3, seed=5, rate=50)
    for path in tmp_path.glob("data/*/*.csv"):
        path.write_text(path.read_text().replace("sit", "SIT").replace("walk", "a walk", 99))
    ran = cli("evaluate", trained / "wide.harlab", study, "--out", tmp_path / "out")
    assert "never learnt a walk" in ran.stderr
    scores = pd.read_csv(tmp_path / "out/scores.csv")
    assert scores["accuracy"].between(0.8, 0.95).all()
    assert scores[["subject", "train_subjects"]].to_numpy().tolist() == [["p1", 4], ["p2", 4], ["p3", 4]]
    copy = pd.read_csv(trained / "data/p4/2.csv")
    copy.assign(time=copy["time"] + 500).to_csv(
        tmp_path / "data/p2/copy.csv", index=False, sep=";", decimal=","
    )
    ran = cli("evaluate", trained / "wide.harlab", study, "--out", tmp_path / "again")
    assert ran.exit_code == 2
    assert "data/p2/copy.csv" in ran.stderr
