"""One fit's course: which windows it sees at each step, and at what learning rate."""

import math

import numpy as np
from numpy.typing import NDArray

from harlab.models.calibration import FEWEST_STEPS, FEWEST_SUBJECTS
from harlab.models.examples import Examples, Integers
from harlab.models.recipe import Recipe
from harlab.models.stepping import Batches, Source

CHUNK = 64  # steps in one call of the compiled loop; progress and interrupts are seen between calls
_WARM_UP = 0.15
# This share of the training subjects sits out this share of the steps, and then serves to calibrate.
_HELD_SUBJECTS, _HELD_STEPS = 0.25, 0.6
# With context, this share of windows gets a made-up end of the recording on each side. Mirrored signal then
# occurs in every activity, and says little about where in a recording a window lies.
_FALSE_ENDS = 0.3


class Schedule:
    """Draws the batches of one fit. All its randomness comes from `rng`."""

    def __init__(
        self, examples: Examples, recipe: Recipe, rows: NDArray[np.intp], rng: np.random.Generator, far: float
    ):
        """`far` is the share of windows that are turned far."""
        self._far = far
        self._examples, self._recipe, self._rows, self._rng = examples, recipe, rows, rng
        self.scored = rows[~examples.shifted[rows]]
        self.classes: Integers = np.unique(examples.label[rows])
        self.steps = recipe.steps(len(self.scored))
        subjects = np.unique(examples.subject[self.scored])
        calibrates = recipe.calibrate and len(subjects) >= FEWEST_SUBJECTS and self.steps >= FEWEST_STEPS
        self.held_steps = int(self.steps * _HELD_STEPS) // CHUNK * CHUNK if calibrates else 0
        self.held_subjects = rng.permutation(subjects)[: math.ceil(len(subjects) * _HELD_SUBJECTS)]
        self._early = rows[~np.isin(examples.subject[rows], self.held_subjects)]
        self._queue = rows[:0]

    def held_out(self) -> NDArray[np.intp]:
        """The windows that the first `held_steps` steps never saw."""
        return self.scored[np.isin(self._examples.subject[self.scored], self.held_subjects)]

    def batches(self, done: int, source: Source) -> Batches:
        """The chunk that follows `done` steps. Past the last step the rate is zero, and weights stay put."""
        examples, rng, shape = self._examples, self._rng, (CHUNK, self._recipe.batch_size)
        if done == self.held_steps:
            self._queue = self._rows[:0]
        pool, size = self._early if done < self.held_steps else self._rows, math.prod(shape)
        passes = math.ceil((size - len(self._queue)) / len(pool))
        if passes > 0:
            self._queue = np.concatenate([self._queue, *(rng.permutation(pool) for _ in range(passes))])
        rows, self._queue = self._queue[:size].reshape(shape), self._queue[size:]

        far = rng.random(shape, np.float32) < self._far
        first = stop = rotation = None
        if source.length:
            start = examples.start[rows]
        else:  # The table of features ends with a second row, turned far, for each scored window.
            rows[far] = rng.choice(pool[~examples.shifted[pool]], far.sum())
            start = (rows + far * len(examples.start)).astype(np.int32)
        if source.rotations is not None:
            half = np.int32(len(source.rotations) // 2)
            rotation = rng.integers(half, size=shape, dtype=np.int32) + half * far
        if source.length and examples.margin:
            reach = rng.integers(math.ceil(examples.margin / _FALSE_ENDS), size=(2, *shape), dtype=np.int32)
            first = np.maximum(examples.first[rows], start - reach[0])
            stop = np.minimum(examples.stop[rows], start + examples.length + reach[1])
        through = (done + np.arange(CHUNK) + 0.5) / self.steps
        rate = self._recipe.learning_rate * np.minimum(through / _WARM_UP, (1 - through) / (1 - _WARM_UP))
        label = np.searchsorted(self.classes, examples.label[rows]).astype(np.int32)
        settings = np.broadcast_arrays(rate.clip(0), self._recipe.weight_decay, self._recipe.label_smoothing)
        return Batches(start, first, stop, rotation, label, *np.array(settings, np.float32))
