"""From a recipe and an input's shape to freshly initialised layers."""

import math
from collections.abc import Callable

import numpy as np

from harlab.errors import OptionError
from harlab.models.layers import LSTM, Conv, Dense, Flatten, Frames, Layer, Pool, Weights
from harlab.models.recipe import Recipe

MOST_WEIGHTS = 100_000_000
_LONG_WINDOW = 100  # samples


class _Stack:
    """Layers in the making, and the shape (time, width) of what they put out so far."""

    def __init__(self, recipe: Recipe, time: int, margin: int, width: int, rng: np.random.Generator) -> None:
        self.recipe, self.time, self.margin, self.width, self.rng = recipe, time, margin, width, rng
        self.layers: list[Layer] = []
        self.weights = 0

    def _draw(self, *shape: int, gain: float = 1) -> Weights:
        self.weights += math.prod(shape)
        if self.weights > MOST_WEIGHTS:
            raise OptionError(f"The network has over {MOST_WEIGHTS:,} weights. Make its layers narrower.")
        return self.rng.standard_normal(shape, dtype=np.float32) * (gain / math.sqrt(math.prod(shape[:-1])))

    def _add(self, layer: Layer, time: int, width: int) -> None:
        self.layers.append(layer)
        self.time, self.width = time, width

    def _fits(self, option: str, size: int) -> int:
        if size > self.time:
            raise OptionError(
                f"'{option}' asks for {size} steps where layer {len(self.layers) + 1} has only {self.time}. "
                "Lower it, or make the windows longer."
            )
        return size

    def convolutions(self, first: int, later: tuple[int, int] = (2, 2)) -> None:
        """`first` is the default kernel and stride of the first layer, and `later` those of the others."""
        recipe = self.recipe
        for at, filters in enumerate(recipe.conv or ()):
            kernel, stride = later if at else (first, first)
            kernel = min(kernel, self.time)
            if recipe.kernels:
                kernel = self._fits("kernels", recipe.kernels[at % len(recipe.kernels)])
            stride = recipe.strides[at % len(recipe.strides)] if recipe.strides else min(stride, kernel)
            layer = Conv(self._draw(kernel, self.width, filters), np.zeros(filters, np.float32), stride)
            self._add(layer, (self.time - kernel) // stride + 1, filters)

    def frames(self, size: int) -> None:
        self._add(Frames(self._fits("frame", size)), self.time // size, self.width * size)

    def recurrences(self) -> None:
        sizes = self.recipe.lstm or ()
        for at, units in enumerate(sizes, start=1):
            weight = np.concatenate([self._draw(self.width, 4 * units), self._draw(units, 4 * units)])
            remembering = np.repeat(np.array([0, 1, 0, 0], np.float32), units)
            self._add(LSTM(weight, remembering, sequences=at < len(sizes)), self.time, units)

    def flatten(self, parts: int) -> None:
        if parts:
            self._add(Pool(self._fits("pool", parts)), parts + 1, self.width)
        self._add(Flatten(), 1, self.time * self.width)

    def dense(self, units: int, *, last: bool = False) -> None:
        weight = self._draw(self.width, units, gain=0.3 if last else 1)
        self._add(Dense(weight, np.zeros(units, np.float32), relu=not last), 1, units)


def _cnn(stack: _Stack) -> None:
    # In a long window a movement repeats, and where it lies is chance, so time is pooled. In a short one, or
    # with context, its place decides the label.
    pools, parts = stack.time >= _LONG_WINDOW and not stack.margin, stack.recipe.pool
    # Both the first kernel and the steps that it leaves grow as the root of the window's length.
    stack.convolutions(max(1, round(math.sqrt(stack.time / 2))), later=(3, 1) if pools else (2, 2))
    stack.flatten(min(2 * pools, stack.time) if parts is None else parts)


def _lstm(stack: _Stack) -> None:
    stack.frames(stack.recipe.frame or _frame(stack.time))
    stack.recurrences()


def _cnn_lstm(stack: _Stack) -> None:
    stack.convolutions(_frame(stack.time))
    stack.recurrences()


def _frame(time: int) -> int:
    """Samples in a step of a recurrence: long steps are quicker to run and easier to learn from."""
    return time // max(1, round(math.sqrt(time / 2)))


_BODIES: dict[str, Callable[[_Stack], None]] = {
    "mlp": lambda stack: None,
    "cnn": _cnn,
    "lstm": _lstm,
    "cnn-lstm": _cnn_lstm,
}


def initial_layers(
    recipe: Recipe, *, time: int, width: int, classes: int, rng: np.random.Generator, margin: int = 0
) -> tuple[Layer, ...]:
    """The layers from standardised inputs to one logit per class.

    `time` includes the `margin` of context on each side. An MLP's `width` is its count of features.
    """
    stack = _Stack(recipe, time, margin, width, rng)
    _BODIES[recipe.family](stack)
    for units in recipe.dense:
        stack.dense(units)
    stack.dense(classes, last=True)
    return tuple(stack.layers)
