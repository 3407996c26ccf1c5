"""Student's and Welch's t tests."""

from dataclasses import dataclass, replace
from math import exp, lgamma, nan, sqrt

from numpy.typing import ArrayLike

from harlab.stats.distributions import Alternative, check_test, noncentrality_interval, t_interval, t_p
from harlab.stats.outcome import Effect, TestResult
from harlab.stats.samples import Floats, check_finite, complete, mean, noise, present, side_by_side, variance


@dataclass(frozen=True, kw_only=True, repr=False)
class TTest(TestResult):
    """`effect` is Cohen's d with a two-sided interval, and `hedges_g` is d less its small-sample bias."""

    symbol: str = "t"
    estimand: str = "mean difference"
    hedges_g: float = nan


def t_one_sample(
    x: ArrayLike, *, against: float = 0.0, alternative: Alternative = "two-sided", confidence: float = 0.95
) -> TTest:
    """Test whether the mean of `x` is `against`. The estimate and its interval are of the mean itself."""
    check_finite("against", against)
    values, missing = present(x)
    base = TTest(
        test="one-sample t test",
        n=len(values),
        missing=missing,
        estimand="mean",
        alternative=alternative,
        confidence=confidence,
        effect=Effect("d"),
    )
    return _of_one_mean(base, values, noise(values), against)


def t_paired(
    x: ArrayLike, y: ArrayLike, *, alternative: Alternative = "two-sided", confidence: float = 0.95
) -> TTest:
    """Test whether the mean of `x - y` is 0. The effect size dz uses the SD of the differences."""
    pairs, missing = complete(side_by_side(x, y))
    base = TTest(
        test="paired t test",
        n=len(pairs),
        missing=missing,
        alternative=alternative,
        confidence=confidence,
        effect=Effect("dz"),
    )
    return _of_one_mean(base, pairs[:, 0] - pairs[:, 1], noise(*pairs.T), 0.0)


def t_student(
    x: ArrayLike, y: ArrayLike, *, alternative: Alternative = "two-sided", confidence: float = 0.95
) -> TTest:
    """Test whether two independent samples of equal spread have the same mean. Prefer `t_welch`."""
    return _of_two_means(x, y, alternative, confidence, pooled=True)


def t_welch(
    x: ArrayLike, y: ArrayLike, *, alternative: Alternative = "two-sided", confidence: float = 0.95
) -> TTest:
    """Test whether two independent samples have the same mean. The effect size d uses the pooled SD."""
    return _of_two_means(x, y, alternative, confidence, pooled=False)


def _of_one_mean(base: TTest, values: Floats, tolerance: Floats, null: float) -> TTest:
    check_test(base.alternative, base.confidence)
    n, base = len(values), replace(base, estimate=mean(values))
    if n < 2:
        return replace(base, undefined="it needs at least 2 observations")
    if not (sd := sqrt(variance(values, tolerance))):
        return replace(
            base, undefined=f"the {'values' if base.estimand == 'mean' else 'differences'} are all equal"
        )
    tested = _tested(base, base.estimate - null, sd / sqrt(n), n - 1)
    return _with_effect(tested, (base.estimate - null) / sd, sqrt(n), n - 1)


def _of_two_means(
    x: ArrayLike, y: ArrayLike, alternative: Alternative, confidence: float, *, pooled: bool
) -> TTest:
    check_test(alternative, confidence)
    (first, missing_x), (second, missing_y) = present(x), present(y)
    m, n = len(first), len(second)
    base = TTest(
        test="Student t test" if pooled else "Welch t test",
        n=(m, n),
        missing=missing_x + missing_y,
        estimate=mean(first) - mean(second),
        alternative=alternative,
        confidence=confidence,
        effect=Effect("d"),
    )
    if min(m, n) < 2:
        return replace(base, undefined="it needs at least 2 values in each group")
    var_x, var_y, df = variance(first), variance(second), m + n - 2
    if not (sd := sqrt(((m - 1) * var_x + (n - 1) * var_y) / df)):
        return replace(base, undefined="the values within each group are all equal")
    root_n = sqrt(m * n / (m + n))
    if pooled:
        tested = _tested(base, base.estimate, sd / root_n, df)
    else:
        total = var_x / m + var_y / n
        share = var_x / m / total
        tested = _tested(
            base, base.estimate, sqrt(total), 1 / (share**2 / (m - 1) + (1 - share) ** 2 / (n - 1))
        )
    return _with_effect(tested, base.estimate / sd, root_n, df)


def _tested(base: TTest, shift: float, error: float, df: float) -> TTest:
    ci = t_interval(base.estimate, error, df, base.confidence, base.alternative)
    return replace(base, statistic=shift / error, df=df, p=t_p(shift / error, df, base.alternative), ci=ci)


def _with_effect(test: TTest, d: float, root_n: float, df: int) -> TTest:
    low, high = noncentrality_interval(d * root_n, df, test.confidence)
    correction = exp(lgamma(df / 2) - lgamma((df - 1) / 2)) / sqrt(df / 2) if df > 1 else nan
    return replace(
        test, effect=Effect(test.effect.name, d, (low / root_n, high / root_n)), hedges_g=d * correction
    )
