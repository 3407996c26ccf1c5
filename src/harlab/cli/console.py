"""The two output streams. Markup is off, so that users' labels and paths print as they are."""

from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    import pandas as pd


def note(text: str) -> None:
    """Write progress or a remark to standard error."""
    typer.echo(text, err=True)


def show_table(frame: "pd.DataFrame", decimals: int | None = None) -> None:
    """Write a table of results to standard output. Cells are never cut to fit the terminal."""

    def shown(value: float) -> str:
        if decimals is not None:
            return f"{value:.{decimals}f}"
        return f"{value:.0f}" if 1e3 <= abs(value) < 1e15 else f"{value:.4g}"

    typer.echo(frame.to_string(index=False, float_format=shown, na_rep="-"))
