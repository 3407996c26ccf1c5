"""The same tasks on Dask distributed."""

import time
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

from harlab.errors import OptionError, TrainingError, needs_extra
from harlab.models.training import Progress
from harlab.study.execution import Outcomes, Pool
from harlab.study.plan import Setting, engine_version
from harlab.study.store import Failed, Task
from harlab.study.worker import Worker

with needs_extra("cluster", "Running on a scheduler"):
    import distributed

_distributed: Any = distributed


class _Guest(_distributed.WorkerPlugin):  # type: ignore[misc]
    """The scheduler gives a plugin once to each worker, also to one that joins late or is restarted."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    def setup(self, worker: object) -> None:
        self.worker = Worker(self.setting)

    def teardown(self, worker: object) -> None:
        self.worker.stopping.set()


def _call(guest: str, method: str, argument: object) -> Any:
    worker = _distributed.get_worker().plugins[guest].worker
    if worker.setting.engine != engine_version():
        raise TrainingError("A worker has another version of harlab. Install the same one everywhere.")
    return getattr(worker, method)(argument)


@contextmanager
def cluster_pool(setting: Setting, address: str) -> Iterator[Pool]:
    try:
        client = _distributed.Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OptionError(
            f"No scheduler answers at {address} ({error}). Start one with `dask scheduler`."
        ) from error
    guest = f"harlab-{uuid.uuid4().hex}"

    def submit(tasks: Sequence[Task], progress: Progress) -> Future[Outcomes]:
        outcomes = Future[Outcomes]()

        def relay(remote: Any) -> None:
            try:
                outcomes.set_result(remote.result())
            except _distributed.KilledWorker:
                message = "Each worker that tried this fit died. Give the workers more memory."
                outcomes.set_result([Failed(task.key, message) for task in tasks])
            except BaseException as error:
                message = f"The cluster at {address} stopped the run: {error} The finished fits are kept."
                outcomes.set_exception(TrainingError(message))

        client.submit(_call, guest, "run", tasks, pure=False).add_done_callback(relay)
        return outcomes

    @lru_cache(1)
    def threads_at(second: int) -> int:
        return max(1, sum(client.nthreads().values()))

    try:
        client.register_plugin(_Guest(setting), name=guest)
        yield Pool(
            submit,
            lambda task: client.submit(_call, guest, "group_size", task, pure=False).result(),
            lambda: threads_at(int(time.monotonic())),
        )
    finally:
        with suppress(Exception):  # the scheduler may be what went away
            client.unregister_worker_plugin(guest)
        client.close()
