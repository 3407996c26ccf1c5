"""McGraw and Wong's ten intraclass correlations, from the mean squares of a subjects × raters table."""

from dataclasses import dataclass, replace
from math import inf, isnan, nan, sqrt
from typing import Literal

import numpy as np
from scipy import special

from harlab.stats.distributions import Z95, f_quantile, tail_area
from harlab.stats.result import NO_INTERVAL, Interval
from harlab.stats.samples import Floats, noise

Model = Literal["one-way", "two-way random", "two-way mixed"]
Definition = Literal["agreement", "consistency"]
Unit = Literal["single", "average"]

_LETTERS: dict[tuple[Model, Definition], str] = {
    ("one-way", "agreement"): "1",
    ("two-way random", "agreement"): "A",
    ("two-way random", "consistency"): "C",
    ("two-way mixed", "agreement"): "A",
    ("two-way mixed", "consistency"): "C",
}


@dataclass(frozen=True)
class MeanSquares:
    """Of the two-way analysis of variance. `within` pools raters and error, for the one-way model."""

    subjects: float = nan
    raters: float = nan
    error: float = nan
    within: float = nan

    @classmethod
    def of(cls, ratings: Floats) -> "MeanSquares":
        """From a complete (subjects, raters) matrix. What is only rounding noise comes out as 0."""
        (n, k), floor = ratings.shape, float(noise(ratings).max())
        centred = ratings - ratings[0, 0]  # before any sum, so that an offset costs no digits
        centred -= centred.mean()
        rows, columns = centred.mean(axis=1, keepdims=True), centred.mean(axis=0)
        subjects, raters, error = (
            float(np.sum(part**2)) if np.abs(part).max() > floor else 0.0
            for part in (rows, columns, centred - rows - columns)
        )
        within = (n * raters + error) / (n * (k - 1))
        return cls(k * subjects / (n - 1), n * raters / (k - 1), error / ((n - 1) * (k - 1)), within)


@dataclass(frozen=True, kw_only=True)
class IccForm:
    """One definition, with its F test of ICC = 0 and Koo and Li's rating of the estimate and of each bound.

    `sem` (standard error of measurement) and `mdc95` (minimal detectable change) are in the data's unit, and
    are those of a single rating in the average forms too.
    """

    name: str
    model: Model
    definition: Definition
    unit: Unit
    icc: float = nan
    ci: Interval = NO_INTERVAL
    rating: str = "undefined"
    ci_rating: tuple[str, str] = ("undefined", "undefined")
    f: float = nan
    df: tuple[int, int]
    p: float = nan
    sem: float
    mdc95: float
    undefined: str | None = None


def rating(icc: float) -> str:
    """Koo and Li's word for an ICC: poor below 0.5, moderate below 0.75, good up to 0.9, then excellent."""
    if isnan(icc):
        return "undefined"
    icc = round(icc, 12)
    return ("poor", "moderate", "good", "excellent")[int(icc >= 0.5) + int(icc >= 0.75) + int(icc > 0.9)]


def all_forms(
    squares: MeanSquares, n: int, k: int, confidence: float, undefined: str | None
) -> list[IccForm]:
    """The ten forms. They give six numbers: random and mixed differ only in what may be concluded."""
    forms = []
    for (model, definition), letter in _LETTERS.items():
        error, df = (squares.within, n * (k - 1)) if letter == "1" else (squares.error, (n - 1) * (k - 1))
        bias = max(0.0, (squares.raters - error) / n) if letter == "A" and not isnan(error) else 0.0
        single = IccForm(
            name=f"ICC({letter},1)",
            model=model,
            definition=definition,
            unit="single",
            df=(max(n - 1, 0), max(df, 0)),
            sem=sqrt(error + bias),
            mdc95=Z95 * sqrt(2 * (error + bias)),
            undefined=undefined,
        )
        average = replace(single, name=f"ICC({letter},k)", unit="average")
        if not undefined:
            f, tail = squares.subjects / error if error else inf, tail_area(confidence)
            values = _agreement(squares, n, k, tail) if letter == "A" else _from_f(f, single.df, k, tail)
            single = _filled(single, f, *values)
            average = _filled(average, f, *(_spearman_brown(value, k) for value in values))
        forms += [single, average]
    return forms


def _filled(form: IccForm, f: float, icc: float, low: float, high: float) -> IccForm:
    form = replace(form, f=f, p=float(special.fdtrc(*form.df, f)))
    if icc == -inf:
        return replace(form, undefined="the raters disagree so much that the formula has no finite value")
    return replace(form, icc=icc, ci=(low, high), rating=rating(icc), ci_rating=(rating(low), rating(high)))


def _from_f(f: float, df: tuple[int, int], k: int, tail: float) -> list[float]:
    ratios = (f, f / f_quantile(*df, tail), f * f_quantile(df[1], df[0], tail))
    return [1 - k / (ratio + k - 1) for ratio in ratios]


def _agreement(squares: MeanSquares, n: int, k: int, tail: float) -> list[float]:
    """ICC(A,1) and its bounds, with Satterthwaite's degrees of freedom."""
    if not squares.within:
        return [1.0, 1.0, 1.0]
    rest = k * squares.raters + (k * n - k - n) * squares.error

    def at(factor: float) -> float:
        if factor == inf:
            return 1.0
        total = n * factor * squares.subjects + rest
        return n * (factor * squares.subjects - squares.error) / total if total else -inf

    icc = at(1)
    raters, error = k * icc * squares.raters, (n * (1 + (k - 1) * icc) - k * icc) * squares.error
    spread = raters**2 / (k - 1) + error**2 / ((n - 1) * (k - 1))
    df = (raters + error) ** 2 / spread if spread else k - 1
    low, high = at(1 / f_quantile(n - 1, df, tail)), at(f_quantile(df, n - 1, tail))
    # Near zero degrees of freedom the approximation breaks down, and its bounds leave the estimate outside.
    return [icc, low, high] if low <= icc <= high else [icc, nan, nan]


def _spearman_brown(single: float, k: int) -> float:
    # At or below -1 / (k - 1) the formula has passed its pole, and would come back above 1.
    return -inf if 1 + (k - 1) * single <= 0 else k * single / (1 + (k - 1) * single)
