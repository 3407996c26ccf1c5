"""`icc`: intraclass correlations from a long or wide table of ratings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isnan
from typing import get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from harlab.errors import DataError, OptionError
from harlab.stats import wording
from harlab.stats.columns import Labels, check_distinct, column, each_row, labels_of, values_of
from harlab.stats.icc_forms import Definition, IccForm, MeanSquares, Model, Unit, all_forms
from harlab.stats.result import Result
from harlab.stats.samples import Floats, check_choice, check_confidence, means_by


@dataclass(frozen=True, kw_only=True, repr=False)
class Reliability(Result):
    """All ten forms for `n` subjects and `k` raters. `chosen` is the one that `summary` reports.

    `missing` counts blank ratings, and `incomplete` the subjects left out for lacking a rater.
    """

    n: int
    k: int
    missing: int
    incomplete: int
    confidence: float
    chosen: IccForm
    forms: tuple[IccForm, ...]
    mean_squares: MeanSquares

    def form(
        self, model: Model = "two-way random", definition: Definition = "agreement", unit: Unit = "single"
    ) -> IccForm:
        """One of the ten, in plain words."""
        return _pick(self.forms, model, definition, unit)

    def to_frame(self) -> pd.DataFrame:
        names = ["name", "model", "definition", "unit", "icc", "ci_low", "ci_high", "rating", "ci_rating"]
        rows = [
            (
                x.name,
                x.model,
                x.definition,
                x.unit,
                x.icc,
                *x.ci,
                x.rating,
                _span(x),
                x.f,
                *x.df,
                x.p,
                x.sem,
                x.mdc95,
            )
            for x in self.forms
        ]
        return pd.DataFrame(rows, columns=[*names, "f", "df1", "df2", "p", "sem", "mdc95"])

    def summary(self) -> str:
        form = self.chosen
        name = f"{form.name} ({form.model}, {form.definition}, {form.unit} rating)"
        sample = f"{wording.count(self.n, 'subject')}, {wording.count(self.k, 'rater')}"
        sample += wording.left_out(self.incomplete, "incomplete subject")
        if form.undefined:
            return f"{name} is undefined: {form.undefined} ({sample})."
        interval = "" if isnan(form.ci[0]) else f" ({_span(form)} by its interval)"
        return (
            f"{name} was {wording.estimate(form.icc, form.ci, self.confidence)}, which is {form.rating}"
            f"{interval}; F{form.df} = {wording.number(form.f)}, {wording.p_value(form.p)}; one rating had "
            f"SEM {wording.number(form.sem)} and MDC95 {wording.number(form.mdc95)} ({sample})."
        )


def icc(
    table: pd.DataFrame | ArrayLike,
    *,
    subject: str | None = None,
    rater: str | None = None,
    value: str | None = None,
    raters: Sequence[str] | None = None,
    model: Model = "two-way random",
    definition: Definition = "agreement",
    unit: Unit = "single",
    average_repeats: bool = False,
    confidence: float = 0.95,
) -> Reliability:
    """McGraw and Wong's ten intraclass correlations. `model`, `definition` and `unit` pick the one reported.

    A long table needs `subject`, `rater` and `value`. A wide one has a column per rater: name them in
    `raters`, or name `subject` to use all the others. A plain (subjects, raters) array needs no names. Two
    ratings of one subject by one rater are an error unless `average_repeats` is set.
    """
    check_confidence(confidence)
    if not isinstance(table, pd.DataFrame):
        if np.ndim(table) != 2:
            raise DataError(f"Ratings must have the shape (subjects, raters), but have {np.shape(table)}.")
        table = pd.DataFrame(np.asarray(table)).rename(columns=str)
        raters = list(table.columns)
    if rater is None and value is None:
        subjects, judges, values = _wide(table, subject, raters)
    elif subject is None or rater is None or value is None or raters is not None:
        raise OptionError("Give subject, rater and value for a long table, or raters for a wide one.")
    else:
        check_distinct(table, subject=subject, rater=rater, value=value)
        subjects, judges, values = labels_of(table, subject), labels_of(table, rater), values_of(table, value)
    usable = ~np.isnan(values) & (subjects.codes >= 0) & (judges.codes >= 0)
    ratings, notes = _matrix(subjects, judges, values, usable, average_repeats)
    if rater is None and raters is None:
        notes += (f"Every other column was taken for a rater: {wording.listing(judges.names, most=30)}.",)
    result = of_ratings(ratings, confidence)
    chosen = result.form(model, definition, unit)
    everyone = int(np.count_nonzero(np.bincount(subjects.codes[subjects.codes >= 0])))
    return replace(
        result,
        chosen=chosen,
        missing=int(np.sum(~usable)),
        incomplete=everyone - result.n,
        undefined=chosen.undefined,
        notes=notes,
    )


def of_ratings(ratings: Floats, confidence: float) -> Reliability:
    """The reliability of a complete (subjects, raters) matrix."""
    (n, k), squares, undefined = ratings.shape, MeanSquares(), None
    if n < 2 or k < 2:
        undefined = "it needs at least 2 raters, and 2 subjects rated by all of them"
    elif not (squares := MeanSquares.of(ratings)).subjects:
        undefined = "the subjects' mean ratings are all equal"
    forms = tuple(all_forms(squares, n, k, confidence, undefined))
    chosen = _pick(forms, "two-way random", "agreement", "single")
    return Reliability(
        n=n,
        k=k,
        missing=0,
        incomplete=0,
        confidence=confidence,
        chosen=chosen,
        forms=forms,
        mean_squares=squares,
    )


def _wide(
    frame: pd.DataFrame, subject: str | None, raters: Sequence[str] | None
) -> tuple[Labels, Labels, Floats]:
    """A wide table's cells in the form of a long one's."""
    if raters is None:
        if subject is None:  # a column of subject numbers would pass for a rater
            raise OptionError("Name the rater columns in raters, or give subject, rater and value.")
        raters = [name for name in frame.columns if name != column(frame, subject).name]
    if len(raters) < 2:
        raise OptionError(f"A wide table needs at least 2 rater columns, but has {len(raters)}.")
    check_distinct(frame, subject=subject, **{f"rater {place}": name for place, name in enumerate(raters, 1)})
    subjects = each_row(frame) if subject is None else labels_of(frame, subject)
    return (
        Labels(np.tile(subjects.codes, len(raters)), subjects.names),
        Labels(np.repeat(np.arange(len(raters)), len(frame)), tuple(raters)),
        np.concatenate([values_of(frame, name) for name in raters]),
    )


def _matrix(
    subjects: Labels, raters: Labels, values: Floats, usable: np.typing.NDArray[np.bool_], average: bool
) -> tuple[Floats, tuple[str, ...]]:
    """The subjects that every rater rated. No larger matrix is built, however many raters there are."""
    k = max(len(raters.names), 1)
    cell, cells = pd.factorize(subjects.codes[usable] * k + raters.codes[usable])
    notes = []
    if len(cells) < len(cell):
        who, by = divmod(int(cells[np.argmax(np.bincount(cell) > 1)]), k)
        if not average:
            raise DataError(
                f"Subject {subjects.names[who]!r} has more than one value from rater {raters.names[by]!r}. "
                "Select one with --where, or use --average-repeats (average_repeats=True) for the ICC of "
                "their means."
            )
        notes.append(
            f"Repeats were averaged ({len(cell)} values became {len(cells)}): the ICC is that of a mean."
        )
    rated = np.bincount(cells // k, minlength=len(subjects.names))
    if dropped := [subjects.names[code] for code in np.flatnonzero(rated < k) if subjects.names]:
        notes.append(f"Left out for lacking a rater: {wording.listing(dropped)}.")
    kept = (whole := rated == k)[cells // k]
    ratings = np.empty((int(whole.sum()), k))
    ratings[(np.cumsum(whole) - 1)[cells[kept] // k], cells[kept] % k] = means_by(cell, values[usable])[kept]
    return ratings, tuple(notes)


def _pick(forms: Sequence[IccForm], model: Model, definition: Definition, unit: Unit) -> IccForm:
    check_choice("model", model, get_args(Model))
    check_choice("definition", definition, get_args(Definition))
    check_choice("unit", unit, get_args(Unit))
    for form in forms:
        if (form.model, form.definition, form.unit) == (model, definition, unit):
            return form
    raise OptionError(
        "The one-way model cannot set rater bias aside, so it has no consistency. Use a two-way one."
    )


def _span(form: IccForm) -> str:
    return " to ".join(dict.fromkeys(form.ci_rating))
