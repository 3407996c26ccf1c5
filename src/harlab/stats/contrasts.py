"""The test of one pair of groups, under each of `compare`'s methods."""

from dataclasses import dataclass, replace
from math import nan
from typing import Literal

import numpy as np

from harlab.stats.assumptions import levene, shapiro
from harlab.stats.outcome import TestResult
from harlab.stats.pairs import Pair, significance_level
from harlab.stats.rank_tests import mann_whitney, wilcoxon
from harlab.stats.samples import Floats
from harlab.stats.shared_fits import crossed_rank, crossed_t
from harlab.stats.t_tests import t_one_sample, t_paired, t_student, t_welch

Method = Literal["mean", "rank", "normality"]


@dataclass(frozen=True)
class Contrasts:
    """Makes the pairs of one comparison. Samples are 1-D, or (subjects, fits) where those are crossed."""

    method: Method
    confidence: float

    def paired(self, a: str, b: str, x: Floats, y: Floats) -> Pair:
        """Two groups of the same subjects."""
        shapiro_p = shapiro(subject_means(x), subject_means(y)).p
        if x.ndim == 2:
            t, rank = crossed_t(x, y, self.confidence), crossed_rank(x, y, self.confidence)
        else:
            t = t_paired(x, y, confidence=self.confidence)
            rank = wilcoxon(x, y, confidence=self.confidence, estimate=self._ranks(shapiro_p))
        return self._chosen(a, b, t, rank, shapiro_p)

    def against(self, a: str, x: Floats, value: float) -> Pair:
        """One group and a fixed value."""
        pair = self.paired(a, f"{value:.12g}", x, np.full(x.shape, value))
        return replace(pair, test=pair.test.replace("paired", "one-sample"))

    def independent(self, a: str, b: str, x: Floats, y: Floats, shapiro_p: float) -> Pair:
        """Two groups of different subjects. `shapiro_p` is the smaller of theirs."""
        levene_p = levene([x, y]).p if self.method == "normality" and not self._ranks(shapiro_p) else nan
        t_test = t_student if levene_p >= significance_level(self.confidence) else t_welch
        t = t_test(x, y, confidence=self.confidence)
        rank = mann_whitney(x, y, confidence=self.confidence, estimate=self._ranks(shapiro_p))
        return replace(self._chosen(a, b, t, rank, shapiro_p), levene_p=levene_p)

    def of_mean(self, x: Floats) -> TestResult:
        """The test whose estimate and interval are those of one group's mean."""
        return (
            crossed_t(x, 0.0, self.confidence) if x.ndim == 2 else t_one_sample(x, confidence=self.confidence)
        )

    def _ranks(self, shapiro_p: float) -> bool:
        # A sample on which Shapiro-Wilk is undefined has not been shown to be normal.
        normal = shapiro_p >= significance_level(self.confidence)
        return self.method == "rank" or (self.method == "normality" and not normal)

    def _chosen(self, a: str, b: str, t: TestResult, rank: TestResult, shapiro_p: float) -> Pair:
        pair = Pair.of(a, b, rank if self._ranks(shapiro_p) else t)
        return replace(pair, rank_p=rank.p, t_p=t.p, shapiro_p=shapiro_p)


def subject_means(sample: Floats) -> Floats:
    """One value per subject."""
    return sample if sample.ndim == 1 else np.mean(sample, axis=1)
