"""`harlab train`, `predict`, `evaluate` and `export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import harlab
from harlab.cli.console import note
from harlab.cli.progress import watching
from harlab.cli.studies import StudyFile, show_run

if TYPE_CHECKING:
    from harlab.data import Source

app = typer.Typer()

ModelFile = Annotated[Path, typer.Argument(help="A .harlab file from `harlab train`.")]
_RECORDING = (
    "A file, folder or zip; DEVICE=PATH for each device of a model that has several; or a study file."
)


@app.command()
def train(
    study: StudyFile,
    model: Annotated[str, typer.Option(help="One of the study's models, or mlp, cnn, lstm or cnn-lstm.")],
    out: Annotated[Path, typer.Option(help="The .harlab file to write.")],
    source: Annotated[str | None, typer.Option(help="One of the study's sources, if it has several.")] = None,
) -> None:
    """Fit one model to all of a study's subjects."""
    with watching("No model was written.") as watcher:
        trained = harlab.train(study, model, source=source, out=out, watcher=watcher)
    typer.echo(f"Wrote {out}, learnt from {trained.origin.subjects} subjects: {trained.signature.summary()}")


@app.command()
def predict(
    model: Annotated[Path, typer.Argument(help="A .harlab file, or a .tflite file that harlab exported.")],
    recordings: Annotated[list[str], typer.Argument(help=_RECORDING)],
    out: Annotated[Path, typer.Option(help="The CSV file to write, with a row for each window.")],
    bouts: Annotated[
        Path | None, typer.Option(help="Also write a row for each stretch of one activity.")
    ] = None,
    measures: Annotated[
        Path | None, typer.Option(help="Also write time, bouts and spans for each recording.")
    ] = None,
    rate: Annotated[float | None, typer.Option(help="Hz, for recordings with no time.")] = None,
    unit: Annotated[
        list[str] | None,
        typer.Option(metavar="SENSOR=UNIT", help="A unit that the files do not state, such as acc=g."),
    ] = None,
    sign: Annotated[
        Literal["android", "ios"] | None,
        typer.Option(help="The sign of acceleration, in files that do not show which system wrote them."),
    ] = None,
) -> None:
    """Label new recordings."""
    from harlab.data import DataPlan

    given = {
        "recorded_rate": rate,
        "sign": sign,
        "units": dict(pair.partition("=")[::2] for pair in unit or ()),
    }
    options = DataPlan.from_tables({"data": {"files": "*", **given}}, name="--rate or --unit").data.options
    with watching("Nothing was written.") as watcher:
        rows = harlab.predict(
            model, _sources(recordings), out, bouts=bouts, measures=measures, options=options, watcher=watcher
        )
    note(f"Wrote {rows:,} windows to {out}.")


@app.command()
def evaluate(
    model: ModelFile, study: StudyFile, out: Annotated[Path, typer.Option(help="A new folder.")]
) -> None:
    """Score a finished model on a new cohort."""
    show_run(lambda watcher: harlab.evaluate(model, study, out, watcher=watcher))


@app.command()
def export(
    model: ModelFile,
    out: Annotated[Path, typer.Option(help="The folder for the exported model and its card.")],
    format: Annotated[
        Literal["tflite", "keras"], typer.Option(help="For a phone, or for Keras 3.")
    ] = "tflite",
    int8: Annotated[
        bool, typer.Option("--int8", help="Store the weights in a quarter of the space.")
    ] = False,
    check: Annotated[
        list[str] | None,
        typer.Option(metavar="RECORDING", help=f"Check on this, not on made-up windows. {_RECORDING}"),
    ] = None,
    name: Annotated[str | None, typer.Option(help="The model's name. [default: that of its file]")] = None,
    version: Annotated[int, typer.Option(min=0, help="The model's version.")] = 1,
    author: Annotated[str | None, typer.Option(help="For the model's metadata.")] = None,
) -> None:
    """Write a model for Android or Keras, after checking that it gives the same answers."""
    recording, *others = _sources(check) if check else [None]
    if others:
        raise typer.BadParameter("Give one recording, or a study file for many.", param_hint="--check")
    typer.echo(
        harlab.export_model(
            model, out, format=format, int8=int8, check=recording, name=name, version=version, author=author
        )
    )


def _sources(arguments: list[str]) -> list["Source"]:
    """Neighbouring DEVICE=PATH arguments are one recording, until a device comes again."""
    sources: list[str | dict[str, str]] = []
    for argument in arguments:
        device, equals, path = argument.partition("=")
        if not equals or Path(argument).exists():
            sources.append(argument)
        elif sources and isinstance(sources[-1], dict) and device not in sources[-1]:
            sources[-1][device] = path
        else:
            sources.append({device: path})
    return list(sources)
