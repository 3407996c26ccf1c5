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
from harlab.stats.samples import (
    Floats,
    check_choice,
    complete,
    is_constant,
    noise,
    present,
    side_by_side,
    variance,
)
from harlab.stats.t_tests import t_student

_CENTRES: dict[str, Callable[[Floats], np.floating]] = {"median": np.median, "mean": np.mean}
_SHAPIRO_MOST = 5000


def shapiro(x: ArrayLike, y: ArrayLike | None = None) -> TestResult:
    """The Shapiro-Wilk test of whether `x`, or the paired `x - y`, is normal. The effect is the skewness."""
    if y is None:
        values, missing = present(x)
        tolerance = noise(values)
    else:
        pairs, missing = complete(side_by_side(x, y))
        values, tolerance = pairs[:, 0] - pairs[:, 1], noise(*pairs.T)
    base = TestResult(
        test="Shapiro-Wilk test", symbol="W", n=len(values), missing=missing, effect=Effect("skewness")
    )
    if len(values) < 3:
        return replace(base, undefined="it needs at least 3 values")
    if is_constant(values, tolerance):
        return replace(base, undefined="the values are all equal")
    from scipy import stats  # slow to import, and needed for this test alone

    scores = (values - values.mean()) / values.std()  # SciPy loses digits on data far from 0
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*N > 5000")
        statistic, p = stats.shapiro(scores)
    return replace(
        base,
        statistic=float(statistic),
        p=float(np.clip(p, 0, 1)),
        effect=Effect("skewness", float(np.mean(scores**3))),
        notes=(f"p is approximate above {_SHAPIRO_MOST} values.",) if len(values) > _SHAPIRO_MOST else (),
    )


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
