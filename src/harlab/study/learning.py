"""Fitting any kind of model to some subjects of one source, with its smoothing and its search."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harlab.data import UNLABELLED, Windows
from harlab.errors import DataError
from harlab.inference.smoothing import learn_smoothing, smooth
from harlab.models.calibration import temperature
from harlab.models.context import margin_for
from harlab.models.examples import Examples, Integers
from harlab.models.features import Features, Floats, in_batches
from harlab.models.network import Network
from harlab.models.recipe import Recipe
from harlab.models.signature import Smoothing
from harlab.models.training import Fit, Fitted, Progress, Trainer, standardisation
from harlab.study import own_models
from harlab.study.choices import Builder, Candidate, Estimator
from harlab.study.user_code import UserCode

Rows = NDArray[np.intp]

_WINDOWS_AT_ONCE = 1024


@dataclass(frozen=True, eq=False)
class Learnt:
    """A fitted model. `classes` holds the label behind each of its outputs."""

    classes: Integers
    classify: Callable[[Rows], Floats]  # windows, by their index in the source -> probabilities
    confident: bool = True  # False for a classifier that only votes
    smoothing: Smoothing | None = None
    network: Network | None = None


class Material:
    """One source's windows, and the inputs prepared from them, which fits and threads share."""

    def __init__(self, windows: Windows, subjects: Sequence[str], code: Mapping[str, UserCode]) -> None:
        self.windows, self._code = windows, code
        number = {subject: at for at, subject in enumerate(subjects)}
        owner = np.array([number.get(recording.subject, -1) for recording in windows.recordings], np.int32)
        self.subject: Integers = owner[windows.recording]
        self._subjects = len(subjects)
        self._prepared: dict[tuple[object, ...], Any] = {}
        self._preparing: dict[tuple[object, ...], threading.Lock] = {}

    def rows(self, subjects: Sequence[int]) -> Rows:
        """All the windows of these subjects, in order."""
        wanted = np.zeros(self._subjects + 1, np.bool_)
        wanted[list(subjects)] = True
        return np.flatnonzero(wanted[self.subject])

    def margin(self, candidate: Candidate) -> int:
        return margin_for(candidate.context, rate=self.windows.rate, length=self.windows.length)

    def trainer(self, recipe: Recipe, margin: int) -> Trainer:
        examples = self._examples(margin, recipe.shifts)
        shared: Trainer = self._once(("trainer", margin, *recipe.inputs), lambda: Trainer(examples, recipe))
        return shared.using(recipe)

    def learn(self, candidate: Candidate, fits: Sequence[Fit], progress: Progress) -> Iterator[Learnt]:
        """One model for each fit, learnt from that fit's subjects alone."""
        choice, margin = candidate.learner, self.margin(candidate)
        seeds = (np.random.SeedSequence([fit.seed, candidate.seed]).generate_state(1)[0] for fit in fits)
        fits = [replace(fit, seed=int(seed)) for fit, seed in zip(fits, seeds, strict=True)]
        if isinstance(choice, Recipe):
            for fit, fitted in zip(fits, self.trainer(choice, margin).fit(fits, progress), strict=True):
                chain = self._calibrated_chain(fit, fitted, margin) if candidate.smooth else None
                classify = self.reader(fitted.network, margin)
                yield Learnt(fitted.classes, classify, smoothing=chain, network=fitted.network)
        else:
            for fit in fits:
                learnt = self._own(choice, margin, fit)
                progress(1)
                yield (
                    replace(learnt, smoothing=self._chain(fit.subjects, learnt.classes))
                    if candidate.smooth
                    else learnt
                )

    def reader(self, classify: Callable[[Floats], Floats], margin: int) -> Callable[[Rows], Floats]:
        """Lets a function of signal answer for windows given by their index."""
        examples = self._examples(margin, 1)
        return lambda rows: np.concatenate(
            [
                classify(examples.spans(rows[at : at + _WINDOWS_AT_ONCE]))
                for at in range(0, len(rows), _WINDOWS_AT_ONCE)
            ]
        )

    def _once(self, key: tuple[object, ...], make: Callable[[], Any]) -> Any:
        with self._preparing.setdefault(key, threading.Lock()):
            if key not in self._prepared:
                self._prepared[key] = make()
        return self._prepared[key]

    def _examples(self, margin: int, shifts: int) -> Examples:
        examples: Examples = self._once(
            ("examples", margin, shifts),
            lambda: Examples.from_windows(self.windows, self.subject, margin=margin, shifts=shifts),
        )
        return examples

    def _chain(self, subjects: Sequence[int], classes: Integers) -> Smoothing:
        rows = self.rows(subjects)
        label = self.windows.label[rows]
        output = np.where(label == UNLABELLED, UNLABELLED, np.searchsorted(classes, label)).astype(np.int32)
        return learn_smoothing(output, self.windows.segment[rows], len(classes))

    def _calibrated_chain(self, fit: Fit, fitted: Fitted, margin: int) -> Smoothing:
        """Neighbouring windows share signal, so decoding them as if they did not makes it overconfident."""
        chain = self._chain(fit.subjects, fitted.classes)
        if (rehearsal := fitted.rehearsal) is None:
            return chain
        rows = self.rows(rehearsal.subjects.tolist())
        beliefs = smooth(self.reader(rehearsal.network, margin)(rows), self.windows.segment[rows], chain)
        label = self.windows.label[rows]
        known = label != UNLABELLED
        found = temperature(
            beliefs[known], np.searchsorted(fitted.classes, label[known]), len(rehearsal.subjects)
        )
        return chain.model_copy(update={"temperature": found})

    def _own(self, choice: Estimator | Builder, margin: int, fit: Fit) -> Learnt:
        rows = self.rows(fit.subjects)
        rows = rows[self.windows.label[rows] != UNLABELLED]
        if not len(rows):
            raise DataError("The training subjects have no labelled window.")
        label = self.windows.label[rows]
        classes = np.flatnonzero(np.bincount(label)).astype(np.int32)
        examples, inputs = self._examples(margin, 1), self._examples(margin, 1).spans
        if choice.input == "features":
            features = Features(self.windows.channels, self.windows.rate, choice.features == "extended")
            size = self.windows.length * len(self.windows.channels)
            table = self._once(
                ("features", margin, choice.features),
                lambda: in_batches(
                    lambda at: features(examples.spans(at).swapaxes(1, 2)), len(self.windows), size
                ),
            )
            inputs = table.__getitem__
        x = inputs(rows)
        mean, scale = standardisation(
            x[:: len(x) // _WINDOWS_AT_ONCE + 1].swapaxes(1, -1).reshape(-1, x.shape[1])
        )
        if x.ndim == 3:
            mean, scale = mean[:, None], scale[:, None]
        x, y = (x - mean) / scale, np.searchsorted(classes, label)
        if len(classes) == 1:  # most estimators refuse one class, and there is nothing to learn
            return Learnt(classes, lambda at: np.ones((len(at), 1), np.float32))
        if isinstance(choice, Estimator):
            predict, confident = own_models.fit_estimator(
                choice, self._code[choice.estimator], x, y, fit.seed
            )
        else:
            predict, confident = own_models.fit_keras(choice, self._code[choice.builder], x, y, fit.seed)
        return Learnt(classes, lambda at: predict((inputs(at) - mean) / scale), confident)
