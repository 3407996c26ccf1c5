"""A trained network: from raw windows to probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import jax
import numpy as np
from jax import Array

from harlab.models.compiling import compiled
from harlab.models.features import Features, Floats, Magnitudes
from harlab.models.layers import Layer
from harlab.models.recipe import Recipe
from harlab.models.vectors import find_vectors

# Batches are padded to one of these sizes, so that any number of windows needs at most two programs.
_BATCHES = (8, 256)


def front_for(recipe: Recipe, channels: Sequence[str], rate: float) -> Features | Magnitudes:
    if recipe.features:
        return Features(tuple(channels), rate, extended=recipe.features == "extended")
    return Magnitudes(find_vectors(channels) if recipe.magnitudes else ())


def logits(layers: Sequence[Layer], mean: Array, scale: Array, inputs: Array) -> Array:
    """The part of a network that JAX runs, in training and in use alike."""
    x = (inputs - mean) * (1 / scale)
    with jax.default_matmul_precision("float32"):  # a GPU would otherwise round its products
        for layer in layers:
            x = layer(x)
    return x


def _probabilities(layers: Sequence[Layer], mean: Array, scale: Array, inputs: Array) -> Array:
    return jax.nn.softmax(logits(layers, mean, scale, inputs))


@dataclass(frozen=True, eq=False)
class Network:
    """softmax(layers((front(window) - mean) / scale)). Calibration is folded into the last layer."""

    front: Features | Magnitudes | None  # None where the inputs are the user's own features
    mean: Floats
    scale: Floats
    layers: tuple[Layer, ...]

    def __call__(self, windows: Floats) -> Floats:
        """(windows, channels, time) in SI units -> (windows, classes)"""
        program, answers = compiled(_probabilities), []
        size = _BATCHES[len(windows) > _BATCHES[0]]
        for at in range(0, max(1, len(windows)), size):
            batch = windows[at : at + size]
            inputs = self.front(batch.transpose(0, 2, 1)) if self.front else batch.reshape(len(batch), -1)
            padded = np.zeros((size, *inputs.shape[1:]), np.float32)
            padded[: len(inputs)] = inputs
            answers.append(program(*self._weights, padded))  # runs while the next batch is prepared
            if len(answers) > 1:
                answers[-2].block_until_ready()
        return np.concatenate(answers)[: len(windows)]

    @cached_property
    def _weights(self) -> tuple[Sequence[Layer], Array, Array]:
        placed: tuple[Sequence[Layer], Array, Array] = jax.device_put((self.layers, self.mean, self.scale))
        return placed
