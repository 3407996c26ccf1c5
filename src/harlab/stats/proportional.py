"""Proportional bias: whether the difference between two methods grows with what they measure."""

from dataclasses import dataclass
from math import nan, sqrt

import numpy as np

from harlab.stats.distributions import t_interval, t_p
from harlab.stats.measurements import Measurements
from harlab.stats.result import NO_INTERVAL, Interval
from harlab.stats.samples import is_constant, mean


@dataclass(frozen=True)
class Slope:
    """The regression of the difference on the pair's mean."""

    slope: float = nan
    ci: Interval = NO_INTERVAL
    p: float = nan
    undefined: str | None = None


def proportional_bias(data: Measurements, confidence: float) -> Slope:
    """With repeats, each subject weighs the same and the error comes from leaving out whole subjects."""
    n = len(data.counts)
    if n < 3:
        return Slope(undefined="it needs at least 3 subjects")
    if is_constant(data.averages, data.tolerance) or is_constant(data.differences, data.tolerance):
        return Slope(undefined="the differences, or the pairs' means, are all equal")
    x, y = (values - mean(data.per_subject(values)) for values in (data.averages, data.differences))
    moments = np.array([data.per_subject(term) for term in (x, y, x * x, x * y)])
    slope = float(moments[3].sum() / moments[2].sum())
    if is_constant(residuals := y - slope * x, data.tolerance):
        return Slope(slope, undefined="the points lie exactly on a line")
    if data.repeated:
        mean_x, mean_y, xx, xy = (moments.sum(axis=1, keepdims=True) - moments) / (n - 1)
        if np.min(spread := xx - mean_x**2) <= 1e-12 * moments[2].mean():
            return Slope(slope, undefined="it rests on a single subject")
        error, df = sqrt((n - 1) * np.var((xy - mean_x * mean_y) / spread)), n - 1
    else:
        error, df = sqrt(residuals @ residuals / (n - 2) / (x @ x)), n - 2
    if error <= 1e-12 * abs(slope):
        return Slope(slope, undefined="every subject gives the same slope")
    return Slope(slope, t_interval(slope, error, df, confidence), t_p(slope / error, df))
