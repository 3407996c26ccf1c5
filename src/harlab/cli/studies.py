"""`harlab demo`, `harlab run` and `harlab report`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import harlab
from harlab.cli.console import note, show_table
from harlab.cli.progress import watching
from harlab.errors import OptionError

if TYPE_CHECKING:
    from harlab.study import Results
    from harlab.watcher import Watcher

app = typer.Typer()

StudyFile = Annotated[Path, typer.Argument(help="The study file. `harlab init` writes one.")]


@app.command()
def demo(out: Annotated[Path, typer.Option(help="A new folder.")] = Path("harlab-demo")) -> None:
    """Compare four networks on the bundled smartwatch recordings."""
    show_run(lambda watcher: harlab.demo(out, watcher=watcher))
    note(f"The study file, to copy for your own recordings: {out / 'study.toml'}")


@app.command()
def run(
    study: StudyFile,
    out: Annotated[Path | None, typer.Option(help="A new folder, or this study's own to go on with.")] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, max=1024, help="Fits at once. [default: every core]")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only count the fits and estimate their cost.")
    ] = False,
) -> None:
    """Score a study's models on people they never saw, and write the report."""
    if dry_run:
        with watching("Nothing was written.") as watcher:
            estimate = harlab.dry_run(study, out, jobs=jobs, watcher=watcher)
        typer.echo(estimate)
    elif out is None:
        raise OptionError("Give --out, the folder for the results.")
    else:
        show_run(lambda watcher: harlab.run(study, out, jobs=jobs, scheduler=scheduler, watcher=watcher))


@app.command()
def report(folder: Annotated[Path, typer.Argument(help="A result folder.")]) -> None:
    """Rebuild the report and the tables, also of an unfinished run."""
    _show(harlab.write_report(folder))


def show_run(work: Callable[["Watcher"], "Results"]) -> None:
    with watching("Finished fits are kept: give the same command again to go on.") as watcher:
        from harlab.api.studies import FitsFailedError

        try:
            results = work(watcher)
        except FitsFailedError as error:
            _show(error.results)
            raise
    _show(results)


def _show(results: "Results") -> None:
    metric = results.manifest.evaluation.metric
    if len(results.ranking):
        show_table(results.ranking.rename(columns={"mean": metric}), decimals=3)
        typer.echo()
    typer.echo("\n".join(results.summary()))
    for caution in results.cautions():
        note(f"note: {caution}")
    note(f"The report: {results.folder / 'report.html'}")
