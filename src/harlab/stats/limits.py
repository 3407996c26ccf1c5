"""Limits of agreement and their intervals, for single and for repeated pairs."""

from collections.abc import Callable
from dataclasses import dataclass
from math import hypot, sqrt
from typing import Literal

import numpy as np
from scipy import special

from harlab.stats.distributions import Z95, t_quantile, tail_area, variance_factors, z_quantile
from harlab.stats.measurements import Measurements
from harlab.stats.repeats import within_variance
from harlab.stats.result import Interval
from harlab.stats.samples import variance

LimitInterval = Literal["exact", "ba1999", "ba1986"]
TrueValue = Literal["varying", "constant"]


@dataclass(frozen=True)
class Spread:
    """The SD of one difference, and the interval of the upper limit as distances from the bias.

    The lower limit's interval is its mirror image.
    """

    sd: float
    reach: Interval


@dataclass(frozen=True, kw_only=True)
class Components:
    """The analysis of variance behind repeated pairs. `var_between` is not clipped at 0.

    The `pooled_` values weight every pair equally, as Bland and Altman did in 2007. `var_within` is of the
    differences, or of the measured and the reference values when the true value is constant.
    """

    var_subject_means: float
    var_within: tuple[float, ...]
    var_between: float
    ms_between: float
    ms_within: float
    pooled_bias: float
    pooled_sd: float
    pooled_loa: Interval


def _exact(n: int, tail: float) -> Interval:
    low, high = special.nctdtrit(n - 1, Z95 * sqrt(n), [tail, 1 - tail]) / sqrt(n)
    return float(low), float(high)


def _symmetric(n: int, tail: float, variance_factor: float) -> Interval:
    margin = t_quantile(n - 1, tail) * sqrt(variance_factor)
    return Z95 - margin, Z95 + margin


# The upper limit's interval, in SDs from the bias.
LIMIT_INTERVALS: dict[str, Callable[[int, float], Interval]] = {
    "exact": _exact,
    "ba1999": lambda n, tail: _symmetric(n, tail, 1 / n + Z95**2 / (2 * (n - 1))),
    "ba1986": lambda n, tail: _symmetric(n, tail, 3 / n),
}


def single_spread(data: Measurements, method: LimitInterval, confidence: float) -> Spread:
    """For one pair per subject."""
    sd = sqrt(variance(data.differences, data.tolerance))
    low, high = LIMIT_INTERVALS[method](len(data.differences), tail_area(confidence))
    return Spread(sd, (sd * low, sd * high))


def components_of(data: Measurements, true_value: TrueValue) -> Components:
    """Split the variance of repeated differences into its parts between and within subjects."""
    counts, total, means = data.counts, len(data.subject), data.per_subject(data.differences)
    bias, of_means = float(data.differences.mean()), variance(means, data.tolerance)
    between = float(counts @ (means - bias) ** 2) / (len(counts) - 1) if of_means else 0.0
    within, *each_method = (
        within_variance(values, data.subject, data.tolerance)
        for values in (data.differences, data.measured, data.reference)
    )
    var_between = (between - within) * (len(counts) - 1) * total / float(total**2 - counts @ counts)
    sd = sqrt(max(var_between, 0) + within)
    return Components(
        var_subject_means=of_means,
        var_within=(within,) if true_value == "varying" else tuple(each_method),
        var_between=var_between,
        ms_between=between,
        ms_within=within,
        pooled_bias=bias,
        pooled_sd=sd,
        pooled_loa=(bias - Z95 * sd, bias + Z95 * sd),
    )


def repeated_spread(data: Measurements, components: Components, confidence: float) -> Spread:
    """With every subject weighted equally, and Zou's (2013) MOVER interval."""
    n, within_share = len(data.counts), 1 - float(np.mean(1 / data.counts))
    terms = [(components.var_subject_means, n - 1)]
    terms += [(within_share * within, len(data.subject) - n) for within in components.var_within]
    total = sum(term for term, _ in terms)
    down, up = np.linalg.norm(
        [term * (np.array(variance_factors(df, confidence)) - 1) for term, df in terms], axis=0
    )
    sd, of_bias = sqrt(total), z_quantile(tail_area(confidence)) * sqrt(components.var_subject_means / n)
    inward = hypot(of_bias, Z95 * (sd - sqrt(max(total - down, 0))))
    outward = hypot(of_bias, Z95 * (sqrt(total + up) - sd))
    return Spread(sd, (Z95 * sd - inward, Z95 * sd + outward))
