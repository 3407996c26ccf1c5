"""Pairs of a measurement and its reference, each belonging to a subject."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from harlab.stats.columns import check_distinct, each_row, labels_of, values_of
from harlab.stats.samples import Codes, Floats, means_by, noise


@dataclass(frozen=True)
class Measurements:
    """The complete pairs of a table. `subject` numbers them from 0 without gaps; `rows` are their places."""

    measured: Floats
    reference: Floats
    subject: Codes
    subject_names: tuple[str, ...]
    rows: Codes
    missing: int

    @classmethod
    def of(cls, frame: pd.DataFrame, measured: str, reference: str, subject: str | None) -> "Measurements":
        """Read three columns. Without `subject`, each row is a subject of its own."""
        check_distinct(frame, measured=measured, reference=reference, subject=subject)
        x, y = values_of(frame, measured), values_of(frame, reference)
        subjects = each_row(frame) if subject is None else labels_of(frame, subject)
        rows = np.flatnonzero(~np.isnan(x + y) & (subjects.codes >= 0))
        present, codes = np.unique(subjects.codes[rows], return_inverse=True)
        names = tuple(subjects.names[code] for code in present) if subjects.names else ()
        return cls(x[rows], y[rows], codes, names, rows, len(frame) - len(rows))

    @cached_property
    def tolerance(self) -> Floats:
        """How far rounding can have moved each difference."""
        return noise(self.measured, self.reference)

    @cached_property
    def differences(self) -> Floats:
        """Measured minus reference."""
        raw = self.measured - self.reference
        return np.where(np.abs(raw) > self.tolerance, raw, 0.0)

    @cached_property
    def averages(self) -> Floats:
        """The mean of each pair."""
        return (self.measured + self.reference) / 2

    @cached_property
    def counts(self) -> Codes:
        """Each subject's number of pairs."""
        return np.bincount(self.subject)

    @property
    def repeated(self) -> bool:
        """Whether any subject has more than one pair."""
        return len(self.counts) < len(self.subject)

    def per_subject(self, values: Floats) -> Floats:
        """Each subject's mean of a value that every pair has."""
        return means_by(self.subject, values)
