"""Cut rows at the gaps in their clock, and repair the clock between gaps.

Spans are cut by row count from the start of each gap-free stretch, and each is repaired from its own
rows alone. So the result does not depend on the chunks in which a file was read.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

GAP_SECONDS = 0.25
GAP_PERIODS = 5
SPAN_ROWS = 1 << 14

Times = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Rows:
    time: Times  # seconds on the stream's own clock
    values: NDArray[np.float32]  # (columns, rows)
    tags: NDArray[np.int32]  # (3, rows): the sample's number, its label's code, and its burst

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice | NDArray[np.intp]) -> "Rows":
        return Rows(self.time[rows], self.values[:, rows], self.tags[:, rows])

    def __add__(self, more: "Rows") -> "Rows":
        time = np.concatenate([self.time, more.time])
        return Rows(time, np.hstack([self.values, more.values]), np.hstack([self.tags, more.tags]))


NUMBER, LABEL, BURST = range(3)


@dataclass(frozen=True, eq=False)
class Span:
    """Rows `first` to `stop` of a gap-free stretch, with a margin of their neighbours on either side."""

    rows: Rows
    first: int
    stop: int
    stamps: tuple[float, float]  # of the first and last row, before repair
    lap: int = 0  # how often the clock has jumped back before it
    repaired: bool = False

    @property
    def opens(self) -> bool:
        return self.first == 0

    @property
    def closes(self) -> bool:
        return self.stop == len(self.rows)


@dataclass(frozen=True)
class Pace:
    period: float  # the mean step outside gaps
    gap: float  # a longer step is a gap
    shared: float | None  # where packets of rows share a stamp, the largest step within a packet

    @classmethod
    def of(cls, time: Times) -> "Pace":
        steps = np.abs(np.diff(time))
        # A slow stream's rows that are a millisecond apart were stamped as their packet was unpacked.
        shared = 1.5e-3 if np.sum(steps, where=steps < 2) > 3e-3 * len(steps) else 0.0
        moves = np.flatnonzero(steps > shared)
        usual = middle(steps[moves])
        if len(moves) < 0.55 * len(steps):
            packet = (moves[-1] - moves[0]) / (len(moves) - 1) if len(moves) > 1 else len(steps)
            period = float((usual + np.sum(steps, where=steps <= shared) / (len(moves) + 1)) / packet)
            return cls(period, max(GAP_SECONDS, GAP_PERIODS * period, 1.5 * usual), shared)
        period = float(steps[steps <= max(GAP_SECONDS, GAP_PERIODS * usual)].mean())
        return cls(period, max(GAP_SECONDS, GAP_PERIODS * period), None)


def middle(values: Times) -> float:
    """The upper median, without the overhead of `np.median`."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def cut(batches: Iterable[Rows], pace: Pace, margin: int) -> Iterator[Span]:
    held: Rows | None = None
    first = 0
    for rows in batches:
        start = 0 if held is None else len(held)
        rows = rows if held is None else held + rows
        tail = rows[max(start - 1, 0) :]
        breaks = (np.abs(np.diff(tail.time)) > pace.gap + 1e-6) | (np.diff(tail.tags[BURST]) != 0)
        begin = 0
        for end in [*(np.flatnonzero(breaks) + max(start, 1)).tolist(), None]:
            held = rows[begin:end]
            while len(held) >= first + SPAN_ROWS + margin:
                yield _span(held[: first + SPAN_ROWS + margin], first, first + SPAN_ROWS)
                held, first = held[first + SPAN_ROWS - margin :], margin
            if end is not None:
                yield _span(held, first, len(held))
                begin, first = end, 0
    if held is not None:
        yield _span(held, first, len(held))


def _span(rows: Rows, first: int, stop: int) -> Span:
    if (rows.time[1:] < rows.time[:-1]).any():  # Rows that overtook each other on their way to the file.
        rows = rows[np.argsort(rows.time, kind="stable")]
    return Span(rows, first, stop, (float(rows.time[first]), float(rows.time[stop - 1])))


def repair(span: Span, pace: Pace) -> Span:
    """Give rows the times at which they were measured, where their stamps are coarse or late."""
    time = span.rows.time if pace.shared is None else _spread(span.rows.time, pace.shared, pace.period)
    steps = np.diff(time)
    # A clock that only drops samples has no short steps. Late delivery is followed by a burst of them.
    bursts = steps.min() < 0.9 * steps.max() and np.mean(steps < 0.75 * middle(steps)) > 0.004
    if bursts and not _moves_with(span.rows.values, steps):
        time = _earliest(time, reach(pace))
    if time is span.rows.time:
        return span
    stamps = span.stamps if pace.shared is None else (float(time[span.first]), float(time[span.stop - 1]))
    return replace(span, rows=replace(span.rows, time=time), stamps=stamps, repaired=True)


def reach(pace: Pace) -> int:
    """Rows over which a delay is made up: a power of two, twice as long as the longest that is no gap."""
    return 1 << min(max(math.ceil(math.log2(2 * GAP_SECONDS / pace.period)), 4), 11)


def _moves_with(values: NDArray[np.float32], steps: Times) -> bool:
    """Whether the signal changes more over long steps than over short ones, as it does if stamps are true."""
    change = np.abs(values[:3, 1:] - values[:3, :-1]).sum(axis=0)
    around = np.convolve(change, np.full(9, 1 / 9, np.float32))[4:-4] + np.float32(1e-12)
    length = np.minimum(steps / (steps.mean() + 1e-12), 3)
    length -= length.mean()
    # The slope of change on length is near 1 for true stamps, and near 0 for late ones.
    # No `@`: BLAS would wake its threads, which then spin and take the cores from the reading.
    return bool((length * (np.minimum(change / around, 3) - 0.4 * length)).sum() > 0)


def _spread(time: Times, shared: float, period: float) -> Times:
    """Space out the rows that share a stamp. The first and last group may be incomplete."""
    starts = np.flatnonzero(np.diff(time) > shared) + 1
    if not len(starts):
        return float(time[0]) + period * np.arange(len(time), dtype=np.float64)
    rows = np.concatenate([[0], starts, [len(time)]])
    ends = time[starts[0]] - starts[0] * period, time[starts[-1]] + (len(time) - starts[-1]) * period
    stamps = np.concatenate([ends[:1], time[starts], ends[1:]])
    return np.asarray(np.interp(np.arange(len(time)), rows, stamps))


def _earliest(time: Times, rows: int) -> Times:
    """A sample can only be stamped late, so it was measured no later than any after it implies.

    The periods between them are local, and a dropped packet, which is never made up, keeps its hole.
    """
    if len(time) > 2 * rows:
        knots = time[::rows]
        slopes = (knots[1:] - knots[:-1]) / rows
        # The median of five neighbours, reflected at the ends, passes over a delay or a hole.
        last = len(slopes) - 1
        near = np.abs(last - np.abs(last - np.abs(np.arange(len(knots))[:, None] + np.arange(-2, 3))))
        even = np.sort(slopes[np.minimum(near, last)], axis=1)[:, 2].repeat(rows)[: len(time)].cumsum()
    else:
        even = np.linspace(0, time[-1] - time[0], len(time))
    delay = time - time[0] - even
    for doubling in range(rows.bit_length() - 1):
        ahead = 1 << doubling
        delay[:-ahead] = np.minimum(delay[:-ahead], delay[ahead:])
    return np.asarray(np.maximum.accumulate(even + delay) + time[0])
