"""Windows from samples that arrive in pieces. Batch and live prediction both cut them here."""

from collections.abc import Callable

import numpy as np

from harlab.models.context import spans
from harlab.models.features import Floats
from harlab.models.signature import Signature

Classify = Callable[[Floats], Floats]  # (windows, channels, span) -> (windows, classes)

_VALUES_AT_ONCE = 2**21


class Cutter:
    """Classifies the windows of one gap-free segment, and keeps only the samples that later windows need.

    Until the segment ends, windows wait to be classified in whole `group`s, which a network need not pad.
    """

    def __init__(self, signature: Signature, classify: Classify, *, group: int = 1) -> None:
        self._signature, self._classify, self._group = signature, classify, group
        self._kept = np.empty((0, len(signature.channels)), np.float32)
        self.samples = 0
        self.windows = 0

    def push(self, samples: Floats, *, last: bool = False) -> Floats:
        """The probabilities of the windows that are now complete. With `last`, their context need not be."""
        model = self._signature
        self._kept = np.concatenate([self._kept, samples])
        self.samples += len(samples)
        dropped = self.samples - len(self._kept)
        latest = self.samples - model.length - (0 if last else model.margin)
        start = np.arange(self.windows * model.step, latest + 1, model.step) - dropped
        start = start if last else start[: len(start) // self._group * self._group]
        answers = [np.empty((0, len(model.classes)), np.float32)]
        batch = max(1, _VALUES_AT_ONCE // (model.span * len(model.channels) * self._group)) * self._group
        for at in range(0, len(start), batch):
            ends = np.array([[-dropped], [len(self._kept)]])
            seen = spans(self._kept, start[at : at + batch], *ends, length=model.length, margin=model.margin)
            answers.append(self._classify(seen))
        self.windows += len(start)
        self._kept = self._kept[max(0, self.windows * model.step - model.margin - 1 - dropped) :]
        return np.concatenate(answers)
