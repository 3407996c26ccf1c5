"""The Wilcoxon signed-rank and Mann-Whitney U tests."""

from dataclasses import dataclass, replace
from math import inf, isnan, nan, sqrt
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from harlab.errors import OptionError
from harlab.stats import exact, shift
from harlab.stats.distributions import Alternative, check_test, extremity, t_p
from harlab.stats.outcome import Effect, TestResult
from harlab.stats.result import Interval
from harlab.stats.samples import (
    Floats,
    check_choice,
    check_finite,
    complete,
    midranks,
    noise,
    present,
    side_by_side,
)

PMethod = Literal["auto", "exact", "normal_cc", "normal"]

# Time grows with the cube of the count for signed ranks, and with its fourth power for rank sums.
_MOST_SIGNED_RANKS, _MOST_RANKS = 1000, 300
_NO_EFFECT = Effect("rank-biserial r")


@dataclass(frozen=True, kw_only=True, repr=False)
class RankTest(TestResult):
    """`estimate` is Hodges and Lehmann's, and `effect` is the rank-biserial correlation.

    `n_nonzero` is Wilcoxon's. `cles` is Mann-Whitney's: P(x > y) + P(x = y) / 2.
    """

    estimand: str = "Hodges-Lehmann estimate"
    effect: Effect = _NO_EFFECT
    p_method: PMethod = "auto"
    n_nonzero: int | None = None
    cles: float = nan


def wilcoxon(
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
    against: float = 0.0,
    alternative: Alternative = "two-sided",
    confidence: float = 0.95,
    p_method: PMethod = "auto",
    estimate: bool = True,
) -> RankTest:
    """Test whether `x`, or the paired `x - y`, is symmetric about `against`.

    The statistic is the sum of positive ranks, with zeros dropped. p is exact, ties included, up to 50
    non-zero differences; past that it is normal with tie and continuity corrections ("normal_cc").
    `estimate=False` skips the estimate and its interval, which take most of the time.
    """
    check_test(alternative, confidence)
    check_finite("against", against)
    if y is None:
        values, missing = present(x)
        tolerance = noise(values, against)
    else:
        pairs, missing = complete(side_by_side(x, y))
        values, tolerance = pairs[:, 0] - pairs[:, 1], noise(*pairs.T)
    ranks = signed_ranks(values - against, tolerance)
    values, ranks = np.where(ranks == 0, against, values), ranks[ranks != 0]
    method = _method(p_method, len(ranks), len(ranks), _MOST_SIGNED_RANKS)
    result = RankTest(
        test="Wilcoxon signed-rank test",
        symbol="V",
        n=len(values),
        missing=missing,
        n_nonzero=len(ranks),
        alternative=alternative,
        confidence=confidence,
        p_method=method,
    )
    if not len(ranks):
        return replace(result, undefined="every difference is zero" if len(values) else "there are no values")
    statistic, centre = float(ranks[ranks > 0].sum()), float(np.abs(ranks).sum()) / 2
    if method == "exact":
        distribution = exact.signed_rank_distribution(exact.doubled(np.abs(ranks)))
        p = exact.tail_probability(distribution, statistic, centre, alternative)
    else:
        p = _normal_p(statistic - centre, float(ranks @ ranks) / 4, alternative, method)
    result = replace(
        result, statistic=statistic, p=p, effect=Effect(result.effect.name, statistic / centre - 1)
    )
    return (
        _with_estimate(result, *shift.pseudomedian(values, confidence, alternative)) if estimate else result
    )


def mann_whitney(
    x: ArrayLike,
    y: ArrayLike,
    *,
    alternative: Alternative = "two-sided",
    confidence: float = 0.95,
    p_method: PMethod = "auto",
    estimate: bool = True,
) -> RankTest:
    """Test whether two independent samples come from one distribution, against a shift.

    The statistic is U of `x`. p is exact, ties included, up to 50 values in each sample; past that it is
    normal with tie and continuity corrections ("normal_cc").
    `estimate=False` skips the estimate and its interval, which take most of the time.
    """
    check_test(alternative, confidence)
    (first, missing_x), (second, missing_y) = present(x), present(y)
    m, n = len(first), len(second)
    method = _method(p_method, max(m, n), m + n, _MOST_RANKS)
    result = RankTest(
        test="Mann-Whitney U test",
        symbol="U",
        n=(m, n),
        missing=missing_x + missing_y,
        alternative=alternative,
        confidence=confidence,
        p_method=method,
    )
    if not m or not n:
        return replace(result, undefined="a group has no values")
    ranks = midranks(np.concatenate([first, second]))
    if not np.ptp(ranks):
        return replace(result, undefined="the values are all equal")
    u = float(ranks[:m].sum()) - m * (m + 1) / 2
    if method == "exact":
        distribution = exact.rank_sum_distribution(exact.doubled(ranks), m)
        p = exact.tail_probability(distribution, float(ranks[:m].sum()), m * (m + n + 1) / 2, alternative)
    else:
        p = _normal_p(u - m * n / 2, m * n / (m + n) * float(ranks.var(ddof=1)), alternative, method)
    effect = Effect(result.effect.name, 2 * u / (m * n) - 1)
    result = replace(result, statistic=u, p=p, cles=u / (m * n), effect=effect)
    if not estimate:
        return result
    return _with_estimate(result, *shift.median_shift(first, second, confidence, alternative))


def signed_ranks(differences: Floats, tolerance: Floats) -> Floats:
    """The rank of each difference's size, with its sign. Differences within rounding of zero get 0."""
    ranks, nonzero = np.zeros(differences.shape), np.abs(differences) > tolerance
    ranks[nonzero] = np.sign(differences[nonzero]) * midranks(
        np.abs(differences[nonzero]), tolerance[nonzero]
    )
    return ranks


def _method(asked: PMethod, largest: int, total: int, most: int) -> PMethod:
    check_choice("p_method", asked, get_args(PMethod))
    if asked == "exact" and total > most:
        raise OptionError(
            f'An exact p is limited to {most} values, but there are {total}. Use p_method="auto".'
        )
    if asked == "auto":
        return "exact" if largest <= shift.EXACT_MOST else "normal_cc"
    return asked


def _normal_p(shifted: float, variance: float, alternative: Alternative, method: PMethod) -> float:
    distance = extremity(shifted, alternative) - (0.5 if method == "normal_cc" else 0)
    tail = t_p(distance / sqrt(variance), inf, "greater")
    return min(1.0, 2 * tail) if alternative == "two-sided" else tail


def _with_estimate(result: RankTest, estimate: float, ci: Interval) -> RankTest:
    note = f"The sample is too small for a {result.confidence * 100:g}% interval, or for significance."
    return replace(result, estimate=estimate, ci=ci, notes=(note,) if isnan(ci[0]) else ())
