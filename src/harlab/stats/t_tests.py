"""Student's and Welch's t tests. The `_rows` functions test each row of a matrix, for many pairs at once."""

from dataclasses import dataclass, replace
from functools import partial
from math import exp, lgamma, nan, sqrt

from numpy.typing import ArrayLike

from harlab.stats.distributions import Alternative, check_test, noncentrality_interval, t_interval, t_p
from harlab.stats.outcome import Effect, TestResult
from harlab.stats.samples import Floats, check_finite, moments, noise, operands, present


@dataclass(frozen=True, kw_only=True, repr=False)
class TTest(TestResult):
    """`effect` is Cohen's d with a two-sided interval, and `hedges_g` is d less its small-sample bias."""

    symbol: str = "t"
    hedges_g: float = nan


@dataclass(frozen=True)
class _Kind:
    test: str
    estimand: str
    effect: str
    data: str


_ONE_SAMPLE = _Kind("one-sample t test", "mean", "d", "values")
_PAIRED = _Kind("paired t test", "mean difference", "dz", "differences")
_STUDENT = _Kind("Student t test", "mean difference", "d", "values within each group")
_WELCH = replace(_STUDENT, test="Welch t test")


def t_one_sample(
    x: ArrayLike, *, against: float = 0.0, alternative: Alternative = "two-sided", confidence: float = 0.95
) -> TTest:
    """Test whether the mean of `x` is `against`. The estimate and its interval are of the mean itself."""
    check_finite("against", against)
    values, missing = present(x)
    return replace(one_mean_rows(values[None], None, against, alternative, confidence)[0], missing=missing)


def t_paired(
    x: ArrayLike, y: ArrayLike, *, alternative: Alternative = "two-sided", confidence: float = 0.95
) -> TTest:
    """Test whether the mean of `x - y` is 0. The effect size dz uses the SD of the differences."""
    first, second, missing = operands(x, y)
    return replace(one_mean_rows(first, second, 0.0, alternative, confidence)[0], missing=missing)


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


def one_mean_rows(
    x: Floats, y: Floats | None, against: float, alternative: Alternative, confidence: float
) -> list[TTest]:
    """The paired test of each row of `x - y`, or with no `y` the one-sample test of each row of `x`."""
    check_test(alternative, confidence)
    n, kind = x.shape[1], _ONE_SAMPLE if y is None else _PAIRED
    return [
        _test(
            kind, n, mean, mean - against, (var, n - 1), (var / max(n, 1), n - 1), n, alternative, confidence
        )
        for mean, var in (moments(x) if y is None else moments(x - y, noise(x, y)))
    ]


def two_means_rows(
    x: Floats, y: Floats, pooled: bool, alternative: Alternative, confidence: float
) -> list[TTest]:
    """Student's test (`pooled`) or Welch's of each row of `x` against that of `y`."""
    check_test(alternative, confidence)
    m, n, results = max(x.shape[1], 1), max(y.shape[1], 1), []
    sizes, df, harmonic = (x.shape[1], y.shape[1]), m + n - 2, m * n / (m + n)
    for (mean_x, var_x), (mean_y, var_y) in zip(moments(x), moments(y), strict=True):
        var, shift = ((m - 1) * var_x + (n - 1) * var_y) / max(df, 1), mean_x - mean_y
        error: tuple[float, float] = (var / harmonic, df)
        if var > 0 and not pooled:
            share = var_x / m / (total := var_x / m + var_y / n)
            error = (total, 1 / (share**2 / (m - 1) + (1 - share) ** 2 / (n - 1)))
        kind = _STUDENT if pooled else _WELCH
        results.append(_test(kind, sizes, shift, shift, (var, df), error, harmonic, alternative, confidence))
    return results


def _of_two_means(
    x: ArrayLike, y: ArrayLike, alternative: Alternative, confidence: float, *, pooled: bool
) -> TTest:
    (first, missing_x), (second, missing_y) = present(x), present(y)
    (result,) = two_means_rows(first[None], second[None], pooled, alternative, confidence)
    return replace(result, missing=missing_x + missing_y)


def _test(
    kind: _Kind,
    n: int | tuple[int, int],
    estimate: float,
    shift: float,
    spread: tuple[float, float],
    error: tuple[float, float],
    effective_n: float,
    alternative: Alternative,
    confidence: float,
) -> TTest:
    """`spread` is the data's variance and `error` the estimate's, each with its degrees of freedom."""
    result = partial(
        TTest,
        test=kind.test,
        estimand=kind.estimand,
        n=n,
        estimate=estimate,
        alternative=alternative,
        confidence=confidence,
    )
    var, df = spread
    if not var > 0:
        reason = f"the {kind.data} are all equal" if var == 0 else "a sample has fewer than 2 observations"
        return result(effect=Effect(kind.effect), undefined=reason)
    d, t, root_n = shift / sqrt(var), shift / sqrt(error[0]), sqrt(effective_n)
    low, high = noncentrality_interval(d * root_n, df, confidence)
    return result(
        statistic=t,
        df=error[1],
        p=t_p(t, error[1], alternative),
        ci=t_interval(estimate, sqrt(error[0]), error[1], confidence, alternative),
        effect=Effect(kind.effect, d, (low / root_n, high / root_n)),
        hedges_g=d * exp(lgamma(df / 2) - lgamma((df - 1) / 2)) / sqrt(df / 2) if df > 1 else nan,
    )
