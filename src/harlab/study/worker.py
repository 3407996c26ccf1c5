"""Runs tasks, in this process or on a cluster's worker."""

import threading
import time
from collections.abc import Sequence
from functools import lru_cache

import jax

from harlab.errors import HarlabError, TrainingError
from harlab.models.compiling import hardware
from harlab.models.recipe import Recipe
from harlab.models.training import Fit, Progress
from harlab.study.learning import Material
from harlab.study.plan import PRECISION, Setting
from harlab.study.scoring import score
from harlab.study.store import Done, Failed, Task

_LARGEST_GROUP = 256


class Stopped(BaseException):
    """Ends a fit between two chunks of steps."""


class Worker:
    """Threads share one worker, and with it each source's prepared inputs."""

    def __init__(self, setting: Setting) -> None:
        self.setting, self.stopping, self._lock = setting, threading.Event(), threading.Lock()
        # Tasks come source by source, so the inputs of a finished source can go.
        self._material = lru_cache(2)(
            lambda name: Material(setting.sources[name], setting.subjects, setting.code)
        )

    def material(self, source: str) -> Material:
        with self._lock:
            return self._material(source)

    def group_size(self, task: Task) -> int:
        """How many such fits to train together: on an accelerator, what fills a third of its memory."""
        candidate, *others = self.setting.models[task.model].candidates
        memory = (jax.devices()[0].memory_stats() or {}).get("bytes_limit")
        if others or not isinstance(candidate.learner, Recipe) or not memory:
            return 1
        material = self.material(task.source)
        each = material.trainer(candidate.learner, material.margin(candidate)).bytes_per_fit()
        return int(min(max(memory // 3 // each, 1), _LARGEST_GROUP))

    def run(self, tasks: Sequence[Task], progress: Progress = lambda share: None) -> list[Done | Failed]:
        """Tasks of one source and model. A fit that fails is reported, and takes no other with it."""
        try:
            return list(self._run(tasks, progress))
        except Exception as error:
            if len(tasks) > 1:
                return [outcome for task in tasks for outcome in self.run([task])]
            kind = "" if isinstance(error, HarlabError) else f"{type(error).__name__}: "
            return [Failed(tasks[0].key, f"{kind}{error}")]

    def _run(self, tasks: Sequence[Task], progress: Progress) -> list[Done]:
        began, search, material = (
            time.perf_counter(),
            self.setting.models[tasks[0].model],
            self.material(tasks[0].source),
        )
        fits = [Fit(task.train, task.seed) for task in tasks]

        def advance(share: float) -> None:
            if self.stopping.is_set():
                raise Stopped
            progress(share / (1 + search.inner_fits(len(fits[0].subjects))))

        # Only tasks that search nothing come in groups, so the first one's choice is that of all.
        candidate, inner_score = search.choose(material, fits[0], advance)
        learnt = zip(tasks, material.learn(candidate, fits, advance), strict=True)
        scored = [(task, *score(model, material, task.test)) for task, model in learnt]
        if not all(scores for _, scores, _ in scored):
            raise TrainingError("The test subjects have no labelled window.")
        seconds = (time.perf_counter() - began) / len(tasks)
        return [
            Done(
                task.key,
                scores,
                answers if task.full else None,
                candidate.searched,
                inner_score,
                seconds,
                hardware(),
                PRECISION,
            )
            for task, scores, answers in scored
        ]
