"""Variation within subjects: the repeatability of one method."""

from dataclasses import dataclass, replace
from math import nan, sqrt

import numpy as np
import pandas as pd

from harlab.stats import wording
from harlab.stats.columns import check_distinct, labels_of, values_of
from harlab.stats.distributions import Z95, variance_factors
from harlab.stats.result import NO_INTERVAL, Interval, Result
from harlab.stats.samples import Codes, Floats, check_confidence, is_constant, means_by, noise


@dataclass(frozen=True, kw_only=True, repr=False)
class Repeatability(Result):
    """`sem` is the SD within subjects. Two values of one subject differ by under `mdc95` 95% of the time."""

    n: int
    n_subjects: int
    missing: int
    df: int
    sem: float = nan
    ci: Interval = NO_INTERVAL
    mdc95: float = nan
    confidence: float

    def to_frame(self) -> pd.DataFrame:
        row = (self.n, self.n_subjects, self.missing, self.sem, *self.ci, self.mdc95)
        return pd.DataFrame(
            [row], columns=["n", "n_subjects", "missing", "sem", "ci_low", "ci_high", "mdc95"]
        )

    def summary(self) -> str:
        sample = f"{wording.count(self.n, 'value')} from {wording.count(self.n_subjects, 'subject')}"
        sample += wording.left_out(self.missing, "incomplete row")
        if self.undefined:
            return f"Repeatability is undefined: {self.undefined} ({sample})."
        return (
            f"The standard error of measurement was {wording.estimate(self.sem, self.ci, self.confidence)} "
            f"and the minimal detectable change (MDC95) {wording.number(self.mdc95)} ({sample})."
        )


def repeatability(
    frame: pd.DataFrame, *, value: str, subject: str, confidence: float = 0.95
) -> Repeatability:
    """SEM and MDC from any number of repeats of one method on each subject."""
    check_confidence(confidence)
    check_distinct(frame, value=value, subject=subject)
    values, codes = values_of(frame, value), labels_of(frame, subject).codes
    usable = ~np.isnan(values) & (codes >= 0)
    values, codes = values[usable], codes[usable]
    n, subjects = len(values), len(np.unique(codes))
    result = Repeatability(
        n=n, n_subjects=subjects, missing=len(frame) - n, df=n - subjects, confidence=confidence
    )
    if not result.df:
        return replace(result, undefined="no subject was measured twice")
    sem = sqrt(within_variance(values, codes, noise(values)))
    low, high = (sem * sqrt(factor) for factor in variance_factors(result.df, confidence))
    return replace(result, sem=sem, ci=(low, high), mdc95=Z95 * sqrt(2) * sem)


def within_variance(values: Floats, subject: Codes, tolerance: Floats) -> float:
    """The mean square within subjects. Some subject must have two values."""
    residuals = values - means_by(subject, values)[subject]
    df = len(values) - int(np.count_nonzero(np.bincount(subject)))
    return 0.0 if is_constant(residuals, tolerance) else float(residuals @ residuals) / df
