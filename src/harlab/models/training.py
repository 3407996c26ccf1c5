"""Training: one fit at a time on a CPU, or a group of them together on a GPU."""

import math
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import equinox as eqx
import jax
import numpy as np
from numpy.typing import NDArray

from harlab.data.windows import UNLABELLED
from harlab.errors import DataError, TrainingError
from harlab.models.calibration import temperature
from harlab.models.compiling import compiled
from harlab.models.examples import Examples, Integers
from harlab.models.families import initial_layers
from harlab.models.features import Features, Floats, Magnitudes, in_batches
from harlab.models.layers import Layer
from harlab.models.network import Network, front_for
from harlab.models.recipe import Recipe
from harlab.models.schedule import CHUNK, Schedule
from harlab.models.stepping import Source, advance, advance_together, initial_state
from harlab.models.vectors import Vector, find_vectors, rotations

Progress = Callable[[float], None]

_SAMPLED_WINDOWS = 4096  # enough for a mean, an SD or a temperature
_GLITCH = 15  # SDs from the mean
_DIVERGED = 100  # times the loss of guessing


@dataclass(frozen=True)
class Fit:
    """Whom to learn from, by their numbers in the examples, and the seed."""

    subjects: tuple[int, ...]
    seed: int
    people: int | None = None  # where the examples do not tell them apart


@dataclass(frozen=True, eq=False)
class Fitted:
    """A network, and the label behind each of its outputs: those that its training subjects performed."""

    network: Network
    classes: Integers
    rehearsal: "Rehearsal | None"


@dataclass(frozen=True, eq=False)
class Rehearsal:
    """The calibrated network part-way through training, and the subjects whom it had not yet seen."""

    network: Network
    subjects: Integers
    temperature: float


class Trainer:
    """Fits one recipe to any subjects of one set of examples. Threads may share it."""

    def __init__(self, examples: Examples, recipe: Recipe) -> None:
        self.examples, self.recipe = examples, recipe
        channels = examples.channels
        self._front = None if channels is None else front_for(recipe, channels, examples.rate)
        self._vectors = find_vectors(channels or ())
        self._turns = turns = bool(recipe.rotation and self._vectors)
        length, bank, self._rows = None, None, examples.signal
        if isinstance(self._front, Features):
            bank = rotations(self._vectors, examples.signal.shape[1], recipe.rotation) if turns else None
            self._rows, bank = _feature_table(examples, self._front, bank), None
        elif isinstance(self._front, Magnitudes):
            length, self._rows = examples.length, self._front(examples.signal)
            bank = rotations(self._vectors, self._rows.shape[1], recipe.rotation) if turns else None
        rows = _on_device(self._rows)
        self._rows = np.asarray(rows)
        self._source = Source(rows, jax.device_put(bank), length, examples.margin)

    def using(self, recipe: Recipe) -> "Trainer":
        """A trainer that shares this one's prepared inputs, for a recipe with the same `inputs`."""
        other = copy(self)
        other.recipe = recipe
        return other

    def fit(self, fits: Sequence[Fit], progress: Progress = lambda share: None) -> list[Fitted]:
        """Train the fits, together where their shapes agree.

        `progress` gets the share of one fit that was just done, and may raise to stop the training.
        """
        begun = [self._begin(fit) for fit in fits]
        done: dict[int, Fitted] = {}
        for outputs in sorted({len(schedule.classes) for schedule, _ in begun}):
            group = [at for at, (schedule, _) in enumerate(begun) if len(schedule.classes) == outputs]
            done.update(zip(group, self._train([begun[at] for at in group], progress), strict=True))
        return [done[at] for at in range(len(fits))]

    def bytes_per_fit(self) -> int:
        """A generous estimate of the device memory that one more fit in a group takes."""
        layers, time = self._layers(2, np.random.default_rng(0)), self._time()
        x = np.zeros(
            (1, time, self._rows.shape[1]) if self._source.length else (1, self._rows.shape[1]), np.float32
        )
        values = x.size
        for layer in layers:
            before, x = x, eqx.filter_eval_shape(layer, x)
            values += x.shape[-1] * (before.shape[1] if before.ndim == 3 else 1)
        weights: int = sum(array.size for array in jax.tree.leaves(layers))
        return 4 * (12 * values * self.recipe.batch_size + 6 * weights)

    def _time(self) -> int:
        return self._source.length + 2 * self._source.margin if self._source.length else 1

    def _layers(self, classes: int, rng: np.random.Generator) -> tuple[Layer, ...]:
        return initial_layers(
            self.recipe,
            time=self._time(),
            width=self._rows.shape[1],
            classes=classes,
            rng=rng,
            margin=self.examples.margin,
        )

    def _begin(self, fit: Fit) -> tuple[Schedule, Network]:
        examples, rng = self.examples, np.random.default_rng(fit.seed)
        rows = np.flatnonzero(np.isin(examples.subject, fit.subjects) & (examples.label != UNLABELLED))
        if examples.shifted[rows].all():
            raise DataError("The training subjects have no labelled window.")
        # The chance, under Jeffreys's prior, that the next person wears a device as none of these did.
        far = self._turns * 0.5 / ((fit.people or len(fit.subjects)) + 1)
        schedule = Schedule(examples, self.recipe, rows, rng, far)
        sample = _thinned(schedule.scored)
        if self._source.length:
            within = np.linspace(0, examples.length - 1, 4).astype(np.int32)
            sample = (examples.start[sample, None] + within).ravel()
        mean, scale = standardisation(self._rows[sample], self._vectors if self._source.length else ())
        # Gravity's length varies only by rounding, which must not be scaled up into a signal.
        if isinstance(self._front, Features):
            scale[["gravity_norm_" in name for name in self._front.names]] = 1
        elif self._front:
            lengths = scale[len(scale) - len(self._front.vectors) :]
            lengths[[vector.sensor == "gravity" for vector in self._front.vectors]] = 1
        layers = self._layers(len(schedule.classes), rng)
        return schedule, Network(self._front, mean, scale, layers)

    def _train(self, group: list[tuple[Schedule, Network]], progress: Progress) -> list[Fitted]:
        alone = len(group) == 1
        program = compiled(advance if alone else advance_together, donate_first=True)

        def stacked(trees: list[Any]) -> Any:
            return trees[0] if alone else jax.tree.map(lambda *arrays: np.stack(arrays), *trees)

        def networks(layers: tuple[Layer, ...]) -> Callable[[int], Network]:
            layers = jax.tree.map(np.array, layers)
            return lambda at: replace(
                group[at][1], layers=jax.tree.map(lambda a: a if alone else a[at], layers)
            )

        state = jax.device_put(stacked([initial_state(network.layers) for _, network in group]))
        mean, scale = stacked([(network.mean, network.scale) for _, network in group])
        steps = max(schedule.steps for schedule, _ in group)
        rehearsals: dict[int, Rehearsal] = {}
        for done in range(0, steps, CHUNK):
            if due := [at for at, (schedule, _) in enumerate(group) if 0 < schedule.held_steps == done]:
                so_far = networks(state[0])
                rehearsals |= {at: self._rehearse(so_far(at), group[at][0]) for at in due}
            count = min(CHUNK, steps - done)
            batches = stacked([schedule.batches(done, self._source) for schedule, _ in group])
            state, loss = program(state, mean, scale, batches, np.int32(count), self._source)
            worst = np.asarray(loss).max()
            if not worst < _DIVERGED * math.log(1 + len(group[0][0].classes)):
                raise TrainingError(
                    f"Training diverged: the loss was {worst:.3g} by step {done + count}. "
                    f"Lower learning_rate, which is {self.recipe.learning_rate:g}."
                )
            progress(len(group) * count / steps)
        final = networks(state[0])
        return [
            Fitted(_cooled(final(at), one.temperature) if one else final(at), group[at][0].classes, one)
            for at, one in enumerate(map(rehearsals.get, range(len(group))))
        ]

    def _rehearse(self, network: Network, schedule: Schedule) -> Rehearsal:
        rows = _thinned(schedule.held_out())
        label = np.searchsorted(schedule.classes, self.examples.label[rows])
        found = temperature(network(self.examples.spans(rows)), label, len(schedule.held_subjects))
        return Rehearsal(_cooled(network, found), schedule.held_subjects, found)


