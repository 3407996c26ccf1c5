"""Scores that share fits: one fit's luck moves the scores of all its test subjects together.

With several folds, each fold's mean over its subjects and repeats is one observation. It carries the
subjects' effects, the seeds' luck and that of the fold's training set, which repeats do not average out. Its
distance from the mean of all subjects is scaled by the fold's size, so that every subject weighs the same.

With one fold, subjects and fits are crossed random effects. The variance of the mean is a sum of mean
squares, and its critical value is Cochran and Cox's: Satterthwaite's degrees of freedom give too many false
positives with the two to five repeats that studies have.
"""

from dataclasses import replace
from math import exp, log, sqrt

import numpy as np

from harlab.errors import DataError
from harlab.stats.design import Design, Rows
from harlab.stats.distributions import t_p, t_quantile, tail_area
from harlab.stats.outcome import Effect, TestResult
from harlab.stats.rank_tests import signed_ranks
from harlab.stats.samples import Codes, Floats, is_constant, means_by, noise


def independent_units(design: Design) -> tuple[dict[str, Floats], str]:
    """Each group's fold means, or with one fold its (subjects, fits) scores; and a note that says which."""
    rows, fold = design.rows, _folds(design.rows)
    if fold.max() > 0:
        note = f"Subjects share fits, so intervals and tests are of the {fold.max() + 1} fold means."
        size = np.bincount(fold) / np.bincount(fold).mean()
        return {
            name: size * means_by(fold, sample) + (1 - size) * sample.mean()
            for name, sample in design.samples.items()
        }, note
    fits, fit = np.unique(rows.fit, return_inverse=True)
    shape = (len(design.samples), len(fold), len(fits))
    cells = np.ravel_multi_index((rows.group, rows.subject, fit), shape)
    scores = means_by(cells, rows.value, int(np.prod(shape))).reshape(shape)
    whole = ~np.isnan(scores).any(axis=(0, 1))
    note = "Subjects share fits, so intervals and tests treat both subjects and fits as random."
    if not whole.any():
        raise DataError(
            "No fit scored every subject in every group, and the fits do not form separate folds. Give a fit "
            "the same name in each group, and keep the same folds in each repeat."
        )
    if not whole.all():
        note += f" {np.sum(~whole)} of {whole.size} fits lacked a score in some group and were left out."
    return dict(zip(design.samples, scores[:, :, whole], strict=True)), note


def _folds(rows: Rows) -> Codes:
    """Each subject's fold. Subjects that are linked through any fit are in the same one."""
    from scipy import sparse  # slow to import, and only needed here
    from scipy.sparse.csgraph import connected_components

    subjects = rows.subject.max() + 1
    size = subjects + rows.fit.max() + 1
    links = sparse.csr_array(
        (np.ones(len(rows.fit)), (rows.subject, subjects + rows.fit)), shape=(size, size)
    )
    return np.unique(connected_components(links, directed=False)[1][:subjects], return_inverse=True)[1]


def crossed_t(x: Floats, y: Floats | float, confidence: float) -> TestResult:
    """Test whether the mean of the (subjects, fits) differences `x - y` is 0."""
    scores, (subjects, fits) = x - y, x.shape
    base = TestResult(
        test="t test over subjects and fits",
        symbol="t",
        n=subjects,
        estimand="mean difference",
        estimate=float(scores.mean()),
        confidence=confidence,
        effect=Effect("dz"),
    )
    if fits < 2:
        reason = "one fit per model cannot tell a better model from a lucky fit; raise repeats to 3 or more"
        return replace(base, undefined=reason)
    if subjects < 2:
        return replace(base, undefined="it needs at least 2 test subjects")
    if is_constant(scores, noise(x, y)):
        return replace(base, undefined="the differences are all equal")
    by_subject, by_fit = scores.mean(axis=1), scores.mean(axis=0)
    residuals = scores - by_subject[:, None] - by_fit + base.estimate
    residual = float(np.sum(residuals**2)) / ((subjects - 1) * (fits - 1))
    # Each mean square is at least the residual one in expectation: a component is never negative.
    squares = np.maximum([fits * by_subject.var(ddof=1), subjects * by_fit.var(ddof=1)], residual)
    error, df = sqrt((squares.sum() - residual) / scores.size), (subjects - 1, fits - 1)
    # The residual is shared between the two, so that it never passes for the luck of fits alone.
    weights = (squares - residual * np.array([0.5, 0.5])) / (squares.sum() - residual)

    def critical(tail: float) -> float:
        return float(weights @ [t_quantile(each, tail) for each in df])

    t, margin = base.estimate / error, error * critical(tail_area(confidence))
    low, high = sorted(log(max(t_p(t, each), 1e-100)) for each in df)
    for _ in range(45):  # p lies between those of the two degrees of freedom
        middle = (low + high) / 2
        low, high = (middle, high) if critical(exp(middle) / 2) > abs(t) else (low, middle)
    ci = (base.estimate - margin, base.estimate + margin)
    return replace(base, statistic=t, df=df, p=exp(high), ci=ci)


def crossed_rank(x: Floats, y: Floats | float, confidence: float) -> TestResult:
    """`crossed_t` on the signed ranks of the differences. The estimate and interval remain the mean's.

    Wilcoxon's test on subject means would ignore the fits' luck, and on fit means the choice of subjects.
    """
    means = crossed_t(x, y, confidence)
    ranks = crossed_t(signed_ranks((x - y).ravel(), noise(x, y).ravel()).reshape(x.shape), 0.0, confidence)
    return replace(
        ranks, test="t test of signed ranks over subjects and fits", estimate=means.estimate, ci=means.ci
    )
