"""From the answers for windows to stretches of one activity."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

Seconds = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Decisions:
    """The answer for each window of a sequence."""

    label: NDArray[np.int16]
    confidence: NDArray[np.float32]
    # Where the label changes before the next window: the share of the way from this window's centre to the
    # next one's at which the two classes are equally probable.
    crossing: NDArray[np.float16]

    @classmethod
    def of(cls, probabilities: NDArray[np.float32]) -> Self:
        label = probabilities.argmax(axis=1).astype(np.int16)
        confidence = probabilities.max(axis=1)
        at = np.flatnonzero(np.diff(label))
        lead = confidence[at] - probabilities[at, label[at + 1]]
        lag = confidence[at + 1] - probabilities[at + 1, label[at]]
        crossing = np.zeros(len(label), np.float16)
        crossing[at] = ((lead + 1e-9) / (lead + lag + 2e-9)).clip(0.05, 0.95)
        return cls(label, confidence, crossing)


@dataclass(frozen=True, eq=False)
class Stretches:
    """Intervals that do not overlap, in order of recording and time."""

    recording: NDArray[np.integer]
    start_s: Seconds
    end_s: Seconds
    label: NDArray[np.integer]

    def within(self, other: "Stretches") -> "Stretches":
        """The parts of these that lie inside the others. Parts that touch and share a label are joined."""
        mine, start_s, end_s = self._overlaps(other)
        return Stretches(self.recording[mine], start_s, end_s, self.label[mine])._joined()

    def reaching(self, other: "Stretches") -> "Stretches":
        """Those of these, whole, that lie at least partly inside the others."""
        mine = np.unique(self._overlaps(other)[0])
        return Stretches(self.recording[mine], self.start_s[mine], self.end_s[mine], self.label[mine])

    def _overlaps(self, other: "Stretches") -> tuple[NDArray[np.intp], Seconds, Seconds]:
        """For each overlap: which of these it is of, its start and its end."""
        # Complex numbers sort by their real part first, which makes (recording, time) one key.
        first = np.searchsorted(
            other.recording + 1j * other.end_s, self.recording + 1j * self.start_s, "right"
        )
        stop = np.searchsorted(other.recording + 1j * other.start_s, self.recording + 1j * self.end_s)
        counts = np.maximum(stop - first, 0)
        mine = np.repeat(np.arange(len(counts)), counts)
        theirs = np.arange(len(mine)) + np.repeat(first - (np.cumsum(counts) - counts), counts)
        start_s = np.maximum(self.start_s[mine], other.start_s[theirs])
        end_s = np.minimum(self.end_s[mine], other.end_s[theirs])
        kept = end_s - start_s > _TOUCHING
        return mine[kept], start_s[kept], end_s[kept]

    def _joined(self) -> "Stretches":
        opens = np.ones(len(self.label), np.bool_)
        apart = self.start_s[1:] - self.end_s[:-1] > _TOUCHING
        opens[1:] = apart | (np.diff(self.recording) != 0) | (np.diff(self.label) != 0)
        return Stretches(
            self.recording[opens], self.start_s[opens], self.end_s[np.roll(opens, -1)], self.label[opens]
        )


_TOUCHING = 1e-6  # seconds


def find_bouts(
    decisions: Decisions, segment: NDArray[np.integer], segments: Stretches, *, length_s: float, step_s: float
) -> Stretches:
    """The bouts of windows that fill their segments. `segment` is each window's index into `segments`.

    A change of activity lies between the centres of two windows. No bout bridges a gap.
    """
    opens = np.diff(segment, prepend=-1) != 0
    first = np.flatnonzero(opens | (np.diff(decisions.label, prepend=np.int16(-1)) != 0))
    own = segment[first]
    before = first - 1 - np.searchsorted(segment, own)
    change_s = segments.start_s[own] + length_s / 2 + (before + decisions.crossing[first - 1]) * step_s
    start_s = np.where(opens[first], segments.start_s[own], change_s)
    end_s = np.where(np.roll(opens[first], -1), segments.end_s[own], np.roll(start_s, -1))
    return Stretches(segments.recording[own], start_s, end_s, decisions.label[first])
