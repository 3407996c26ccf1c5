import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harlab.models.layers import LSTM, Conv, Frames, Pool


def draw(*shape, seed=0):
    return np.random.default_rng(seed).normal(scale=0.5, size=shape).astype(np.float32)


def by_the_gate_equations(xp, weight, bias, x):
    def sigmoid(z):
        return 1 / (1 + xp.exp(-z))

    units = len(bias) // 4
    hidden = cell = xp.zeros((len(x), units))
    states = []
    for step in range(x.shape[1]):
        i, f, g, o = xp.split(x[:, step] @ weight[:-units] + hidden @ weight[-units:] + bias, 4, axis=1)
        cell = sigmoid(f) * cell + sigmoid(i) * xp.tanh(g)
        hidden = sigmoid(o) * xp.tanh(cell)
        states.append(hidden)
    return xp.stack(states, axis=1)


@pytest.mark.parametrize("sequences", [False, True])
@pytest.mark.parametrize("time", [1, 6])
def test_lstm_and_its_gradient_follow_the_gate_equations(sequences, time):
    arguments = draw(3 + 5, 20), draw(20, seed=1), draw(4, time, 3, seed=2)
    kept = slice(None) if sequences else -1
    expected = by_the_gate_equations(np, *arguments)[:, kept]

    def ours(weight, bias, x):
        return LSTM(weight, bias, sequences)(x)

    def plain(*values):
        return by_the_gate_equations(jnp, *values)[:, kept]

    np.testing.assert_allclose(ours(*arguments), expected, atol=1e-6)
    pull = draw(*expected.shape, seed=3)
    found, wanted = (jax.jit(lambda *a, f=f: jax.vjp(f, *a)[1](pull))(*arguments) for f in (ours, plain))
    for one, other in zip(found, wanted, strict=True):
        np.testing.assert_allclose(one, other, atol=1e-5)


@settings(max_examples=15)
@given(kernel=st.integers(1, 6), stride=st.integers(1, 7), extra=st.integers(0, 12))
def test_convolution_is_a_direct_sum_along_time(kernel, stride, extra):
    x, weight, bias = draw(2, kernel + extra, 3), draw(kernel, 3, 4, seed=1), draw(4, seed=2)
    sums = [sum(x[:, at + tap] @ weight[tap] for tap in range(kernel)) for at in range(0, extra + 1, stride)]
    found = jax.jit(lambda layer, x: layer(x))(Conv(weight, bias, stride), x)
    np.testing.assert_allclose(found, np.maximum(np.stack(sums, axis=1) + bias, 0), atol=1e-5)


def test_pooling_gives_the_mean_of_each_part_and_then_the_maximum():
    x = np.array([1, 3, 9, 2, 4], np.float32).reshape(1, 5, 1)
    np.testing.assert_allclose(Pool(2)(x).ravel(), [2, 5, 9])


def test_frames_join_neighbouring_samples():
    assert Frames(2)(np.arange(10).reshape(1, 5, 2)).tolist() == [[[0, 1, 2, 3], [4, 5, 6, 7]]]
