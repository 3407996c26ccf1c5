"""`compare`: from a long table to the test that its design calls for."""

from collections.abc import Sequence
from dataclasses import replace
from math import isnan, nan, sqrt
from typing import get_args

import numpy as np
import pandas as pd

from harlab.errors import DataError, OptionError
from harlab.stats.comparison import Comparison, Group
from harlab.stats.contrasts import Contrasts, Method, normality, subject_means
from harlab.stats.design import find_design
from harlab.stats.multiplicity import Correction
from harlab.stats.omnibus import friedman, kruskal
from harlab.stats.outcome import Effect, TestResult
from harlab.stats.pairs import Pair, corrected
from harlab.stats.samples import Floats, check_choice, check_confidence, check_finite, noise, variance
from harlab.stats.shared_fits import independent_units
from harlab.stats.study_scores import with_fits

# Pairs grow with the square of this. More groups than that mean that `by` names the wrong column.
MOST_GROUPS = 200


def compare(
    frame: pd.DataFrame,
    *,
    value: str,
    by: str | None = None,
    subject: str | None = None,
    against: float | None = None,
    method: Method = "mean",
    fit: str | None = None,
    paired: bool | None = None,
    levels: Sequence[str] | None = None,
    correction: Correction | None = None,
    confidence: float = 0.95,
) -> Comparison:
    """Compare the groups of `by` with each other, or each with the fixed value `against`.

    A subject's repeats are averaged first. Groups are paired when they share their subjects. Subjects that
    lack a group are then left out and named; if half or more do, `paired` must say what is meant.

    method: "mean" is the paired or Welch t test, with Holm's correction. "rank" is Wilcoxon's or
        Mann-Whitney's test with Benjamini-Hochberg, after Friedman's or Kruskal-Wallis for three or more
        groups. "normality" lets Shapiro-Wilk and Levene choose each pair's test, with Holm.
    fit: the column that names the fit (fold and repeat) behind each row, alike in every group. Give it when
        one fit scored several subjects, so that its luck is not counted once for each of them. A study's
        scores need none.
    levels: the groups to compare, in order. By default all, in natural order or that of their categories.
    """
    check_choice("method", method, get_args(Method))
    check_confidence(confidence)
    if against is not None:
        check_finite("against", against)
    elif by is None:
        raise OptionError(
            "There is nothing to compare. Give --by, a column of groups, or --against, a value."
        )
    if subject is None and (paired or fit is not None):
        raise OptionError("Pairs and fits are matched by subject, never by row order. Give --subject.")
    if fit is not None and paired is False:
        raise OptionError("--fit needs the same subjects in each group, so it cannot be independent.")
    frame, own_fit, notes = with_fits(frame, by)
    if fit is None and subject is not None and paired is not False:
        fit = own_fit
    if paired is None and (fit is not None or against is not None):
        paired = fit is not None
    design = find_design(frame, value=value, by=by, subject=subject, fit=fit, levels=levels, paired=paired)
    if len(design.samples) > MOST_GROUPS:
        raise DataError(
            f"{by!r} has {len(design.samples)} groups, and the limit is {MOST_GROUPS}. Check --by."
        )
    units, subjects, notes = design.samples, design.samples, [*design.notes, *notes]
    if fit is not None:
        units, note = independent_units(design)
        subjects = {name: subject_means(x) if x.ndim == 2 else subjects[name] for name, x in units.items()}
        notes.append(note)
    if subject is None:
        notes.append("No subject column was named, so each row was taken to be a different subject.")

    contrasts = Contrasts(method, confidence)
    means = contrasts.means(list(units.values()))
    shapiro_p = dict(zip(units, normality([(x,) for x in subjects.values()]), strict=True))
    groups = {
        name: _group(name, subjects[name], mean, shapiro_p[name])
        for name, mean in zip(units, means, strict=True)
    }
    if against is not None:
        pairs = contrasts.against(units, against)
    else:
        pairs = contrasts.paired(units) if design.paired else contrasts.independent(units, shapiro_p)
    if fit is not None:
        pairs = [_per_subject(pair, subjects, against) for pair in pairs]
    omnibus = None
    if method == "rank" and against is None and len(units) > 2 and next(iter(units.values())).ndim == 1:
        omnibus = (friedman if design.paired else kruskal)(units, posthoc="none", confidence=confidence)
    if any(isnan(pair.ci[0]) and not pair.undefined for pair in pairs):
        notes.append("With so few observations a rank test has no interval and cannot reach significance.")
    correction = correction or ("bh" if method == "rank" else "holm")
    reasons = [pair.undefined for pair in pairs] or ["there is only one group"]
    return Comparison(
        value=value,
        method=method,
        correction=correction,
        confidence=confidence,
        paired=design.paired and against is None,
        against=against,
        groups=groups,
        pairs=corrected(pairs, correction, confidence, omnibus.best_p if omnibus else 0.0),
        omnibus=omnibus,
        missing=design.missing,
        dropped=design.dropped,
        undefined=reasons[0] if all(reasons) else None,
        notes=tuple(notes),
    )


def _group(name: str, sample: Floats, mean: TestResult, shapiro_p: float) -> Group:
    return Group(
        name=name,
        n=len(sample),
        mean=mean.estimate,
        ci=mean.ci,
        sd=sqrt(variance(sample)),
        median=float(np.median(sample)),
        shapiro_p=shapiro_p,
    )


def _per_subject(pair: Pair, subjects: dict[str, Floats], against: float | None) -> Pair:
    """The pair with its effect size over subjects: over fold means it would grow with the folds' size."""
    x, y = subjects[pair.a], subjects[pair.b] if against is None else against
    sd = sqrt(variance(x - y, noise(x, y)))
    return replace(pair, effect=Effect("dz", float(np.mean(x - y)) / sd if sd else nan))
