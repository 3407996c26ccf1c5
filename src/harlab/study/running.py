"""Run a study: make the fits that its result folder lacks."""

from contextlib import AbstractContextManager
from pathlib import Path

from pydantic import JsonValue

from harlab.errors import OptionError
from harlab.study import store
from harlab.study.execution import Pool, execute, local_pool
from harlab.study.manifest import Manifest
from harlab.study.outputs import begin_tables, write_tables
from harlab.study.plan import Setting, make_tasks, prepare
from harlab.study.results import Results
from harlab.study.spec import Study
from harlab.watcher import Watcher


def run_study(
    study: Study, folder: Path, *, jobs: int | None, scheduler: str | None, watcher: Watcher
) -> Results:
    if jobs is not None and jobs < 1:
        raise OptionError(f"jobs is {jobs}. Give 1 or more.")
    store.check_ours(folder)
    cohort, setting = prepare(study, watcher)
    tasks = make_tasks(study, setting)
    manifest = Manifest.of(
        cohort,
        kind="run",
        evaluation=study.evaluation,
        models={name: _described(study, setting, name) for name in study.models},
        subjects=setting.subjects,
        spans=study.measures.spans,
    )
    with store.writing(folder) as stored:
        begin_tables(folder, stored, manifest, cohort, tasks)
        missing = stored.missing(tasks)
        watcher.begin(len(tasks) - len(missing), len(tasks))
        if missing:
            with _pool(setting, jobs, scheduler, watcher) as pool:
                for outcomes in execute(pool, missing, watcher.advance):
                    stored.add(outcomes)
        return write_tables(folder)


def _pool(
    setting: Setting, jobs: int | None, scheduler: str | None, watcher: Watcher
) -> AbstractContextManager[Pool]:
    if scheduler is None:
        return local_pool(setting, jobs)
    from harlab.study.cluster import cluster_pool

    watcher.note(f"Fits go to the scheduler at {scheduler}, and wait there while it has no worker.")
    return cluster_pool(setting, scheduler)


def _described(study: Study, setting: Setting, name: str) -> dict[str, JsonValue]:
    table, options = study.models[name], setting.models[name].candidates[0].options()
    if not table.search:
        return options
    fixed = {key: value for key, value in options.items() if key not in table.search}
    return fixed | table.model_dump(include={"search", "budget", "inner_folds"}, exclude_none=True)
