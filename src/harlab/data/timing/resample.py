"""Bring spans to an even grid, on which sample k is at `origin + k / rate`."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from harlab.data.timing.clock import Span

NEAR = 1e-3  # of a period: times this close are the same
_LOBES = 10  # of the low-pass filter, on each side
_BATCH = 1 << 13  # samples interpolated at a time, to stay in the cache

Values = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Piece:
    """Consecutive samples on the grid."""

    start: int
    values: Values  # (channels, samples)
    opens: bool  # whether a gap or the recording's start comes before it
    lap: int
    spans: tuple[tuple[Span, float], ...]  # those that it was made from, each with the origin on its clock

    @property
    def stop(self) -> int:
        return self.start + len(self.values[0])

    def between(self, start: int, stop: int) -> "Piece":
        values = self.values[:, start - self.start : stop - self.start]
        return replace(self, start=start, values=values, opens=self.opens and start == self.start)


def resample(spans: Iterable[Span], origin: float, rate: float) -> Iterator[Piece]:
    start, opens = 0, True
    for span in spans:
        grid = (span.rows.time - origin) * rate
        if span.opens:
            start, opens = math.ceil(grid[0] - NEAR), True
        stop = math.floor(grid[-1] + NEAR) + 1 if span.closes else math.ceil(grid[span.stop] - NEAR)
        if stop > start:
            yield Piece(
                start,
                _on_grid(span.rows.values, grid - start, stop - start),
                opens,
                span.lap,
                ((span, origin),),
            )
            start, opens = stop, False


def _on_grid(values: Values, grid: NDArray[np.float64], count: int) -> Values:
    """The values at 0, 1, ... `count - 1`, given those at the positions `grid`."""
    rows = np.arange(len(grid), dtype=np.float64)
    # Within a tenth of the same rate, too little lies above the new Nyquist frequency to be worth a filter.
    density = (len(grid) - 1) / max(grid[-1] - grid[0], 1)
    factor = 1 if density < 1.1 else max(2, math.ceil(density - 0.05))
    reach = 0 if factor == 1 else _LOBES
    fine = np.arange(-reach * factor, (count + reach) * factor) / factor
    at = np.interp(fine, grid, rows)
    nearest = np.rint(at)
    if np.abs(at - nearest).max() > NEAR:
        values = np.hstack(
            [_cubic(values, at[first : first + _BATCH]) for first in range(0, len(at), _BATCH)]
        )
    elif (np.diff(nearest) == 1).all():
        values = values[:, int(nearest[0]) : int(nearest[-1]) + 1]
    else:
        values = values.take(nearest.astype(np.intp), axis=1)
    return values if factor == 1 else _decimate(values, factor, count)


def _cubic(values: Values, at: NDArray[np.float64]) -> Values:
    """Catmull-Rom interpolation. At a tenth of the rate it loses 0.4% of a wave; a straight line, 5%."""
    row = at.astype(np.intp)
    part = (at - row).astype(np.float32)
    rest = 1 - part
    half = -0.5 * part * rest
    here = values.take(row, axis=1)
    result = here.copy()
    for offset, weight in ((-1, half * rest), (1, part + half * (1 - 3 * part)), (2, half * part)):
        # Differences from the nearest sample, so that a constant stays exactly constant.
        other = values.take(row + offset, axis=1, mode="clip")
        other -= here
        other *= weight
        result += other
    return result


def _decimate(values: Values, factor: int, count: int) -> Values:
    """Low-pass at the new Nyquist frequency, and keep one sample in `factor`."""
    base = values[:, :1]
    products = _filter(factor) @ (values - base).reshape(len(values), -1, factor).transpose(0, 2, 1)
    result = np.repeat(base, count, axis=1)
    for lobe in range(2 * _LOBES + 1):
        result += products[:, lobe, lobe : lobe + count]
    return result


@lru_cache
def _filter(factor: int) -> Values:
    """A Kaiser-windowed sinc, in rows of `factor` taps."""
    taps = np.arange(-_LOBES * factor, _LOBES * factor + 1)
    weights = np.sinc(taps / factor) * np.kaiser(len(taps), 5.0)
    return np.pad(weights / weights.sum(), (0, factor - 1)).reshape(-1, factor).astype(np.float32)
