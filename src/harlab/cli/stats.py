"""`harlab stats`."""

import typer

app = typer.Typer()
