"""Rank tests of several groups at once, with the pairwise tests that follow them."""

from dataclasses import dataclass, field, replace
from itertools import combinations
from math import inf, isnan, nan, sqrt
from typing import Literal

import numpy as np
import pandas as pd
from scipy import special

from harlab.stats import exact, wording
from harlab.stats.distributions import Alternative, check_test, t_p
from harlab.stats.groups import Groups, independent, named
from harlab.stats.multiplicity import Correction
from harlab.stats.outcome import Effect, TestResult
from harlab.stats.pairs import Pair, corrected, pairs_frame
from harlab.stats.rank_tests import PMethod, mann_whitney, wilcoxon
from harlab.stats.samples import Floats, check_choice, complete, midranks, side_by_side


@dataclass(frozen=True, kw_only=True, repr=False)
class OmnibusTest(TestResult):
    """`p` is the customary chi-square value. `p_exact` is given too where the arrangements can be counted."""

    p_exact: float = nan
    mean_ranks: dict[str, float] = field(default_factory=dict)
    pairs: tuple[Pair, ...] = ()

    @property
    def best_p(self) -> float:
        """The exact p where there is one, and otherwise `p`."""
        return self.p if isnan(self.p_exact) else self.p_exact

    def pairs_frame(self) -> pd.DataFrame:
        """The pairwise tests as a table."""
        return pairs_frame(self.pairs)

    def to_frame(self) -> pd.DataFrame:
        frame = super().to_frame().drop(columns=["estimate", "ci_low", "ci_high"])
        return frame.assign(p_exact=self.p_exact)

    def summary(self) -> str:
        text = super().summary().removesuffix(".")
        if not isnan(self.p_exact):
            text += f", with exact {wording.p_value(self.p_exact)}"
        if self.pairs:
            found = [f"{pair.a} and {pair.b}" for pair in self.pairs if pair.significant]
            text += f"; pairs that differed by the {self.pairs[0].test}: {wording.listing(found) or 'none'}"
        return text + "."


def kruskal(
    groups: Groups,
    *,
    posthoc: Literal["mann-whitney", "dunn", "none"] = "mann-whitney",
    correction: Correction = "bh",
    alternative: Alternative = "two-sided",
    confidence: float = 0.95,
    p_method: PMethod = "auto",
) -> OmnibusTest:
    """The Kruskal-Wallis test of independent groups, then each pair by Mann-Whitney's or Dunn's test.

    `alternative` and `p_method` apply to the pairs. Dunn's difference is one of mean ranks.
    """
    check_choice("posthoc", posthoc, ("mann-whitney", "dunn", "none"))
    check_test(alternative, confidence)
    samples, missing = independent(groups)
    sizes = tuple(len(sample) for sample in samples.values())
    effect = Effect("epsilon squared")
    base = OmnibusTest(
        test="Kruskal-Wallis test", symbol="H", n=sizes, missing=missing, confidence=confidence, effect=effect
    )
    if not min(sizes):
        return replace(base, undefined="a group has no values")
    pooled = midranks(np.concatenate(list(samples.values())))
    if not (spread := float(pooled.var(ddof=1))):
        return replace(base, undefined="the values are all equal")
    ranks = dict(zip(samples, np.split(pooled, np.cumsum(sizes)[:-1]), strict=True))
    h = float(sum(len(group) * (group.mean() - pooled.mean()) ** 2 for group in ranks.values())) / spread
    result = _tested(base, h, h / (len(pooled) - 1), ranks, exact.kruskal_p(list(ranks.values())))

    def test(a: str, b: str) -> TestResult:
        if posthoc == "dunn":
            return _dunn(ranks[a], ranks[b], spread, alternative)
        x, y = samples[a], samples[b]
        return mann_whitney(x, y, alternative=alternative, confidence=confidence, p_method=p_method)

    pairs = [Pair.of(a, b, test(a, b)) for a, b in combinations(samples, 2) if posthoc != "none"]
    return replace(result, pairs=corrected(pairs, correction, confidence, result.best_p))


def friedman(
    groups: Groups,
    *,
    posthoc: Literal["wilcoxon", "none"] = "wilcoxon",
    correction: Correction = "bh",
    alternative: Alternative = "two-sided",
    confidence: float = 0.95,
    p_method: PMethod = "auto",
) -> OmnibusTest:
    """Friedman's test of conditions measured on the same subjects, then each pair by Wilcoxon's test.

    A frame has a row per subject and a column per condition. A subject with a blank is left out of every
    test, and counted. `alternative` and `p_method` apply to the pairs.
    """
    check_choice("posthoc", posthoc, ("wilcoxon", "none"))
    check_test(alternative, confidence)
    samples = named(groups)
    matrix, missing = complete(side_by_side(*samples.values()))
    (n, k), effect = matrix.shape, Effect("Kendall's W")
    base = OmnibusTest(
        test="Friedman test", symbol="Q", n=n, missing=missing, confidence=confidence, effect=effect
    )
    if n < 2:
        return replace(base, undefined="it needs at least 2 complete subjects")
    ranks = midranks(matrix)
    centred = ranks - (k + 1) / 2
    if not centred.any():
        return replace(base, undefined="each subject's values are all equal")
    q = (k - 1) * float(np.sum(centred.sum(axis=0) ** 2) / np.sum(centred**2))
    result = _tested(
        base, q, q / (n * (k - 1)), dict(zip(samples, ranks.T, strict=True)), exact.friedman_p(ranks)
    )
    pairs = [
        Pair.of(a, b, wilcoxon(x, y, alternative=alternative, confidence=confidence, p_method=p_method))
        for (a, x), (b, y) in combinations(zip(samples, matrix.T, strict=True), 2)
        if posthoc != "none"
    ]
    return replace(result, pairs=corrected(pairs, correction, confidence, result.best_p))


def _tested(
    base: OmnibusTest, statistic: float, effect: float, ranks: dict[str, Floats], p_exact: float
) -> OmnibusTest:
    return replace(
        base,
        statistic=statistic,
        df=len(ranks) - 1,
        p=float(special.chdtrc(len(ranks) - 1, statistic)),
        p_exact=p_exact,
        effect=Effect(base.effect.name, effect),
        mean_ranks={name: float(group.mean()) for name, group in ranks.items()},
    )


def _dunn(x: Floats, y: Floats, spread: float, alternative: Alternative) -> TestResult:
    difference = float(x.mean() - y.mean())
    z = difference / sqrt(spread * (1 / len(x) + 1 / len(y)))
    return TestResult(
        test=f"Dunn test ({alternative})",
        symbol="z",
        n=(len(x), len(y)),
        statistic=z,
        p=t_p(z, inf, alternative),
        estimate=difference,
        effect=Effect("r", z / sqrt(len(x) + len(y))),
    )
