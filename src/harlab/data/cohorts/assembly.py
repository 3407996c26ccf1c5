"""Cut the blocks of recordings into labelled windows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from harlab.data.labelling.labels import Codes, Steps, window_labels
from harlab.data.reading.fusion import Block
from harlab.data.timing.resample import NEAR
from harlab.data.windows import UNLABELLED, Recording, Segments, Track, Windows


@dataclass(frozen=True)
class Framing:
    """The rate, and the windows in samples."""

    rate: float
    length: int
    step: int


@dataclass(frozen=True, eq=False)
class Stretch:
    start_s: float
    signal: list[NDArray[np.float32]]
    label: Codes  # of its windows


@dataclass(frozen=True, eq=False)
class Cut:
    """One recording as one source sees it."""

    recording: Recording
    stretches: list[Stretch]  # those that hold a window
    seconds: list[float]  # of every stretch


def cut_recording(
    blocks: Iterable[tuple[Block, int, list[Steps]]], framing: Framing
) -> tuple[Track, list[Stretch], list[float]]:
    """Each block comes with its first index on the grid, and its labels in seconds on that grid."""
    rate = framing.rate
    runs: list[tuple[float, list[NDArray[np.float32]], list[Codes]]] = []
    marks: list[tuple[float, float, int]] = []
    for block, first, labels in blocks:
        if not block.continues:
            runs.append((block.start_s, [], []))
        grid = (first + NEAR + np.arange(len(block.signal))) / rate
        runs[-1][1].append(block.signal)
        runs[-1][2].append(np.array([steps.at(grid) for steps in labels]))
        begin, end = first / rate, (first + len(grid)) / rate
        inner = labels[0].edges[(labels[0].edges > grid[0]) & (labels[0].edges < end - NEAR / rate)]
        edges = (np.concatenate([[begin], inner, [end]]) - begin + block.start_s).tolist()
        for at, code in enumerate(labels[0].at(np.append(grid[0], inner)).tolist()):
            goes_on = (at > 0 or block.continues) and marks[-1][2] == code
            marks.append((marks.pop()[0] if goes_on else edges[at], edges[at + 1], code))
    stretches, sizes = [], []
    for start_s, signal, codes in runs:
        sizes.append(sum(map(len, signal)))
        if len(starts := np.arange(0, sizes[-1] - framing.length + 1, framing.step)):
            stretches.append(
                Stretch(start_s, signal, window_labels(np.hstack(codes), starts, framing.length))
            )
    table = np.array([mark for mark in marks if mark[2] != UNLABELLED and mark[1] > mark[0]]).reshape(-1, 3)
    reference = Track(table[:, 0].copy(), table[:, 1].copy(), table[:, 2].astype(np.int32))
    return reference, stretches, [size / rate for size in sizes]


def assemble(
    cuts: Sequence[Cut], channels: Sequence[str], classes: Sequence[str], codes: Codes, framing: Framing
) -> Windows:
    """Move the cuts' samples into one signal. `codes` maps their labels to `classes`, with -1 last."""
    stretches = [stretch for cut in cuts for stretch in cut.stretches]
    sizes = np.array([sum(map(len, stretch.signal)) for stretch in stretches], np.int64)
    stop = np.cumsum(sizes)
    signal = np.empty((stop[-1], len(channels)), np.float32)
    for stretch, first, end in zip(stretches, stop - sizes, stop, strict=True):
        np.concatenate(stretch.signal, out=signal[first:end])
        stretch.signal.clear()  # So that the signal is never held twice.
    counts = [len(stretch.label) for stretch in stretches]
    segment = np.repeat(np.arange(len(stretches), dtype=np.int32), counts)
    owner = np.repeat(np.arange(len(cuts), dtype=np.int32), [len(cut.stretches) for cut in cuts])
    return Windows(
        signal=signal,
        channels=tuple(channels),
        rate=framing.rate,
        length=framing.length,
        step=framing.step,
        start=(stop - sizes)[segment] + framing.step * np.concatenate([np.arange(count) for count in counts]),
        segment=segment,
        label=codes[np.concatenate([stretch.label for stretch in stretches])],
        classes=tuple(classes),
        segments=Segments(stop - sizes, stop, owner, np.array([stretch.start_s for stretch in stretches])),
        recordings=tuple(_relabelled(cut.recording, codes) for cut in cuts),
    )


def _relabelled(recording: Recording, codes: Codes) -> Recording:
    track = recording.reference
    label = codes[track.label]
    kept = label != UNLABELLED
    return replace(recording, reference=Track(track.start_s[kept], track.end_s[kept], label[kept]))