def standardisation(values: Floats, vectors: Sequence[Vector] = ()) -> tuple[Floats, Floats]:
    """The mean and scale of each column. A vector's axes share one scale, because rotation mixes them."""
    mean, variance = values.mean(axis=0, dtype=np.float64), values.var(axis=0, dtype=np.float64)
    # One glitch would set the scale, and flatten all the rest of its column.
    for at in np.flatnonzero(
        np.abs(values - mean.astype(np.float32)).max(axis=0) ** 2 > _GLITCH**2 * variance
    ):
        column = values[:, at].astype(np.float64)
        while (wild := np.abs(column - column.mean()) > _GLITCH * column.std()).any():
            column = column[~wild]
        mean[at], variance[at] = column.mean(), column.var()
    for vector in vectors:
        variance[list(vector.axes)] = variance[list(vector.axes)].mean()
    constant = variance <= (1e-5 * mean) ** 2 + 1e-20
    return mean.astype(np.float32), np.where(constant, 1, np.sqrt(variance)).astype(np.float32)


def _thinned(rows: NDArray[np.intp]) -> NDArray[np.intp]:
    return rows[:: math.ceil(len(rows) / _SAMPLED_WINDOWS)]


def _cooled(network: Network, by: float) -> Network:
    last = jax.tree.map(lambda array: array / np.float32(by), network.layers[-1])
    return replace(network, layers=eqx.tree_at(lambda layers: layers[-1], network.layers, last))


def _feature_table(examples: Examples, features: Features, bank: Floats | None) -> Floats:
    """Features cannot be rotated afterwards. Each example gets one turn, and a scored one a far turn too."""
    count = len(examples.start)
    extra = 0 if bank is None else int(np.count_nonzero(~examples.shifted))

    def of(part: slice) -> Floats:
        rows = np.arange(*part.indices(count + extra))
        windows = examples.spans(rows % count).transpose(0, 2, 1)
        if bank is not None:
            windows = windows @ bank[rows % (len(bank) // 2) + rows // count * (len(bank) // 2)]
        return features(windows)

    span = examples.length + 2 * examples.margin
    return in_batches(of, count + extra, span * examples.signal.shape[1])


def _on_device(rows: Floats) -> jax.Array:
    """Rows padded to a round count, so that signals of about one length share a compiled program."""
    unit = 2 ** max(0, len(rows).bit_length() - 3)
    padded: jax.Array = jax.device_put(np.pad(rows, ((0, -len(rows) % unit), (0, 0))))
    return padded
