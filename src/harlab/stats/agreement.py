"""`agree`: Bland-Altman analysis together with the indices that papers report beside it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import nan

import pandas as pd

from harlab.errors import DataError, OptionError
from harlab.stats import wording
from harlab.stats.columns import check_distinct, labels_of
from harlab.stats.concordance import FEWEST_RESAMPLED, Estimate, indices_of
from harlab.stats.differences import BlandAltman, analyse
from harlab.stats.icc_forms import rating
from harlab.stats.limits import LimitInterval, TrueValue
from harlab.stats.measurements import Measurements
from harlab.stats.result import Interval, Json, Result

_FEWEST_RESAMPLES, _MOST_RESAMPLES = 200, 1_000_000


@dataclass(frozen=True, kw_only=True, repr=False)
class Agreement(BlandAltman):
    """Adds MAE, RMSE, Lin's concordance (`ccc`) and ICC(A,1), all of single pairs, not of subject means."""

    mae: Estimate
    rmse: Estimate
    ccc: Estimate
    icc: Estimate
    icc_rating: str
    pearson: float
    bias_correction: float

    def quantities(self) -> dict[str, tuple[float, Interval, float]]:
        indices = {"MAE": self.mae, "RMSE": self.rmse, "CCC": self.ccc, "ICC(A,1)": self.icc}
        return super().quantities() | {name: (index.value, index.ci, nan) for name, index in indices.items()}

    def _clauses(self) -> list[str]:
        icc = wording.estimate(self.icc.value, self.icc.ci, self.confidence)
        return [
            *super()._clauses(),
            f"MAE was {wording.number(self.mae.value)}, RMSE {wording.number(self.rmse.value)}, "
            f"Lin's concordance {wording.number(self.ccc.value)} and ICC(A,1) {icc}",
        ]


@dataclass(frozen=True, kw_only=True, repr=False)
class Agreements(Result, Mapping[str, Agreement]):
    """An `Agreement` for each value of the column `by`."""

    by: str
    results: dict[str, Agreement]

    def __getitem__(self, name: str) -> Agreement:
        return self.results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def to_frame(self) -> pd.DataFrame:
        frames = {name: result.to_frame() for name, result in self.items()}
        return pd.concat(frames, names=[self.by]).droplevel(1).reset_index(allow_duplicates=True)

    def to_dict(self) -> dict[str, Json]:
        return {name: result.to_dict() for name, result in self.items()}

    def summary(self) -> str:
        return "\n".join(f"{name}: {result.summary()}" for name, result in self.items())


def agree(
    frame: pd.DataFrame,
    *,
    measured: str,
    reference: str,
    subject: str | None = None,
    true_value: TrueValue = "varying",
    limit_interval: LimitInterval = "exact",
    confidence: float = 0.95,
    resamples: int = 5000,
    seed: int = 0,
) -> Agreement:
    """`bland_altman`, with MAE, RMSE, Lin's concordance and ICC(A,1).

    When subjects have repeated pairs, these four get their intervals from `resamples` draws of whole
    subjects. Parts that the data cannot give are NaN and say why; constant or scarce data raises nothing.
    """
    if not _FEWEST_RESAMPLES <= resamples <= _MOST_RESAMPLES:
        raise OptionError(f"resamples is {resamples}. Give from {_FEWEST_RESAMPLES} to {_MOST_RESAMPLES}.")
    data = Measurements.of(frame, measured, reference, subject)
    limits = analyse(data, frame.index, (measured, reference), true_value, limit_interval, confidence)
    indices, notes = indices_of(data, confidence, resamples, seed), list(limits.notes)
    if indices.icc.undefined and not limits.undefined:
        notes.append(f"Concordance and ICC are undefined: {indices.icc.undefined}.")
    if data.repeated and limits.n_subjects < FEWEST_RESAMPLED:
        notes.append(f"MAE, RMSE, concordance and ICC need {FEWEST_RESAMPLED} subjects for an interval.")
    limits = replace(limits, notes=tuple(notes))
    return Agreement(**vars(limits), **vars(indices), icc_rating=rating(indices.icc.value))


def agree_by(
    frame: pd.DataFrame,
    *,
    by: str,
    measured: str,
    reference: str,
    subject: str | None = None,
    true_value: TrueValue = "varying",
    confidence: float = 0.95,
) -> Agreements:
    """`agree` for each value of the column `by`."""
    check_distinct(frame, by=by, measured=measured, reference=reference)
    labels = labels_of(frame, by)
    if not labels.names:
        raise DataError(f"Column {by!r} is empty, so it has no groups.")
    rows = pd.Series(labels.codes).groupby(labels.codes).indices
    results = {
        name: agree(
            frame.iloc[rows[code]],
            measured=measured,
            reference=reference,
            subject=subject,
            true_value=true_value,
            confidence=confidence,
        )
        for code, name in enumerate(labels.names)
    }
    notes = list(
        dict.fromkeys(f"{name}: {note}" for name, result in results.items() for note in result.notes)
    )
    if -1 in rows:
        notes.append(f"{wording.count(len(rows[-1]), 'row')} had no {by}, and went into no group.")
    return Agreements(by=by, results=results, notes=tuple(notes))
