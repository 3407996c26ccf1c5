"""Every kind of layer and front gives the trained model's answers in every format and runtime."""

import numpy as np
import pytest

from harlab.export import LiteModel, export_model, import_keras
from harlab.export.checking import windows_to_check
from harlab.export.emitters import EMITTERS
from harlab.models.features import Features, Magnitudes
from harlab.models.layers import Layer

TWO_DEVICES = (
    "pulse",
    *(f"wrist.{sensor}_{axis}" for axis in "zyx" for sensor in ("gyro", "acc")),
    *(f"hip.{sensor}_{axis}" for sensor in ("linacc", "gravity") for axis in "xyz"),
)
CASES = {
    "mlp": {"family": "mlp", "features": "extended", "channels": TWO_DEVICES},
    "mlp, basic, odd length": {"family": "mlp", "features": "basic", "length": 21},
    "mlp, no vector, one sample": {"family": "mlp", "features": "extended", "channels": ("a",), "length": 1},
    "cnn": {"family": "cnn", "conv": (8, 5), "kernels": (5, 2), "strides": (2, 3), "pool": 0},
    "cnn, pooled, context": {"family": "cnn", "conv": 8, "strides": 3, "pool": 3, "signature": {"margin": 9}},
    "lstm, stacked": {"family": "lstm", "lstm": (7, 6), "frame": 3, "magnitudes": False},
    "lstm, one step": {"family": "lstm", "lstm": (4, 4), "frame": 20},
    "cnn-lstm": {"family": "cnn-lstm", "conv": 8, "lstm": 6, "channels": TWO_DEVICES},
}


@pytest.fixture(params=CASES)
def case(request, make_model, windows_for):
    model = make_model(**CASES[request.param])
    windows = np.concatenate([windows_for(model), windows_to_check(model, None)[:64]])
    expected = model.network(windows)
    assert expected.std(axis=0).max() > 0.01
    return model, windows, expected


def test_the_cases_hold_every_kind_of_layer_and_front(make_model):
    networks = [make_model(**options).network for options in CASES.values()]
    kinds = {type(layer) for network in networks for layer in network.layers}
    assert kinds == set(Layer.__subclasses__()) == set(EMITTERS)
    assert {type(network.front) for network in networks} == {Features, Magnitudes}


@pytest.mark.parametrize("xnnpack", [True, False])
def test_litert_agrees_and_keeps_no_state(case, tmp_path, xnnpack):
    model, windows, expected = case
    lite = LiteModel.read(export_model(model, tmp_path).path, xnnpack=xnnpack)
    answers = lite(windows)
    np.testing.assert_allclose(answers, expected, atol=2e-5)
    np.testing.assert_array_equal(lite(windows[::-1]), answers[::-1])


@pytest.mark.parametrize("int8", [False, True])
def test_the_old_runtime_agrees_and_keeps_no_state(case, old_runtime, tmp_path, int8):
    model, windows, expected = case
    path = export_model(model, tmp_path, int8=int8).path
    current = LiteModel.read(path)(windows)
    np.testing.assert_allclose(current, expected, atol=0.05 if int8 else 2e-5)
    for first, second in old_runtime(path, windows)["answers"]:
        np.testing.assert_allclose(first, current, atol=2e-5)
        np.testing.assert_array_equal(first, second)


def test_keras_agrees(case, tmp_path):
    model, windows, expected = case
    path = export_model(model, tmp_path, format="keras", check=windows[:4]).path
    answers = import_keras().models.load_model(path).predict_on_batch(windows)
    np.testing.assert_allclose(answers, expected, atol=2e-5)
