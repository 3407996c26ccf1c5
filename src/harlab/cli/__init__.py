"""The `harlab` command. Commands import what they need when they run, so that `--help` is instant."""

from typing import Any

import typer
from typer.core import TyperGroup

from harlab.cli import data, stats
from harlab.cli.console import note
from harlab.errors import HarlabError

__all__ = ["app"]


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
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
app.add_typer(data.app)
app.add_typer(stats.app, name="stats")
