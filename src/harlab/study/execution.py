"""Spreads tasks over this machine's cores, or over a cluster, and hands back each outcome as it comes."""

import queue
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from harlab.models.training import Progress
from harlab.study.plan import Setting
from harlab.study.store import Done, Failed, Task
from harlab.study.worker import Worker

Outcomes = list[Done | Failed]


@dataclass(frozen=True)
class Pool:
    """Somewhere to run tasks."""

    submit: Callable[[Sequence[Task], Progress], Future[Outcomes]]
    group_size: Callable[[Task], int]
    width: Callable[[], int]  # how many groups run at once


@contextmanager
def local_pool(setting: Setting, jobs: int | None) -> Iterator[Pool]:
    """Threads, which share the data and each compiled program. JAX and NumPy work outside Python's lock."""
    worker, jobs = Worker(setting), jobs or cpu_count()
    threads = ThreadPoolExecutor(jobs, thread_name_prefix="harlab-fit")
    try:
        with threadpool_limits(1):
            yield Pool(lambda *work: threads.submit(worker.run, *work), worker.group_size, lambda: jobs)
    finally:
        worker.stopping.set()
        threads.shutdown(wait=False, cancel_futures=True)


def execute(pool: Pool, tasks: Sequence[Task], progress: Progress) -> Iterator[Outcomes]:
    """Yield whatever has finished since the last time. `progress` gets shares of a fit, from any thread."""
    finished = queue.SimpleQueue[Future[Outcomes]]()
    shown: dict[Future[Outcomes], list[float]] = {}

    def collect() -> Outcomes:
        outcomes: Outcomes = []
        while not outcomes or not finished.empty():
            try:
                future = finished.get(timeout=0.2)  # on Windows, Ctrl-C cannot end a wait with no timeout
            except queue.Empty:
                continue
            outcomes += future.result()
            progress(len(future.result()) - sum(shown.pop(future)))
        return outcomes

    def show(shares: list[float], share: float) -> None:
        shares.append(share)
        progress(share)

    for group in _groups(tasks, pool.group_size):
        # A short queue keeps the workers fed, and memory flat however many fits there are.
        if len(shown) >= 4 * pool.width():
            yield collect()
        shares: list[float] = []
        future = pool.submit(group, partial(show, shares))
        shown[future] = shares
        future.add_done_callback(finished.put)
    while shown:
        yield collect()


def _groups(tasks: Sequence[Task], size_for: Callable[[Task], int]) -> Iterator[list[Task]]:
    """Fits of one source, model and number of training subjects, which take about equally long."""
    sizes: dict[tuple[str, str], int] = {}
    waiting: dict[tuple[str, int], list[Task]] = {}
    for at, task in enumerate(tasks, start=1):
        if (task.source, task.model) not in sizes:
            sizes[task.source, task.model] = size_for(task)
        waiting.setdefault((task.model, task.size), []).append(task)
        if len(waiting[task.model, task.size]) == sizes[task.source, task.model]:
            yield waiting.pop((task.model, task.size))
        if at == len(tasks) or tasks[at].source != task.source:
            yield from waiting.values()
            waiting = {}
