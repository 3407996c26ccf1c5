"""Nested search: a fit chooses its options on folds of its own training subjects."""

from dataclasses import dataclass

import numpy as np

from harlab.errors import DataError, TrainingError
from harlab.models.training import Fit, Progress
from harlab.study.choices import Candidate
from harlab.study.learning import Material
from harlab.study.scoring import score


@dataclass(frozen=True)
class Search:
    """The candidates of one model. A model that searches nothing has one."""

    candidates: tuple[Candidate, ...]
    inner_folds: int
    metric: str

    def inner_fits(self, subjects: int) -> int:
        """How many fits it takes to choose, with this many training subjects."""
        return len(self.candidates) * min(self.inner_folds, subjects) if len(self.candidates) > 1 else 0

    def choose(self, material: Material, fit: Fit, progress: Progress) -> tuple[Candidate, float]:
        """The best candidate and its mean score over the training subjects. All share folds and seeds."""
        if len(self.candidates) == 1:
            return self.candidates[0], np.nan
        if len(fit.subjects) < 2:
            raise DataError(
                "A search needs two training subjects or more: one to learn from, one to choose on."
            )
        folds = min(self.inner_folds, len(fit.subjects))
        order = np.random.default_rng(fit.seed).permutation(fit.subjects).tolist()
        tests = [order[at::folds] for at in range(folds)]
        inner = [
            Fit(tuple(sorted(set(order) - set(test))), fit.seed + at + 1) for at, test in enumerate(tests)
        ]
        means = []
        for candidate in self.candidates:
            try:
                learnt = zip(material.learn(candidate, inner, progress), tests, strict=True)
                scores = [one for model, test in learnt for one in score(model, material, test)[0]]
                means.append(float(np.mean([getattr(one, self.metric) for one in scores])))
            except TrainingError:  # a candidate that diverges loses; if all do, the final fit says so
                means.append(0.0)
        return self.candidates[int(np.argmax(means))], max(means)
