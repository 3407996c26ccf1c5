"""MAE, RMSE, Lin's concordance and ICC(A,1) of pairs, with intervals by formula or by resampling subjects."""

from dataclasses import dataclass, replace
from math import atanh, nan, sqrt, tanh

import numpy as np

from harlab.stats.distributions import t_interval, tail_area, z_quantile
from harlab.stats.measurements import Measurements
from harlab.stats.reliability import of_ratings
from harlab.stats.result import NO_INTERVAL, Interval
from harlab.stats.samples import Floats, is_constant, variance

# Fewer subjects have too few distinct resamples to place the ends of an interval.
FEWEST_RESAMPLED = 5
_DRAWS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Estimate:
    """A value and its interval."""

    value: float = nan
    ci: Interval = NO_INTERVAL
    undefined: str | None = None


@dataclass(frozen=True)
class Indices:
    """`ccc` is `pearson`, the precision, times `bias_correction`, the accuracy."""

    mae: Estimate
    rmse: Estimate
    ccc: Estimate
    icc: Estimate
    pearson: float = nan
    bias_correction: float = nan


def indices_of(data: Measurements, confidence: float, resamples: int, seed: int) -> Indices:
    """Every pair counts once in the values, which describe a single measurement."""
    if not len(data.subject):
        nothing = Estimate(undefined="there are no complete pairs")
        return Indices(nothing, nothing, nothing, nothing)
    sums, offset = _subject_sums(data), float(data.differences.mean())
    values = _from_sums(sums.sum(axis=0), offset)
    intervals = [NO_INTERVAL] * 4
    x, y = data.measured, data.reference
    varies = not (is_constant(x) or is_constant(y))
    pearson = float(np.corrcoef(x, y)[0, 1]) if varies else nan
    sd_x, sd_y = float(x.std()), float(y.std())
    accuracy = 2 * sd_x * sd_y / (sd_x**2 + sd_y**2 + offset**2) if varies else nan
    if not data.repeated:
        intervals[:2] = (_power_mean_interval(data, power, confidence) for power in (1, 2))
        if varies:
            intervals[2] = _lin_interval(pearson, accuracy, offset**2 / (sd_x * sd_y), len(x), confidence)
            intervals[3] = of_ratings(np.column_stack([x, y]), confidence).chosen.ci
    elif (n := len(sums)) >= FEWEST_RESAMPLED:
        drawn = _from_sums(_resampled(sums, resamples, seed), offset)
        # Percentiles of the two error sizes cover too seldom, so only their standard errors are resampled.
        errors = drawn[:2].std(axis=1) * sqrt(n / (n - 1))
        intervals[:2] = (_log_interval(values[at], errors[at], n, confidence) for at in (0, 1))
        intervals[2:] = (_percentiles(each, confidence) for each in drawn[2:])
    mae, rmse, ccc, icc = map(Estimate, values.tolist(), intervals)
    indices = Indices(mae, rmse, ccc, icc, pearson, accuracy)
    if varies and len(sums) > 1 and not is_constant(data.averages, data.tolerance):
        return indices
    reason = (
        "it needs at least 2 subjects" if len(sums) < 2 else "one method, or the pairs' mean, never varies"
    )
    return replace(indices, ccc=Estimate(undefined=reason), icc=Estimate(undefined=reason))


def _subject_sums(data: Measurements) -> Floats:
    """Seven sums per subject, from which all four indices follow: a resample is then one matrix product."""
    d, a = data.differences - data.differences.mean(), data.averages - data.averages.mean()
    terms = (np.ones(len(d)), np.abs(data.differences), data.differences**2, d, d**2, a, a**2)
    return np.column_stack([np.bincount(data.subject, term) for term in terms])


def _from_sums(sums: Floats, offset: float) -> Floats:
    """(..., 7) sums to (4, ...) indices. `offset` is what was taken from the differences to centre them."""
    n = sums[..., 0]
    _, absolute, square, d, dd, a, aa = sums.T / n
    var_d, var_a, bias = dd - d**2, aa - a**2, d + offset
    with np.errstate(divide="ignore", invalid="ignore"):
        ccc = (4 * var_a - var_d) / (4 * var_a + var_d + 2 * bias**2)
        subjects, raters, error = 2 * var_a * n / (n - 1), n * bias**2 / 2, var_d / 2 * n / (n - 1)
        icc = (subjects - error) / (subjects + error + 2 * (raters - error) / n)
    return np.array([absolute, np.sqrt(square), ccc, icc])


def _resampled(sums: Floats, resamples: int, seed: int) -> Floats:
    n, generator, totals = len(sums), np.random.default_rng(seed), []
    step = max(1, _DRAWS_AT_ONCE // n)
    for start in range(0, resamples, step):
        size = min(step, resamples - start)
        drawn = generator.integers(n, size=(size, n)) + n * np.arange(size)[:, None]
        totals.append(np.bincount(drawn.ravel(), minlength=size * n).reshape(size, n) @ sums)
    return np.concatenate(totals)


def _percentiles(drawn: Floats, confidence: float) -> Interval:
    defined, tail = drawn[np.isfinite(drawn)], tail_area(confidence)
    if len(defined) < len(drawn) * (1 - tail):  # the undefined resamples could fill a whole tail
        return NO_INTERVAL
    low, high = np.quantile(defined, [tail, 1 - tail])
    return float(low), float(high)


def _power_mean_interval(data: Measurements, power: int, confidence: float) -> Interval:
    sizes = np.abs(data.differences) ** power
    if (n := len(sizes)) < 3:
        return NO_INTERVAL
    low, high = _log_interval(float(sizes.mean()), sqrt(variance(sizes) / n), n, confidence)
    return low ** (1 / power), high ** (1 / power)


def _log_interval(value: float, error: float, n: int, confidence: float) -> Interval:
    """A t interval on the log scale, since sizes of errors are positive and skewed."""
    low, high = value * np.exp(t_interval(0, error / value if value else 0, n - 1, confidence))
    return float(low), float(high)


def _lin_interval(pearson: float, accuracy: float, shift: float, n: int, confidence: float) -> Interval:
    """Lin's interval on Fisher's z scale. `shift` is the squared bias over the product of the SDs."""
    ccc = pearson * accuracy
    if n < 3:
        return NO_INTERVAL
    if (rest := 1 - ccc**2) < 1e-14:
        return ccc, ccc
    terms = (1 - pearson**2) * rest + 2 * pearson * ccc * (1 - ccc) * shift - ccc**2 * shift**2 / 2
    margin = z_quantile(tail_area(confidence)) * accuracy * sqrt(max(terms, 0) / (n - 2)) / rest
    return tanh(atanh(ccc) - margin), tanh(atanh(ccc) + margin)
