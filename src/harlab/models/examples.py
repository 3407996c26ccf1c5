"""The labelled windows that training draws from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from harlab.data.windows import UNLABELLED, Windows
from harlab.models.context import spans
from harlab.models.features import Floats

Integers = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Examples:
    """Windows as offsets into a signal. The arrays after `margin` have one entry for each window."""

    signal: Floats  # (samples, channels)
    channels: tuple[str, ...] | None  # None where each row is a user's own features
    rate: float
    length: int
    margin: int
    start: Integers
    first: Integers  # the ends of the window's segment
    stop: Integers
    label: Integers
    subject: Integers
    shifted: NDArray[np.bool_]  # lies between the windows that are scored; these come last

    def spans(self, which: NDArray[np.intp] | slice) -> Floats:
        """What a model sees of these windows, shaped (windows, channels, time)."""
        places = self.start[which], self.first[which], self.stop[which]
        return spans(self.signal, *places, length=self.length, margin=self.margin)

    @classmethod
    def from_windows(cls, windows: Windows, subject: Integers, *, margin: int, shifts: int) -> "Examples":
        """The windows in their order, then `shifts - 1` later copies of each, labelled for where they lie.

        `subject` holds a number for each window.
        """
        offsets = np.unique(np.arange(shifts) * windows.step // shifts)
        parent = np.tile(np.arange(len(windows)), len(offsets))
        offset = np.repeat(offsets, len(windows))
        start, segment = windows.start[parent] + offset, windows.segment[parent]
        whole = start + windows.length <= windows.segments.stop[segment]
        parent, start, segment, shifted = parent[whole], start[whole], segment[whole], offset[whole] > 0
        label = windows.label[parent]
        if shifted.any():
            label[shifted] = _majority(windows, start[shifted])
        first, stop = windows.segments.first[segment], windows.segments.stop[segment]
        places = start.astype(np.int32), first.astype(np.int32), stop.astype(np.int32)
        shape = windows.signal, windows.channels, windows.rate, windows.length, margin
        return cls(*shape, *places, label, subject[parent], shifted)

    @classmethod
    def from_array(
        cls,
        windows: Floats,
        label: Integers,
        subject: Integers,
        channels: tuple[str, ...] | None,
        rate: float,
    ) -> "Examples":
        """Separate windows, shaped (windows, channels, time)."""
        count, width, length = windows.shape
        start = np.arange(count, dtype=np.int32) * length
        signal = windows.transpose(0, 2, 1).reshape(-1, width)
        shifted = np.zeros(count, np.bool_)
        return cls(signal, channels, rate, length, 0, start, start, start + length, label, subject, shifted)


def _majority(windows: Windows, start: NDArray[np.int64]) -> Integers:
    """The reference label of most samples, for windows that begin at these rows."""
    by_sample = np.full(len(windows.signal), UNLABELLED, np.int16)
    segments = windows.segments
    for first, stop, recording, start_s in zip(
        segments.first, segments.stop, segments.recording, segments.start_s, strict=True
    ):
        track = windows.recordings[recording].reference
        if len(track.label):
            time = start_s + np.arange(stop - first) / windows.rate
            interval = np.searchsorted(track.start_s, time, side="right") - 1
            inside = (interval >= 0) & (time < track.end_s[interval])
            by_sample[first:stop] = np.where(inside, track.label[interval], UNLABELLED)
    label = by_sample[start].astype(np.int32)
    changes = np.flatnonzero(np.diff(by_sample))
    mixed = np.searchsorted(changes, start) != np.searchsorted(changes, start + windows.length - 1)
    for at in np.flatnonzero(mixed):
        label[at] = np.bincount(by_sample[start[at] : start[at] + windows.length] + 1).argmax() - 1
    return label
