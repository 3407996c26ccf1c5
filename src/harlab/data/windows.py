"""Windows as offsets into one signal."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

UNLABELLED = -1


@dataclass(frozen=True, eq=False)
class Track:
    """Reference labels at their own time resolution: sorted intervals that do not overlap.

    Times are seconds from the recording's first sample. Unlabelled time has no interval.
    """

    start_s: NDArray[np.float64]
    end_s: NDArray[np.float64]
    label: NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Recording:
    """One take of one subject, as one source sees it."""

    subject: str
    name: str  # unique within the subject
    files: tuple[str, ...]  # relative to the study file
    fingerprints: tuple[str, ...]  # one-way digests of values; a copy shares at least one with its original
    reference: Track


@dataclass(frozen=True, eq=False)
class Segments:
    """The gap-free stretches of a signal, in order of recording and time."""

    first: NDArray[np.int64]  # first row in the signal
    stop: NDArray[np.int64]  # one past the last row
    recording: NDArray[np.int32]  # index into the recordings
    start_s: NDArray[np.float64]  # time of the first row, from the recording's first sample


@dataclass(frozen=True, eq=False)
class Windows:
    """Every window of one source, labelled or not, in order of subject, recording and time."""

    signal: NDArray[np.float32]  # (samples, channels), SI units, finite
    channels: tuple[str, ...]  # "acc_x", or "DEVICE.acc_x" where the study has devices
    rate: float
    length: int  # samples in a window
    step: int  # samples between the starts of neighbours
    start: NDArray[np.int64]  # (windows,) first row in the signal
    segment: NDArray[np.int32]  # (windows,) index into the segments
    label: NDArray[np.int32]  # (windows,) index into the classes, or UNLABELLED
    classes: tuple[str, ...]
    segments: Segments
    recordings: tuple[Recording, ...]

    def __len__(self) -> int:
        return len(self.start)

    @property
    def recording(self) -> NDArray[np.int32]:
        """Each window's index into the recordings."""
        return self.segments.recording[self.segment]

    @property
    def subject(self) -> NDArray[np.str_]:
        """Each window's subject."""
        return np.array([recording.subject for recording in self.recordings])[self.recording]

    @property
    def start_s(self) -> NDArray[np.float64]:
        """Each window's start, in seconds from its recording's first sample."""
        offset = self.start - self.segments.first[self.segment]
        return self.segments.start_s[self.segment] + offset / self.rate

    def to_array(self) -> NDArray[np.float32]:
        """Copy the windows out, shaped (windows, channels, time)."""
        return np.lib.stride_tricks.sliding_window_view(self.signal, self.length, axis=0)[self.start]
