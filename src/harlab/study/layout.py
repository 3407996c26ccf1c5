"""What a result folder keeps of a source's windows, so that its report needs no recordings."""

import io
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from harlab.data import Windows
from harlab.inference.bouts import Seconds, Stretches
from harlab.models.vectors import find_vectors

_STRETCHES = ("segments", "reference")


@dataclass(frozen=True, eq=False)
class Layout:
    """Where the windows lie and what they were labelled. Of the signal it holds only an outline."""

    subjects: NDArray[np.str_]  # of each recording
    names: NDArray[np.str_]  # of each recording
    segments: Stretches
    reference: Stretches  # the labels at their own resolution, within the segments
    segment: NDArray[np.int32]  # of each window, as are the next three
    start_s: Seconds
    label: NDArray[np.int32]
    outline: NDArray[np.float32]  # (windows, 2): the least and the greatest value in its middle step
    outlined: str  # the channel, or the sensor whose magnitude, it is the outline of
    length_s: float
    step_s: float

    @classmethod
    def of(cls, windows: Windows) -> "Layout":
        own, tracks = windows.segments, [recording.reference for recording in windows.recordings]
        end_s = own.start_s + (own.stop - own.first) / windows.rate
        segments = Stretches(own.recording, own.start_s, end_s, np.zeros_like(own.recording))
        owner = np.repeat(np.arange(len(tracks)), [len(track.label) for track in tracks])
        intervals = (
            np.concatenate([getattr(t, field) for t in tracks]) for field in ("start_s", "end_s", "label")
        )
        series, outlined = windows.signal[:, 0], windows.channels[0]
        if vectors := find_vectors(windows.channels):
            series = np.sqrt(sum(np.square(windows.signal[:, axis]) for axis in vectors[0].axes))
            outlined = f"|{windows.channels[vectors[0].axes[0]][:-2]}|"
        first = windows.start + max(0, windows.length - windows.step) // 2
        edges = np.stack([first, np.minimum(first + windows.step, len(series) - 1)], axis=1).ravel()
        return cls(
            subjects=np.array([recording.subject for recording in windows.recordings]),
            names=np.array([recording.name for recording in windows.recordings]),
            segments=segments,
            reference=Stretches(owner, *intervals).within(segments),
            segment=windows.segment,
            start_s=windows.start_s,
            label=windows.label,
            outline=np.stack([end.reduceat(series, edges)[::2] for end in (np.minimum, np.maximum)], axis=1),
            outlined=outlined,
            length_s=windows.length / windows.rate,
            step_s=windows.step / windows.rate,
        )

    @cached_property
    def recording(self) -> NDArray[np.integer]:
        """Each window's index into the recordings."""
        return self.segments.recording[self.segment]

    def rows(self, subjects: list[str]) -> NDArray[np.intp]:
        """All the windows of these subjects, in order."""
        return np.flatnonzero(np.isin(self.subjects, subjects)[self.recording])

    def to_bytes(self) -> bytes:
        arrays = {name: getattr(self, name) for name in self.__dataclass_fields__}
        for name in _STRETCHES:
            arrays |= {f"{name}.{field}": array for field, array in vars(arrays.pop(name)).items()}
        np.savez(file := io.BytesIO(), **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Layout":
        with np.load(io.BytesIO(content)) as file:
            arrays = {name: array if array.ndim else array.item() for name, array in file.items()}
        for name in _STRETCHES:
            arrays[name] = Stretches(
                *(arrays.pop(f"{name}.{field}") for field in Stretches.__dataclass_fields__)
            )
        return cls(**arrays)
