"""Features in the graph, one by one, where float32 is at its worst."""

from itertools import product

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from hypothesis import given
from hypothesis import strategies as st

from harlab.export.fronts import arctan2, emit_front
from harlab.export.lite.flatbuffer import File
from harlab.export.lite.graph import LiteGraph
from harlab.models.features import Features

MOTION = ("acc_x", "acc_y", "acc_z", "gyro_x", "gyro_y", "gyro_z")


def on_litert(function, values):
    graph = LiteGraph(file := File(), int8=False)
    graph.outputs(result=function(graph.input("values", values.shape)))
    interpreter = Interpreter(model_content=file.pack(b"none"))
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], values)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


def assert_same_features(window, **tolerance):
    front, windows = Features(MOTION, 50, extended=True), window[None].astype(np.float32)
    found = on_litert(lambda x: emit_front(front, x), windows)[0]
    expected = dict(zip(front.names, front(windows.transpose(0, 2, 1))[0], strict=True))
    assert dict(zip(front.names, found, strict=True)) == pytest.approx(expected, **tolerance)


def test_arctan2_holds_all_round_the_circle_and_on_its_cut():
    turn = np.linspace(-np.pi, np.pi, 2001)
    edges = np.array(list(product([0.0, -0.0, 1e-12, -1e-12, 9.81, -9.81], repeat=2))).T
    points = np.hstack([[np.sin(turn), np.cos(turn)], edges]).astype(np.float32)
    found = on_litert(lambda p: arctan2(p.graph.cut(p, 1, 0, 1), p.graph.cut(p, 1, 1, 2)), points[None])
    np.testing.assert_allclose(found.ravel(), np.arctan2(*(points + 0)), atol=6e-7, rtol=0)


@given(st.integers(1, 300), st.integers(0, 2**32), st.booleans())
def test_features_agree_for_any_length(length, seed, coarse):
    window = np.random.default_rng(seed).normal(1, 3, (6, length))
    assert_same_features(window.round() if coarse else window, abs=1e-5, rel=1e-5)  # ties, and both zeros


@pytest.mark.parametrize("noise", [0, 1e-5, 1e-3, 1e-2])
@pytest.mark.parametrize("down", [(0, 0, 0), (-0.0, -0.0, -9.81), (9.81, 0, 0), (5.3, -6.1, 5.6)])
def test_features_agree_on_a_still_sensor(down, noise):
    window = np.repeat([[*down, 0, 0, 0]], 50, axis=0).T
    if noise:
        window = window + np.random.default_rng(0).normal(0, noise, window.shape)
    assert_same_features(window, abs=2e-5)
