"""Run a study and write its report."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from harlab import data
from harlab.errors import TrainingError
from harlab.report.page import write_page
from harlab.study import Results, Study
from harlab.watcher import LOGGING, Watcher

if TYPE_CHECKING:
    from harlab.study.estimate import Estimate

Where = str | os.PathLike[str]


class FitsFailedError(TrainingError):
    """Some fits failed. `results` holds those of the others, which are stored and reported as usual."""

    def __init__(self, results: Results) -> None:
        first = results.failures.iloc[0]
        super().__init__(
            f"{len(results.failures)} of {results.planned} fits failed; failures.csv lists them, and the "
            f"same command tries them again. The first, of models.{first['model']}: {first['failure']}"
        )
        self.results = results


def as_study(study: Where | Study) -> Study:
    return Study.read(study) if isinstance(study, str | os.PathLike) else study


def load_cohort(study: Where | Study) -> data.Cohort:
    """Read a study's recordings, and cut each source into labelled windows."""
    return data.load_cohort(as_study(study))


def run(
    study: Where | Study,
    out: Where,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    watcher: Watcher = LOGGING,
) -> Results:
    """Make the study's fits that the folder `out` lacks, then write its tables and its report.

    `jobs` fits run at once; by default, one on each core. With `scheduler`, they run on that Dask cluster.
    """
    plan = as_study(study)
    from harlab.study.running import run_study  # JAX

    results = run_study(plan, Path(out), jobs=jobs, scheduler=scheduler, watcher=watcher)
    write_page(results)
    if len(results.failures):
        raise FitsFailedError(results)
    return results


def dry_run(
    study: Where | Study, out: Where | None = None, *, jobs: int | None = None, watcher: Watcher = LOGGING
) -> "Estimate":
    """Count the fits that `out` lacks, and estimate their time and memory. Writes nothing."""
    from harlab.study.estimate import estimate_study

    return estimate_study(as_study(study), None if out is None else Path(out), jobs, watcher)


def demo(out: Where = "harlab-demo", *, watcher: Watcher = LOGGING) -> Results:
    """Write the bundled recordings and their study file into `out`, and run that study there."""
    from harlab.study.demo import write_sample

    return run(write_sample(Path(out)), out, watcher=watcher)


def write_report(folder: Where) -> Results:
    """Make a result folder's tables, figures and report.html again from its stored fits, finished or not."""
    from harlab.study.outputs import write_tables

    results = write_tables(Path(folder))
    write_page(results)
    return results
