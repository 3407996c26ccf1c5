"""`harlab init` and `harlab inspect`."""

from pathlib import Path
from typing import Annotated

import typer

from harlab.cli.console import note, show_table

app = typer.Typer()


@app.command()
def init(folder: Annotated[Path, typer.Argument(help="The folder that holds the recordings.")]) -> None:
    """Write a commented study.toml for a folder of recordings."""
    from harlab.data import write_study

    path = write_study(folder)
    typer.echo(path.read_text(encoding="utf-8"))
    note(f"Wrote {path}. Check its guesses and any line marked TO DO, then run: harlab inspect {path}")


@app.command()
def inspect(
    path: Annotated[Path, typer.Argument(help="A recording (file, folder or zip), or a study file.")],
    rate: Annotated[
        float | None, typer.Option(min=0.1, max=5000, help="Hz, for a recording with no time.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print everything, for every stream, as JSON.")
    ] = False,
) -> None:
    """Show what harlab sees in a recording, or in a study's data."""
    from harlab.data import ReadOptions, inspect_recording, load_cohort

    if path.suffix.lower() == ".toml":
        from harlab.study import Study

        audit = load_cohort(Study.read(path), allow_copies=True).audit
    else:
        audit = inspect_recording(path, ReadOptions(rate=rate))
    if as_json:
        typer.echo(audit.model_dump_json(indent=2))
    else:
        for title, frame in audit.overview().items():
            typer.echo(title)
            show_table(frame)
            typer.echo()
    for text in audit.notes:
        note(f"note: {text}")
