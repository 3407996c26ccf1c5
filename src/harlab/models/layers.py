"""The layers. Each takes a whole batch: (batch, time, channels), or (batch, values) once time is gone."""

import abc
from itertools import pairwise
from typing import final

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from harlab.models.products import affine
from harlab.models.recurrence import lstm

# Outside a compiled program weights are NumPy arrays, which cost nothing to make, store or pickle.
Weights = NDArray[np.float32]


class Layer(eqx.Module):
    """One step of a network. Its array fields are learnt; the others are static."""

    @abc.abstractmethod
    def __call__(self, x: Array) -> Array: ...


@final
class Dense(Layer):
    """(batch, inputs) -> (batch, outputs)"""

    weight: Weights  # (inputs, outputs)
    bias: Weights
    relu: bool = eqx.field(static=True)

    def __call__(self, x: Array) -> Array:
        y = affine(x, jnp.asarray(self.weight), jnp.asarray(self.bias))
        return jax.nn.relu(y) if self.relu else y


@final
class Conv(Layer):
    """Convolution along time with no padding, then ReLU: (batch, time, inputs) -> (batch, steps, outputs)"""

    weight: Weights  # (kernel, inputs, outputs)
    bias: Weights
    stride: int = eqx.field(static=True)

    def __call__(self, x: Array) -> Array:
        # Slices and one product: inside a compiled loop on the CPU, XLA's own convolution is far slower.
        kernel, inputs, outputs = self.weight.shape
        batch, steps = x.shape[0], (x.shape[1] - kernel) // self.stride + 1
        reach = -(-kernel // self.stride)
        needed = (steps + reach - 1) * self.stride
        x = jnp.pad(x, ((0, 0), (0, max(0, needed - x.shape[1])), (0, 0)))
        frames = x[:, :needed].reshape(batch, -1, self.stride * inputs)
        parts = [frames[:, at : at + steps, : (kernel - at * self.stride) * inputs] for at in range(reach)]
        rows = jnp.concatenate(parts, axis=2).reshape(batch * steps, -1)
        y = affine(rows, jnp.reshape(self.weight, (-1, outputs)), jnp.asarray(self.bias))
        return jax.nn.relu(y).reshape(batch, steps, outputs)


@final
class Frames(Layer):
    """Joins each `size` samples into one step, and drops what is left over at the end.

    (batch, time, channels) -> (batch, time // size, size * channels)
    """

    size: int = eqx.field(static=True)

    def __call__(self, x: Array) -> Array:
        steps = x.shape[1] // self.size
        return x[:, : steps * self.size].reshape(x.shape[0], steps, -1)


@final
class LSTM(Layer):
    """(batch, time, inputs) -> the last state (batch, units), or with `sequences` (batch, time, units)"""

    weight: Weights  # (inputs + units, 4 * units); gates: input, forget, candidate, output
    bias: Weights
    sequences: bool = eqx.field(static=True)

    def __call__(self, x: Array) -> Array:
        y = lstm(jnp.asarray(self.weight), jnp.asarray(self.bias), x.swapaxes(0, 1), self.sequences)
        return y.swapaxes(0, 1) if self.sequences else y


@final
class Pool(Layer):
    """The mean of each of `parts` stretches of time, then the maximum over all of it.

    (batch, time, channels) -> (batch, parts + 1, channels)
    """

    parts: int = eqx.field(static=True)

    def stretches(self, time: int) -> list[tuple[int, int]]:
        return list(pairwise(time * part // self.parts for part in range(self.parts + 1)))

    def __call__(self, x: Array) -> Array:
        means = [x[:, first:stop].mean(axis=1) for first, stop in self.stretches(x.shape[1])]
        return jnp.stack([*means, x.max(axis=1)], axis=1)


@final
class Flatten(Layer):
    """(batch, time, channels) -> (batch, time * channels)"""

    def __call__(self, x: Array) -> Array:
        return x.reshape(x.shape[0], -1)
