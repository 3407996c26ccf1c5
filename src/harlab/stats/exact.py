"""Exact null distributions of rank statistics, conditional on ties.

Mid-ranks are multiples of a half, so they are doubled here to index arrays. Tails are summed directly:
one minus the rest would round a far tail to 0.
"""

import math
from collections import defaultdict
from functools import lru_cache
from itertools import accumulate, permutations

import numpy as np

from harlab.stats.distributions import Alternative
from harlab.stats.samples import Floats

# The largest designs whose arrangements are counted within a fraction of a second, by number of groups.
_FRIEDMAN_MOST_SUBJECTS = {2: 100, 3: 20, 4: 8, 5: 4, 6: 2}
_KRUSKAL_MOST_VALUES = {2: 30, 3: 15, 4: 12, 5: 10, 6: 9}


def doubled(ranks: Floats) -> tuple[int, ...]:
    """Twice the ranks, in rising order."""
    return tuple(sorted((2 * ranks).astype(int).tolist()))


@lru_cache(maxsize=32)
def signed_rank_distribution(ranks: tuple[int, ...]) -> Floats:
    """The probability of each sum, when each rank is counted on the toss of a coin."""
    counts = np.zeros(sum(ranks) + 1)
    counts[0] = 1
    for rank, reach in zip(ranks, accumulate(ranks), strict=True):
        counts[rank : reach + 1] += counts[: reach + 1 - rank].copy()
    return counts / 2.0 ** len(ranks)


@lru_cache(maxsize=32)
def rank_sum_distribution(ranks: tuple[int, ...], size: int) -> Floats:
    """The probability of each sum of `size` ranks drawn without replacement."""
    counts = np.zeros((size + 1, sum(ranks[-size:]) + 1))  # by how many were drawn, and their sum
    counts[0, 0] = 1
    for seen, rank in enumerate(ranks):
        # Only rows that can still reach `size`, and sums that they can hold, matter.
        low, high = max(0, size - (len(ranks) - seen)), min(seen, size - 1)
        width = sum(ranks[seen - high : seen]) + 1
        counts[low + 1 : high + 2, rank : rank + width] += counts[low : high + 1, :width].copy()
    probabilities: Floats = counts[size] / counts[size].sum()
    return probabilities


def tail_probability(distribution: Floats, observed: int, centre: int, alternative: Alternative) -> float:
    """The probability of a doubled rank sum at least as far from `centre` as the observed one."""
    low = high = observed
    if alternative == "two-sided":
        low, high = sorted((observed, 2 * centre - observed))
    below = distribution[: max(low + 1, 0)].sum() if alternative != "greater" else 0
    above = distribution[high:].sum() if alternative != "less" else 0
    return min(1.0, float(below + above))


def friedman_p(ranks: Floats) -> float:
    """Friedman's exact p for (subjects, conditions) ranks, or NaN if there are too many arrangements."""
    if len(ranks) > _FRIEDMAN_MOST_SUBJECTS.get(ranks.shape[1], 0):
        return math.nan
    states = {(0,) * ranks.shape[1]: 1}  # sorted rank sums, and the ways to reach them
    for row in ranks:
        orders = set(permutations(doubled(row)))
        following: dict[tuple[int, ...], int] = defaultdict(int)
        for sums, ways in states.items():
            for order in orders:
                following[tuple(sorted(map(int.__add__, sums, order)))] += ways
        states = following
    observed = sum(total**2 for total in doubled(ranks.sum(axis=0)))
    extreme = sum(ways for sums, ways in states.items() if sum(total**2 for total in sums) >= observed)
    return extreme / sum(states.values())


def kruskal_p(ranks: list[Floats]) -> float:
    """The exact Kruskal-Wallis p for each group's ranks, or NaN if there are too many arrangements."""
    if sum(map(len, ranks)) > _KRUSKAL_MOST_VALUES.get(len(ranks), 0):
        return math.nan
    # A state holds (size, places left, rank sum) for each group. Sorting merges groups of equal size.
    states = {tuple(sorted((len(group), len(group), 0) for group in ranks)): 1}
    for rank in doubled(np.concatenate(ranks)):
        following: dict[tuple[tuple[int, int, int], ...], int] = defaultdict(int)
        for state, ways in states.items():
            for index, (size, left, total) in enumerate(state):
                if left:
                    moved = (*state[:index], (size, left - 1, total + rank), *state[index + 1 :])
                    following[tuple(sorted(moved))] += ways
        states = following
    observed = sum((2 * group.sum()) ** 2 / len(group) for group in ranks) * (1 - 1e-12)
    extreme = sum(
        ways for state, ways in states.items() if sum(total**2 / size for size, _, total in state) >= observed
    )
    return extreme / sum(states.values())
