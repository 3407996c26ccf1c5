"""The test of each pair of groups, under each of `compare`'s methods.

Pairs of one shape are stacked and tested together: one at a time, NumPy's overhead is most of the cost.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import nan
from typing import Literal, TypeVar

import numpy as np

from harlab.stats.assumptions import levene, shapiro_rows
from harlab.stats.outcome import TestResult
from harlab.stats.pairs import Pair, significance_level
from harlab.stats.rank_tests import Options, mann_whitney_rows, wilcoxon_rows
from harlab.stats.samples import Floats
from harlab.stats.shared_fits import crossed_rank, crossed_t
from harlab.stats.t_tests import one_mean_rows, two_means_rows

Method = Literal["mean", "rank", "normality"]
Jobs = Sequence[tuple[Floats, ...]]
T = TypeVar("T")

_VALUES_AT_ONCE = 100_000


@dataclass(frozen=True)
class Contrasts:
    """Makes the pairs of one comparison. Samples are 1-D, or (subjects, fits) where those are crossed."""

    method: Method
    confidence: float

    def means(self, samples: Sequence[Floats]) -> Sequence[TestResult]:
        """Tests whose estimate and interval are those of each group's mean."""
        if samples[0].ndim == 2:
            return [crossed_t(x, 0.0, self.confidence) for x in samples]
        return _stacked(
            lambda x: one_mean_rows(x, None, 0.0, "two-sided", self.confidence), [(x,) for x in samples]
        )

    def paired(self, samples: dict[str, Floats]) -> list[Pair]:
        """Every two groups, which hold the same subjects."""
        return self._matched(list(combinations(samples, 2)), list(combinations(samples.values(), 2)))

    def against(self, samples: dict[str, Floats], value: float) -> list[Pair]:
        """Each group and a fixed value."""
        names = [(name, f"{value:.12g}") for name in samples]
        pairs = self._matched(names, [(x, np.full(x.shape, value)) for x in samples.values()])
        return [replace(pair, test=pair.test.replace("paired", "one-sample")) for pair in pairs]

    def independent(self, samples: dict[str, Floats], shapiro_p: dict[str, float]) -> list[Pair]:
        """Every two groups, which hold different subjects."""
        names, jobs = list(combinations(samples, 2)), list(combinations(samples.values(), 2))
        least = [
            nan if self.method == "rank" else float(np.minimum(shapiro_p[a], shapiro_p[b])) for a, b in names
        ]
        ranks = _stacked(lambda x, y: mann_whitney_rows(x, y, self._rank_options()), jobs)
        if self.method == "rank":
            return self._chosen(names, ranks, ranks, least)
        welch = _stacked(lambda x, y: two_means_rows(x, y, False, "two-sided", self.confidence), jobs)
        if self.method == "mean":
            return self._chosen(names, welch, ranks, least)
        student = _stacked(lambda x, y: two_means_rows(x, y, True, "two-sided", self.confidence), jobs)
        levene_p = [levene(job).p if self._passes(p) else nan for job, p in zip(jobs, least, strict=True)]
        tests = [(student if self._passes(p) else welch)[at] for at, p in enumerate(levene_p)]
        pairs = self._chosen(names, tests, ranks, least)
        return [replace(pair, levene_p=p) for pair, p in zip(pairs, levene_p, strict=True)]

    def _matched(self, names: Sequence[tuple[str, str]], jobs: Jobs) -> list[Pair]:
        ranks: Sequence[TestResult]
        tests: Sequence[TestResult]
        if crossed := any(x.ndim == 2 for x, _ in jobs):
            ranks = [crossed_rank(x, y, self.confidence) for x, y in jobs]
        else:
            ranks = _stacked(lambda x, y: wilcoxon_rows(x, y, 0.0, self._rank_options()), jobs)
        if self.method == "rank":
            return self._chosen(names, ranks, ranks, [nan] * len(jobs))
        if crossed:
            tests = [crossed_t(x, y, self.confidence) for x, y in jobs]
        else:
            tests = _stacked(lambda x, y: one_mean_rows(x, y, 0.0, "two-sided", self.confidence), jobs)
        return self._chosen(
            names, tests, ranks, normality([(subject_means(x), subject_means(y)) for x, y in jobs])
        )

    def _chosen(
        self,
        names: Sequence[tuple[str, str]],
        tests: Sequence[TestResult],
        ranks: Sequence[TestResult],
        shapiro_p: Sequence[float],
    ) -> list[Pair]:
        return [
            Pair.of(
                a,
                b,
                test if self.method != "normality" or self._passes(p) else rank,
                rank_p=rank.p,
                shapiro_p=p,
            )
            for (a, b), test, rank, p in zip(names, tests, ranks, shapiro_p, strict=True)
        ]

    def _passes(self, pretest_p: float) -> bool:
        """A pre-test that is undefined has shown nothing, so it does not pass."""
        return pretest_p >= significance_level(self.confidence)

    def _rank_options(self) -> Options:
        return Options("two-sided", self.confidence, estimate=self.method != "mean")


def normality(jobs: Jobs) -> list[float]:
    """The Shapiro-Wilk p of each sample, or of each two samples' differences."""
    return [p for _, p, _ in _stacked(shapiro_rows, jobs)]


def subject_means(sample: Floats) -> Floats:
    """One value per subject."""
    return sample if sample.ndim == 1 else np.mean(sample, axis=1)


def _stacked(test_rows: Callable[..., Sequence[T]], jobs: Jobs) -> list[T]:
    """Call `test_rows` on stacks of the jobs' samples, and return its results in the jobs' order."""
    alike, results = defaultdict(list), dict[int, T]()
    for place, job in enumerate(jobs):
        alike[tuple(map(len, job))].append(place)
    for sizes, places in alike.items():
        step = max(1, _VALUES_AT_ONCE // sum(sizes))
        for start in range(0, len(places), step):
            batch = places[start : start + step]
            stacks = (np.array(samples) for samples in zip(*(jobs[place] for place in batch), strict=True))
            results.update(zip(batch, test_rows(*stacks), strict=True))
    return [results[place] for place in range(len(jobs))]
