from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file

import harlab
from harlab.errors import ModelFileError
from harlab.models.model import Model

KEPT = Path(__file__).parents[1] / "kept"


def test_a_model_comes_back_whole(trained, tmp_path):
    model = Model.read(trained / "wide.harlab")
    model.save(tmp_path / "again.harlab")
    again, windows = Model.read(tmp_path / "again.harlab"), np.ones((1, 6, 70), np.float32)
    assert (again.signature, again.recipe, again.origin) == (model.signature, model.recipe, model.origin)
    assert model.signature.units == ("m/s²",) * 3 + ("rad/s",) * 3
    assert (model.origin.subjects, model.origin.study, model.signature.delay_s) == (4, "study.toml", 0.8)
    np.testing.assert_array_equal(again.network(windows), model.network(windows))


def test_a_model_file_names_no_subject_and_no_folder(trained):
    content = (trained / "plain.harlab").read_bytes()
    header = content[: int.from_bytes(content[:8], "little")]
    assert b"p1" not in header
    assert trained.name.encode() not in header


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: b"time,acc_x\n0,1\n",
        lambda content: content[:-5],
        lambda content: content[:-5] + bytes([content[-5] ^ 1]) + content[-4:],
        lambda content: content.replace(b"walk", b"wakl"),
    ],
)
def test_damage_is_noticed(trained, tmp_path, damage):
    (tmp_path / "m.harlab").write_bytes(damage((trained / "plain.harlab").read_bytes()))
    with pytest.raises(ModelFileError, match="damaged"):
        harlab.load(tmp_path / "m.harlab")


def test_a_newer_file_asks_for_an_upgrade(trained, tmp_path):
    with safe_open(trained / "plain.harlab", "numpy") as file:
        save_file({"x": np.zeros(1)}, tmp_path / "m.harlab", file.metadata() | {"harlab_format": "99"})
    with pytest.raises(ModelFileError, match="Upgrade harlab"):
        harlab.load(tmp_path / "m.harlab")


@pytest.mark.parametrize("family", ["mlp", "cnn", "lstm", "cnn-lstm"])
def test_files_of_format_1_give_the_answers_that_they_gave(family):
    model = harlab.load(KEPT / "models-1" / f"{family}.harlab")
    with np.load(KEPT / "models-1" / "answers.npz") as kept:
        windows = kept["windows"][..., : model.signature.span]
        np.testing.assert_allclose(model.predict_proba(windows), kept[family], atol=1e-5)
