"""Answers for samples as they arrive."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from harlab.data.vocabulary import RAW
from harlab.errors import DataError
from harlab.inference.cutting import Classify, Cutter
from harlab.inference.smoothing import Filter
from harlab.models.features import Floats
from harlab.models.signature import Signature
from harlab.models.vectors import find_vectors


@dataclass(frozen=True, eq=False)
class Answer:
    """One window. Times count from the stream's first sample."""

    start_s: float
    end_s: float
    predicted: str
    confidence: float
    probabilities: Floats  # in the order of the model's classes, before any smoothing


class Stream:
    """Takes samples at the model's rate, in SI units, and answers each window as soon as it is complete."""

    def __init__(self, signature: Signature, classify: Classify) -> None:
        self._signature, self._classify = signature, classify
        self._unchecked = [
            vector
            for vector in find_vectors(signature.channels)
            if vector.sensor in ("acc", "gravity") and signature.units[vector.axes[0]] != RAW
        ]
        self._start(0.0)

    def push(self, samples: ArrayLike | pd.DataFrame) -> list[Answer]:
        """Add samples: one, an array shaped (samples, channels), or a frame with the channels as columns."""
        channels = self._signature.channels
        if isinstance(samples, pd.DataFrame):
            if missing := [name for name in channels if name not in samples]:
                raise DataError(f"The samples lack the channels {', '.join(missing)}.")
            samples = samples[list(channels)]
        rows = np.atleast_2d(np.asarray(samples, dtype=np.float32))
        if not rows.size:
            return []
        if rows.shape[1:] != (len(channels),):
            raise DataError(
                f"Expected rows of {', '.join(channels)}, but the samples are shaped {rows.shape}."
            )
        if not np.isfinite(rows).all():
            raise DataError("The samples hold NaN or infinity. Leave them out, and call flush() for the gap.")
        return self._answers(rows, last=False)

    def flush(self, gap_s: float = 0.0) -> list[Answer]:
        """End this run of samples, and answer the windows that were waiting for context.

        The stream may go on afterwards, `gap_s` seconds later. No window bridges the break.
        """
        answers = self._answers(np.empty((0, len(self._signature.channels)), np.float32), last=True)
        self._start(self._origin_s + self._cutter.samples / self._signature.rate + gap_s)
        return answers

    def _start(self, origin_s: float) -> None:
        self._origin_s, chain = origin_s, self._signature.smoothing
        self._cutter = Cutter(self._signature, self._checked)
        self._filter = Filter(chain) if chain else None

    def _checked(self, windows: Floats) -> Floats:
        """Gravity shows in the first window whether the samples are in g, as many apps' are."""
        for vector in self._unchecked:
            axes = windows[0, list(vector.axes)]
            if 0.6 < np.linalg.norm(axes.mean(axis=1)) < 1.4 and np.linalg.norm(axes, axis=0).max() < 4:
                raise DataError(
                    f"{vector.sensor} has a norm near 1, so it seems to be in g. A stream takes SI units: "
                    "multiply by 9.80665, and start a new stream."
                )
        self._unchecked = []
        return self._classify(windows)

    def _answers(self, rows: Floats, *, last: bool) -> list[Answer]:
        model, first = self._signature, self._cutter.windows
        raw = self._cutter.push(rows, last=last)
        beliefs = self._filter(raw) if self._filter and len(raw) else raw
        answers = []
        for at, belief in enumerate(beliefs):
            start_s, best = self._origin_s + (first + at) * model.step / model.rate, belief.argmax()
            end_s = start_s + model.length / model.rate
            answers.append(Answer(start_s, end_s, model.classes[best], float(belief[best]), raw[at]))
        return answers
