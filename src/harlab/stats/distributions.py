"""p values and intervals. `scipy.special` imports several times faster than `scipy.stats`."""

import math
from typing import Literal, get_args

from scipy import special

from harlab.stats.result import Interval
from harlab.stats.samples import check_choice, check_confidence

Alternative = Literal["two-sided", "less", "greater"]

# The multiplier that the literature fixes for limits of agreement and the minimal detectable change.
Z95 = 1.96


def check_test(alternative: Alternative, confidence: float) -> None:
    """Refuse options that no test accepts."""
    check_choice("alternative", alternative, get_args(Alternative))
    check_confidence(confidence)


def tail_area(confidence: float, alternative: Alternative = "two-sided") -> float:
    """The probability beyond one end of an interval."""
    return (1 - confidence) / (2 if alternative == "two-sided" else 1)


def one_sided(low: float, high: float, alternative: Alternative) -> Interval:
    """The interval, open at the end that a one-sided test leaves open."""
    return (-math.inf if alternative == "less" else low, math.inf if alternative == "greater" else high)


def extremity(statistic: float, alternative: Alternative) -> float:
    """How far a centred statistic lies in the alternative's direction."""
    return {"two-sided": abs(statistic), "less": -statistic, "greater": statistic}[alternative]


def t_p(t: float, df: float, alternative: Alternative = "two-sided") -> float:
    """The p value of Student's t. With infinite `df` it is that of z."""
    tail = float(special.stdtr(df, -extremity(t, alternative)))
    return min(2 * tail, 1.0) if alternative == "two-sided" else tail


def t_quantile(df: float, tail: float) -> float:
    """The value that Student's t exceeds with probability `tail`."""
    return -float(special.stdtrit(df, tail))


def z_quantile(tail: float) -> float:
    """The value that a standard normal exceeds with probability `tail`."""
    return -float(special.ndtri(tail))


def t_interval(
    centre: float, error: float, df: float, confidence: float, alternative: Alternative = "two-sided"
) -> Interval:
    """The interval of an estimate with this standard error."""
    margin = error * t_quantile(df, tail_area(confidence, alternative))
    return one_sided(centre - margin, centre + margin, alternative)


def f_quantile(df1: float, df2: float, tail: float) -> float:
    """The value that F exceeds with probability `tail`."""
    return float(special.fdtri(df1, df2, 1 - tail))


def variance_factors(df: float, confidence: float) -> Interval:
    """A variance estimate times these is its chi-square interval."""
    tail = tail_area(confidence)
    return df / float(special.chdtri(df, tail)), df / float(special.chdtri(df, 1 - tail))


def noncentrality_interval(t: float, df: float, confidence: float) -> Interval:
    """The noncentralities that are compatible with an observed t, from which effect sizes get intervals."""
    if t * t > 1e5 * df:  # the SD's uncertainty is all that is left, and SciPy's search gives up
        low, high = sorted(t / math.sqrt(factor) for factor in variance_factors(df, confidence))
        return low, high
    tail = tail_area(confidence)
    step, roots = 1e-5 * math.sqrt(1 + t * t / (2 * df)), []
    for target in (1 - tail, tail):
        # SciPy's root has about five digits. A step of Newton's method doubles them.
        root = float(special.nctdtrinc(df, target, t))
        here, further = float(special.nctdtr(df, root, t)), float(special.nctdtr(df, root + step, t))
        roots.append(root - (here - target) * step / (further - here) if further != here else root)
    return roots[0], roots[1]
