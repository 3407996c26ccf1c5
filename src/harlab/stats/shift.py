"""Hodges-Lehmann estimates, and the intervals that come from inverting a rank test."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from harlab.stats import exact
from harlab.stats.distributions import Alternative, one_sided, tail_area, z_quantile
from harlab.stats.result import NO_INTERVAL, Interval
from harlab.stats.samples import Floats

EXACT_MOST = 50
# Past this many sums, they are counted and never held: time is then n log n and memory n.
_MOST_HELD = 500_000


def pseudomedian(x: Floats, confidence: float, alternative: Alternative) -> tuple[float, Interval]:
    """The median of the means of every two values, each with itself included, and its interval."""
    depth = _signed_rank_depth(len(x), tail_area(confidence, alternative))
    return _estimate(x / 2, None, len(x) * (len(x) + 1) // 2, depth, alternative)


def median_shift(x: Floats, y: Floats, confidence: float, alternative: Alternative) -> tuple[float, Interval]:
    """The median of every x minus every y, and its interval."""
    depth = _rank_sum_depth(min(len(x), len(y)), max(len(x), len(y)), tail_area(confidence, alternative))
    return _estimate(x, -y, len(x) * len(y), depth, alternative)


@lru_cache
def _signed_rank_depth(n: int, tail: float) -> int:
    if n <= EXACT_MOST:
        return _exact_depth(exact.signed_rank_distribution(_untied(n))[::2], tail)
    return _normal_depth(n * (n + 1) // 2, n * (n + 1) * (2 * n + 1) / 24, tail)


@lru_cache
def _rank_sum_depth(m: int, n: int, tail: float) -> int:
    if n <= EXACT_MOST:
        return _exact_depth(exact.rank_sum_distribution(_untied(m + n), m)[m * (m + 1) :: 2], tail)
    return _normal_depth(m * n, m * n * (m + n + 1) / 12, tail)


def _untied(n: int) -> tuple[int, ...]:
    """With ties, the interval from untied ranks covers at least as often as it claims."""
    return tuple(range(2, 2 * n + 1, 2))


def _exact_depth(distribution: Floats, tail: float) -> int:
    return int(np.searchsorted(np.cumsum(distribution), tail * (1 - 1e-12)))


def _normal_depth(total: int, variance: float, tail: float) -> int:
    return math.floor(total / 2 + 0.5 - z_quantile(tail) * math.sqrt(variance))


def _estimate(
    a: Floats, b: Floats | None, total: int, depth: int, alternative: Alternative
) -> tuple[float, Interval]:
    """`depth` is the place of each bound among the sorted sums, from 1. Below 1 there is no interval."""
    skip = max(depth, 1) - 1
    below, above, low, high = _sums_at(a, b, [(total - 1) // 2, total // 2, skip, total - 1 - skip])
    return (below + above) / 2, one_sided(low, high, alternative) if depth >= 1 else NO_INTERVAL


def _sums_at(a: Floats, b: Floats | None, places: Sequence[int]) -> list[float]:
    """Order statistics of a[i] + b[j]. Without `b`, of a[i] + a[j] for i <= j."""
    if len(a) * len(a if b is None else b) <= _MOST_HELD:
        sums = np.add.outer(a, a)[np.tri(len(a), dtype=bool)] if b is None else np.add.outer(a, b).ravel()
        sums.sort()
        return [float(sums[place]) for place in places]
    first = np.arange(len(a)) if b is None else np.zeros(len(a), dtype=np.intp)
    return [_select(np.sort(a), np.sort(a if b is None else b), first, place) for place in places]


def _select(a: Floats, b: Floats, first: np.typing.NDArray[np.intp], place: int) -> float:
    """Bisect on the value until rounding stops it, then take the largest sum that is not above it."""
    resolution = 4 * np.spacing(np.abs(a).max() + np.abs(b).max())
    low, high = a[0] + b[0] - resolution, a[-1] + b[-1] + resolution
    while high - low > resolution:
        middle = (low + high) / 2
        reached = np.maximum(np.searchsorted(b, middle - a, side="right") - first, 0).sum()
        low, high = (low, middle) if reached > place else (middle, high)
    last = np.searchsorted(b, high - a, side="right") - 1
    return float((a + b[last])[last >= first].max())
