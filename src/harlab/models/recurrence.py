"""The LSTM's pass over time, with a backward pass laid out for the processor's cache.

Automatic differentiation saves a dozen arrays at each step. This saves three, and takes the weights' gradient
as one large product after the loop.
"""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from harlab.models.products import across_rows

_Saved = tuple[Array, Array, Array, Array, Array]


@partial(jax.custom_vjp, nondiff_argnums=(3,))
def lstm(weight: Array, bias: Array, inputs: Array, sequences: bool) -> Array:
    """(time, batch, inputs) -> the last state (batch, units), or with `sequences` (time, batch, units).

    `weight` is (inputs + units, 4 * units), with the gates in the order input, forget, candidate, output.
    """
    return _forward(weight, bias, inputs, sequences)[0]


def _gates(squashed: Array) -> tuple[Array, Array, Array, Array]:
    i, f, g, o = jnp.split(squashed, 4, axis=1)
    return 0.5 * i + 0.5, 0.5 * f + 0.5, g, 0.5 * o + 0.5


def _forward(weight: Array, bias: Array, inputs: Array, sequences: bool) -> tuple[Array, _Saved]:
    time, batch, _ = inputs.shape
    units = weight.shape[1] // 4
    # sigmoid(z) = (tanh(z / 2) + 1) / 2, so one tanh serves all four gates. The bias is a row of weights.
    halves = np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), units)
    matrix = jnp.concatenate([bias[None], weight]) * halves

    def step(state: tuple[Array, Array], x: Array) -> tuple[tuple[Array, Array], tuple[Array, ...]]:
        hidden, before = state
        joined = jnp.concatenate([x, hidden], axis=1)
        squashed = jnp.tanh(joined @ matrix)
        i, f, g, o = _gates(squashed)
        cell = f * before + i * g
        hidden = o * jnp.tanh(cell)
        return (hidden, cell), (joined, squashed, before, hidden)

    zeros = jnp.zeros((batch, units), inputs.dtype)
    with_ones = jnp.concatenate([jnp.ones((time, batch, 1), inputs.dtype), inputs], axis=2)
    (last, cell), (joined, squashed, before, every) = lax.scan(step, (zeros, zeros), with_ones)
    return every if sequences else last, (weight, joined, squashed, before, cell)


def _backward(sequences: bool, saved: _Saved, d_output: Array) -> tuple[Array, Array, Array]:
    weight, joined, squashed, cells, last_cell = saved
    time, batch, width = squashed.shape
    units = width // 4
    recurrent = weight[-units:].T

    # Each step fetches the next one's saved rows in one copy, and writes its gradient over its own.
    def step(done: Array, state: tuple[Array, ...]) -> tuple[Array, ...]:
        d_hidden, d_cell, rows, row, before, cell = state
        now = time - 1 - done
        if sequences:
            d_hidden = d_hidden + d_output[now]
        i, f, g, o = _gates(row)
        shown = jnp.tanh(cell)
        d_cell = d_cell + d_hidden * o * (1 - shown * shown)
        d_gates = jnp.concatenate(
            [
                d_cell * g * i * (1 - i),
                d_cell * before * f * (1 - f),
                d_cell * i * (1 - g * g),
                d_hidden * shown * o * (1 - o),
            ],
            axis=1,
        )
        rows = lax.dynamic_update_index_in_dim(rows, d_gates, now, 0)
        return d_gates @ recurrent, d_cell * f, rows, rows[now - 1], cells[now - 1], before

    zeros = jnp.zeros_like(last_cell)
    first = (zeros if sequences else d_output, zeros, squashed, squashed[-1], cells[-1], last_cell)
    d_gates = lax.fori_loop(0, time, step, first)[2].reshape(time * batch, width)
    d_matrix = across_rows(joined.reshape(time * batch, -1), d_gates)
    d_inputs = (d_gates @ weight[:-units].T).reshape(time, batch, -1)
    return d_matrix[1:], d_matrix[0], d_inputs


lstm.defvjp(_forward, _backward)
