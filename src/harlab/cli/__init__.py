"""The `harlab` command. Commands import what they need when they run, so that `--help` is instant."""

import atexit
import gc
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import harlab
from harlab.cli import data, models, stats, studies
from harlab.cli.console import note
from harlab.errors import HarlabError

__all__ = ["app"]


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        # Collecting the libraries' objects on the way out would take a tenth of a second.
        atexit.register(gc.freeze)
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (HarlabError, OSError) as error:
            note(f"error: {error}")
            raise typer.Exit(2) from error


app = typer.Typer(
    cls=_Commands,
    help="Recognise human activities from phone and wearable sensors. Start with: harlab demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (studies, data, models):
    app.add_typer(commands.app)
app.add_typer(stats.app, name="stats")


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"harlab {harlab.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass
