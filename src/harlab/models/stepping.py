"""The compiled training loop. Rows, rates and the count of steps are data, so all fits share one program."""

from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax

from harlab.models.context import rows_seen
from harlab.models.layers import Layer
from harlab.models.network import logits

_ADAM = optax.scale_by_adam(b2=0.99)

State = tuple[tuple[Layer, ...], Any]


class Source(eqx.Module):
    """What all the fits of one model on one signal share."""

    rows: Array  # (samples, channels), or for an MLP (windows, features)
    rotations: Array | None  # (choices, channels, channels)
    length: int | None = eqx.field(static=True)  # None where a window is a single row
    margin: int = eqx.field(static=True)


class Batches(NamedTuple):
    """A run of steps. Up to `label` the arrays are (steps, batch), and after it (steps,)."""

    start: Any
    first: Any
    stop: Any
    rotation: Any
    label: Any
    rate: Any
    weight_decay: Any
    label_smoothing: Any


def initial_state(layers: tuple[Layer, ...]) -> State:
    shapes = jax.eval_shape(_ADAM.init, layers)
    return layers, jax.tree.map(lambda array: np.zeros(array.shape, array.dtype), shapes)


def advance(
    state: State, mean: Array, scale: Array, batches: Batches, count: Array, source: Source
) -> tuple[State, Array]:
    """Take the first `count` of the steps with AdamW. Returns the new state and the mean loss."""

    def loss(layers: tuple[Layer, ...], batch: Batches) -> Array:
        if source.length is None:
            x = source.rows[batch.start]
        else:
            rows = rows_seen(batch.start, batch.first, batch.stop, length=source.length, margin=source.margin)
            x = source.rows.at[rows].get(mode="promise_in_bounds", wrap_negative_indices=False)
        if source.rotations is not None:
            x = x @ source.rotations[batch.rotation]
        scores = logits(layers, mean, scale, x)
        target = optax.smooth_labels(jax.nn.one_hot(batch.label, scores.shape[1]), batch.label_smoothing)
        return jnp.mean(optax.softmax_cross_entropy(scores, target))

    def step(at: Array, carried: tuple[State, Array]) -> tuple[State, Array]:
        (layers, moments), total = carried
        batch = jax.tree.map(lambda array: array[at], batches)
        value, gradient = jax.value_and_grad(loss)(layers, batch)
        direction, moments = _ADAM.update(gradient, moments)
        layers = jax.tree.map(lambda w, d: w - batch.rate * (d + batch.weight_decay * w), layers, direction)
        return (layers, moments), total + value

    state, total = lax.fori_loop(0, count, step, (state, jnp.float32(0)))
    return state, total / count


def advance_together(
    state: State, mean: Array, scale: Array, batches: Batches, count: Array, source: Source
) -> tuple[State, Array]:
    """`advance` for several fits, stacked along a first axis of all but `count` and `source`."""
    return jax.vmap(advance, in_axes=(0, 0, 0, 0, None, None))(state, mean, scale, batches, count, source)
