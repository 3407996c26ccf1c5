"""`bland_altman`: how far a measurement lies from its reference."""

from dataclasses import dataclass, field, replace
from math import isnan, nan, sqrt
from typing import get_args

import numpy as np
import pandas as pd

from harlab.stats import limits, wording
from harlab.stats.distributions import Z95, t_interval, t_p
from harlab.stats.limits import Components, LimitInterval, TrueValue
from harlab.stats.measurements import Measurements
from harlab.stats.proportional import Slope, proportional_bias
from harlab.stats.result import NO_INTERVAL, Interval, Result
from harlab.stats.samples import Floats, check_choice, check_confidence, mean, variance


@dataclass(frozen=True)
class Point:
    """A pair outside the limits. `row` is its label in the table's index."""

    row: int | str
    subject: str | None
    average: float
    difference: float


@dataclass(frozen=True, kw_only=True, repr=False)
class BlandAltman(Result):
    """Measured minus reference, for `n` pairs. 95% of single differences are expected within `loa`.

    `loa` is no confidence interval: `bias_ci` is that of the bias, and `loa_ci` holds one for each limit.
    """

    measured: str
    reference: str
    n: int
    n_subjects: int
    missing: int
    repeated: bool
    confidence: float
    bias: float
    bias_ci: Interval = NO_INTERVAL
    bias_p: float = nan
    sd: float = nan
    loa: Interval = NO_INTERVAL
    loa_ci: tuple[Interval, Interval] = (NO_INTERVAL, NO_INTERVAL)
    proportional: Slope
    outside: tuple[Point, ...] = ()
    components: Components | None = None
    averages: Floats = field(compare=False)
    differences: Floats = field(compare=False)

    def quantities(self) -> dict[str, tuple[float, Interval, float]]:
        """Each quantity's estimate, interval and p."""
        return {
            "bias": (self.bias, self.bias_ci, self.bias_p),
            "lower limit": (self.loa[0], self.loa_ci[0], nan),
            "upper limit": (self.loa[1], self.loa_ci[1], nan),
            "proportional bias": (self.proportional.slope, self.proportional.ci, self.proportional.p),
        }

    def to_frame(self) -> pd.DataFrame:
        rows = [(name, value, *ci, p) for name, (value, ci, p) in self.quantities().items()]
        return pd.DataFrame(rows, columns=["quantity", "estimate", "ci_low", "ci_high", "p"])

    def summary(self) -> str:
        sample = wording.count(self.n, "pair")
        if self.repeated:
            sample += f" from {wording.count(self.n_subjects, 'subject')}, weighted by subject"
        sample += wording.left_out(self.missing, "incomplete row")
        if self.undefined:
            return f"The agreement of {self.measured} is undefined: {self.undefined} ({sample})."
        return f"{'; '.join(self._clauses())} ({sample})."

    def _clauses(self) -> list[str]:
        low, high = (wording.number(limit, Z95 * self.sd) for limit in self.loa)
        bias = wording.estimate(self.bias, self.bias_ci, self.confidence)
        slope = "proportional bias could not be tested"
        if not isnan(self.proportional.p):
            slope = f"proportional bias had slope {wording.number(self.proportional.slope)}, "
            slope += wording.p_value(self.proportional.p)
        return [
            f"The bias of {self.measured} against {self.reference} was {bias}, with 95% limits of "
            f"agreement of {low} to {high} and {wording.count(len(self.outside), 'pair')} outside them",
            slope,
        ]


def bland_altman(
    frame: pd.DataFrame,
    *,
    measured: str,
    reference: str,
    subject: str | None = None,
    true_value: TrueValue = "varying",
    limit_interval: LimitInterval = "exact",
    confidence: float = 0.95,
) -> BlandAltman:
    """Bias and limits of agreement. When subjects have repeated pairs, each subject weighs the same.

    true_value: with repeats, whether the quantity itself changes from one pair to the next.
    limit_interval: without repeats, the limits' intervals: "exact" (noncentral t), or Bland and Altman's
        approximations of 1999 and 1986.
    """
    data = Measurements.of(frame, measured, reference, subject)
    return analyse(data, frame.index, (measured, reference), true_value, limit_interval, confidence)


def analyse(
    data: Measurements,
    index: "pd.Index[int]",
    names: tuple[str, str],
    true_value: TrueValue,
    limit_interval: LimitInterval,
    confidence: float,
) -> BlandAltman:
    """`bland_altman` on pairs that were already read."""
    check_choice("true_value", true_value, get_args(TrueValue))
    check_choice("limit_interval", limit_interval, limits.LIMIT_INTERVALS)
    check_confidence(confidence)
    means = data.per_subject(data.differences)
    n, bias = len(means), mean(means)
    result = BlandAltman(
        measured=names[0],
        reference=names[1],
        n=len(data.subject),
        n_subjects=n,
        missing=data.missing,
        repeated=data.repeated,
        confidence=confidence,
        bias=bias,
        proportional=proportional_bias(data, confidence),
        averages=data.averages,
        differences=data.differences,
    )
    if n < 2:
        return replace(result, undefined="it needs complete pairs from at least 2 subjects")
    components = limits.components_of(data, true_value) if data.repeated else None
    if components:
        spread = limits.repeated_spread(data, components, confidence)
    else:
        spread = limits.single_spread(data, limit_interval, confidence)
    error, (near, far) = sqrt(variance(means, data.tolerance) / n), spread.reach
    beyond = np.flatnonzero(np.abs(data.differences - bias) > Z95 * spread.sd + 2 * data.tolerance.max())
    subjects = [data.subject_names[code] if data.subject_names else None for code in data.subject[beyond]]
    points = (
        index[data.rows[beyond]],
        subjects,
        data.averages[beyond].tolist(),
        data.differences[beyond].tolist(),
    )
    notes = [] if error else ["Every subject has the same difference, so the bias test is undefined."]
    if not data.subject_names:
        notes.append("No subject column was named, so each row was taken to be a different subject.")
    return replace(
        result,
        bias_ci=t_interval(bias, error, n - 1, confidence),
        bias_p=t_p(bias / error, n - 1) if error else nan,
        sd=spread.sd,
        loa=(bias - Z95 * spread.sd, bias + Z95 * spread.sd),
        loa_ci=((bias - far, bias - near), (bias + near, bias + far)),
        outside=tuple(map(Point, *points)),
        components=components,
        notes=tuple(notes),
    )
