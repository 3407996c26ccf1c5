"""Each family, trained on the phone of `spsw`, gives harlab's answers on real windows once it is exported."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import harlab
from harlab.export import LiteModel, export_model, import_keras
from harlab.models.recipe import FAMILIES

from ..export.conftest import old_python, old_runtime  # noqa: F401


@pytest.fixture(scope="module")
def study(real_data, tmp_path_factory):
    folder = shutil.copytree(real_data / "spsw", tmp_path_factory.mktemp("export") / "spsw")
    return harlab.Study.read(shutil.copy(Path(__file__).parents[2] / "examples/spsw.toml", folder))


@pytest.fixture(scope="module")
def windows(study):
    return np.random.default_rng(0).permutation(harlab.load_cohort(study).windows("phone").to_array())[:1000]


@pytest.fixture(scope="module", params=FAMILIES)
def trained(request, study):
    return harlab.train(study, request.param, source="phone")


@pytest.fixture(params=["current", "2.9"])
def runtime(request):
    """Gives a file's answers, shaped (kernels, two passes through one interpreter, windows, labels)."""
    if request.param == "2.9":
        run = request.getfixturevalue("old_runtime")
        return lambda path, windows: run(path, windows)["answers"]

    def current(path, windows):
        models = (LiteModel.read(path, xnnpack=xnnpack) for xnnpack in (True, False))
        return np.array([[model(windows), model(windows)] for model in models])

    return current


def test_float_weights_give_the_same_probabilities_twice(trained, windows, runtime, tmp_path):
    answers = runtime(export_model(trained, tmp_path).path, windows)
    assert np.abs(answers - trained.network(windows)).max() < 1e-4
    np.testing.assert_array_equal(answers[:, 0], answers[:, 1])


def test_int8_weights_give_the_same_labels_from_a_small_file(trained, windows, runtime, tmp_path):
    exported = export_model(trained, tmp_path, int8=True)
    equal = runtime(exported.path, windows).argmax(axis=-1) == trained.network(windows).argmax(axis=-1)
    assert equal.mean(axis=-1).min() >= 0.99
    assert exported.size < 100_000


def test_keras_gives_the_same_probabilities(trained, windows, tmp_path):
    loaded = import_keras().models.load_model(export_model(trained, tmp_path, format="keras").path)
    assert np.abs(loaded.predict_on_batch(windows) - trained.network(windows)).max() < 1e-4
