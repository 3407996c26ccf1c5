"""Tests of normality and of equal spread."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from harlab.errors import OptionError
from harlab.stats.distributions import Alternative, check_test
from harlab.stats.groups import Groups, independent
from harlab.stats.outcome import Effect, TestResult
from harlab.stats.samples import Floats, check_choice, moments, noise, operands, variance
from harlab.stats.t_tests import t_student

_CENTRES: dict[str, Callable[[Floats], np.floating]] = {"median": np.median, "mean": np.mean}
_SHAPIRO_MOST = 5000


def shapiro(x: ArrayLike, y: ArrayLike | None = None) -> TestResult:
    """The Shapiro-Wilk test of whether `x`, or the paired `x - y`, is normal. The effect is the skewness."""
    first, second, missing = operands(x, y)
    values = first - second
    ((statistic, p, skewness),) = shapiro_rows(first, second)
    reason = "it needs at least 3 values" if values.size < 3 else "the values are all equal"
    return TestResult(
        test="Shapiro-Wilk test",
        symbol="W",
        n=values.size,
        missing=missing,
        statistic=statistic,
        p=p,
        effect=Effect("skewness", skewness),
        undefined=reason if np.isnan(p) else None,
        notes=(f"p is approximate above {_SHAPIRO_MOST} values.",) if values.size > _SHAPIRO_MOST else (),
    )


def shapiro_rows(x: Floats, y: Floats | float = 0.0) -> list[tuple[float, float, float]]:
    """W, p and skewness for each row of `x - y`. They are NaN where it is constant or has under 3 values."""
    results = np.full((len(x), 3), np.nan)
    means, variances = np.array(moments(x - y, noise(x, y))).T
    if x.shape[1] >= 3 and (varies := variances > 0).any():
        from scipy import stats  # slow to import, and needed for this test alone

        scores = (x - y - means[:, None])[varies]  # SciPy loses digits on data far from 0
        scores /= scores.std(axis=1, keepdims=True)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*N > 5000")
            statistic, p = stats.shapiro(scores, axis=1)
        results[varies] = np.column_stack([statistic, np.clip(p, 0, 1), np.mean(scores**3, axis=1)])
    return [(statistic, p, skewness) for statistic, p, skewness in results.tolist()]


def levene(
    groups: Groups,
    *,
    center: Literal["median", "mean"] = "median",
    alternative: Alternative = "two-sided",
    confidence: float = 0.95,
) -> TestResult:
    """Levene's test of equal spread, by default in Brown and Forsythe's robust form.

    Two groups also get a one-sided test, and the difference of their mean absolute deviations.
    """
    check_choice("center", center, _CENTRES)
    check_test(alternative, confidence)
    samples, missing = independent(groups)
    if alternative != "two-sided" and len(samples) > 2:
        raise OptionError(f"A one-sided Levene test needs exactly 2 groups, but got {len(samples)}.")
    sizes = np.array([len(sample) for sample in samples.values()])
    base = TestResult(
        test="Levene test",
        symbol="F",
        n=tuple(sizes.tolist()),
        missing=missing,
        alternative=alternative,
        confidence=confidence,
        effect=Effect("eta squared"),
    )
    if sizes.min() < 2:
        return replace(base, undefined="it needs at least 2 values in each group")
    deviations: list[Floats] = [np.abs(sample - _CENTRES[center](sample)) for sample in samples.values()]
    spreads = [variance(z, noise(sample)) for z, sample in zip(deviations, samples.values(), strict=True)]
    if not (within := float((sizes - 1) @ spreads)):
        return replace(base, undefined="the distances from the centre are all equal within each group")
    means = np.array([z.mean() for z in deviations])
    between = float(sizes @ (means - np.average(means, weights=sizes)) ** 2)
    df = (len(sizes) - 1, int(sizes.sum()) - len(sizes))
    f = between / df[0] / (within / df[1])
    tested = replace(base, statistic=f, df=df)
    if len(sizes) > 2:
        effect = Effect("eta squared", between / (between + within))
        return replace(tested, p=float(special.fdtrc(*df, f)), effect=effect)
    t = t_student(*deviations, alternative=alternative, confidence=confidence)
    estimand = "difference in mean absolute deviation"
    return replace(tested, p=t.p, estimand=estimand, estimate=t.estimate, ci=t.ci, effect=t.effect)
