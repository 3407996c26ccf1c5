"""What a study will cost, from a short trial of each of its models."""

import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from joblib import cpu_count

from harlab.data import UNLABELLED
from harlab.models.recipe import Recipe
from harlab.models.training import Fit
from harlab.study import store
from harlab.study.choices import Candidate
from harlab.study.learning import Material
from harlab.study.plan import make_tasks, prepare
from harlab.study.spec import Study
from harlab.study.worker import Stopped, Worker
from harlab.watcher import Watcher

_TRIED_CANDIDATES = 4
_TRIED_SUBJECTS = 3
# Bytes for the libraries and compiled programs, for each byte of signal, and for each fit.
_BASE_BYTES, _SIGNAL_FACTOR, _BYTES_PER_FIT = 750e6, 8, 3000


@dataclass(frozen=True)
class Estimate:
    """`seconds` is the training time on this machine, scaled up from a short trial, so it is rough."""

    fits: int
    missing: int  # those not yet in the result folder
    inner_fits: int  # that the searches of the missing ones add
    jobs: int
    seconds: float
    memory_bytes: float

    def __str__(self) -> str:
        size, unit = next(
            (size, unit)
            for size, unit in ((3600, "h"), (60, "min"), (1, "s"))
            if self.seconds >= 2 * size or size == 1
        )
        inner = f", and {self.inner_fits:,} inner fits for search" if self.inner_fits else ""
        return (
            f"{self.fits:,} fits, {self.missing:,} still to do{inner}.\n"
            f"Estimated training time with {self.jobs} at once: {self.seconds / size:.0f} {unit}; compiling "
            "and the report add some seconds. "
            f"Estimated memory: {self.memory_bytes / 1e9:.1f} GB."
        )


def estimate_study(study: Study, folder: Path | None, jobs: int | None, watcher: Watcher) -> Estimate:
    (_, setting), jobs = prepare(study, watcher), jobs or cpu_count()
    missing = tasks = make_tasks(study, setting)
    if folder and (folder / store.NAME).is_file():
        with store.reading(folder) as stored:
            missing = stored.missing(tasks)
    worker, seconds, inner = Worker(setting), 0.0, 0
    for (source, model), task in {(task.source, task.model): task for task in missing}.items():
        material, search = worker.material(source), setting.models[model]
        tried = search.candidates[:: len(search.candidates) // _TRIED_CANDIDATES + 1]
        rates = [
            _seconds_per_unit(material, candidate, Fit(task.train[:_TRIED_SUBJECTS], 0))
            for candidate in tried
        ]
        each = np.sum(material.windows.label != UNLABELLED) / len(setting.subjects)
        for size, count in Counter(
            len(t.train) for t in missing if (t.source, t.model) == (source, model)
        ).items():
            folds = max(2, min(search.inner_folds, size))
            for fits, windows in ((1, each * size), (search.inner_fits(size), each * size * (1 - 1 / folds))):
                cost = np.mean([rate * _units(one, windows) for rate, one in zip(rates, tried, strict=True)])
                seconds += count * fits * float(cost)
            inner += count * search.inner_fits(size)
    signals = [windows.signal.nbytes for windows in setting.sources.values()]
    memory = _BASE_BYTES + sum(signals) + _SIGNAL_FACTOR * max(signals) + _BYTES_PER_FIT * len(tasks)
    return Estimate(len(tasks), len(missing), inner, jobs, seconds / min(jobs, cpu_count()), memory)


def _units(candidate: Candidate, windows: float) -> float:
    """What a fit's time grows with: steps for harlab's networks, windows for other models."""
    return (
        candidate.learner.steps(max(1, round(windows))) if isinstance(candidate.learner, Recipe) else windows
    )


def _seconds_per_unit(material: Material, candidate: Candidate, fit: Fit) -> float:
    marks = [(time.perf_counter(), 0.0)]

    def mark(share: float) -> None:
        marks.append((time.perf_counter(), share))
        if len(marks) > 3:
            raise Stopped

    for _ in range(2):  # the first trial also prepares inputs and compiles
        marks[:] = [(time.perf_counter(), 0.0)]
        with suppress(Stopped):
            list(material.learn(candidate, [fit], mark))
    windows = np.sum(material.windows.label[material.rows(fit.subjects)] != UNLABELLED)
    return (marks[-1][0] - marks[0][0]) / sum(share for _, share in marks) / _units(candidate, windows)
