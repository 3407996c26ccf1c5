"""The Wilcoxon signed-rank and Mann-Whitney U tests. The `_rows` functions test many pairs at once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import inf, isnan, nan, sqrt
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from harlab.errors import OptionError
from harlab.stats import exact, shift
from harlab.stats.distributions import Alternative, check_test, extremity, t_p
from harlab.stats.outcome import Effect, TestResult
from harlab.stats.result import NO_INTERVAL, Interval
from harlab.stats.samples import Floats, check_choice, check_finite, midranks, noise, operands, present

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


@dataclass(frozen=True)
class Options:
    """`estimate=False` skips the estimate and its interval, which take most of the time."""

    alternative: Alternative
    confidence: float
    p_method: PMethod = "auto"
    estimate: bool = True

    def __post_init__(self) -> None:
        check_test(self.alternative, self.confidence)
        check_choice("p_method", self.p_method, get_args(PMethod))

    def result(
        self, test: str, symbol: str, n: int | tuple[int, int], method: PMethod, n_nonzero: int | None = None
    ) -> Callable[..., RankTest]:
        """Makes results, given the fields that depend on the data."""
        return partial(
            RankTest,
            test=test,
            symbol=symbol,
            n=n,
            n_nonzero=n_nonzero,
            p_method=method,
            alternative=self.alternative,
            confidence=self.confidence,
        )


def wilcoxon(
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
    against: float = 0.0,
    alternative: Alternative = "two-sided",
    confidence: float = 0.95,
    p_method: PMethod = "auto",
) -> RankTest:
    """Test whether `x`, or the paired `x - y`, is symmetric about `against`.

    The statistic is the sum of positive ranks, with zeros dropped. p is exact, ties included, up to 50
    non-zero differences; past that it is normal with tie and continuity corrections ("normal_cc").
    """
    check_finite("against", against)
    first, second, missing = operands(x, y)
    return replace(
        wilcoxon_rows(first, second, against, Options(alternative, confidence, p_method))[0], missing=missing
    )


def mann_whitney(
    x: ArrayLike,
    y: ArrayLike,
    *,
    alternative: Alternative = "two-sided",
    confidence: float = 0.95,
    p_method: PMethod = "auto",
) -> RankTest:
    """Test whether two independent samples come from one distribution, against a shift.

    The statistic is U of `x`. p is exact, ties included, up to 50 values in each sample; past that it is
    normal with tie and continuity corrections ("normal_cc").
    """
    (first, missing_x), (second, missing_y) = present(x), present(y)
    (result,) = mann_whitney_rows(first[None], second[None], Options(alternative, confidence, p_method))
    return replace(result, missing=missing_x + missing_y)


def wilcoxon_rows(x: Floats, y: Floats, against: float, options: Options) -> list[RankTest]:
    """The test of each row of `x - y`."""
    ranks = signed_ranks(x - y - against, np.maximum(noise(x, y), noise(np.array(against))))
    values, results = np.where(ranks == 0, against, x - y), []
    sums = (np.count_nonzero(ranks, axis=1), np.maximum(ranks, 0).sum(axis=1), np.sum(ranks**2, axis=1))
    for row, sizes, n, v, squares in zip(
        values, np.abs(ranks), *(each.tolist() for each in sums), strict=True
    ):
        method, centre = _method(options.p_method, n, n, _MOST_SIGNED_RANKS), n * (n + 1) / 4
        result = options.result("Wilcoxon signed-rank test", "V", len(row), method, n_nonzero=n)
        if not n:
            results.append(
                result(undefined="every difference is zero" if len(row) else "there are no values")
            )
            continue
        if method == "exact":
            distribution = exact.signed_rank_distribution(exact.doubled(sizes)[-n:])
            p = exact.tail_probability(distribution, int(2 * v), int(2 * centre), options.alternative)
        else:
            p = _normal_p(v - centre, squares / 4, options.alternative, method)
        shifted = (
            shift.pseudomedian(row, options.confidence, options.alternative) if options.estimate else None
        )
        results.append(_finished(result, v, p, v / centre - 1, shifted))
    return results


def mann_whitney_rows(x: Floats, y: Floats, options: Options) -> list[RankTest]:
    """The test of each row of `x` against that of `y`."""
    m, n, results = x.shape[1], y.shape[1], []
    method = _method(options.p_method, max(m, n), m + n, _MOST_RANKS)
    result = options.result("Mann-Whitney U test", "U", (m, n), method)
    if not m or not n:
        return [result(undefined="a group has no values")] * len(x)
    ranks = midranks(np.hstack([x, y]))
    sums, spreads = ranks[:, :m].sum(axis=1).tolist(), ranks.var(axis=1, ddof=1).tolist()
    for first, second, row, total, spread in zip(x, y, ranks, sums, spreads, strict=True):
        if not spread:
            results.append(result(undefined="the values are all equal"))
            continue
        u, sides = total - m * (m + 1) / 2, options.alternative
        if method == "exact":
            distribution = exact.rank_sum_distribution(exact.doubled(row), m)
            p = exact.tail_probability(distribution, int(2 * total), m * (m + n + 1), sides)
        else:
            p = _normal_p(u - m * n / 2, m * n / (m + n) * spread, sides, method)
        shifted = shift.median_shift(first, second, options.confidence, sides) if options.estimate else None
        results.append(_finished(partial(result, cles=u / (m * n)), u, p, 2 * u / (m * n) - 1, shifted))
    return results


def signed_ranks(differences: Floats, tolerance: Floats) -> Floats:
    """Along the last axis, the rank of each size with its sign. What is within rounding of zero gets 0."""
    zero = np.abs(differences) <= tolerance
    sizes = np.where(
        zero, -np.finfo(float).max / 2, np.abs(differences)
    )  # far below, so never tied with the rest
    ranks = midranks(sizes, tolerance) - zero.sum(axis=-1, keepdims=True)
    return np.where(zero, 0.0, np.sign(differences) * ranks)


def _method(asked: PMethod, largest: int, total: int, most: int) -> PMethod:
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


def _finished(
    result: Callable[..., RankTest],
    statistic: float,
    p: float,
    r: float,
    shifted: tuple[float, Interval] | None,
) -> RankTest:
    estimate, ci = shifted or (nan, NO_INTERVAL)
    notes = (
        ("The sample is too small for an interval, or for significance.",) if shifted and isnan(ci[0]) else ()
    )
    return result(
        statistic=statistic, p=p, effect=Effect(_NO_EFFECT.name, r), estimate=estimate, ci=ci, notes=notes
    )
