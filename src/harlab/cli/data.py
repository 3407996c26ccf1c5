"""`harlab init` and `harlab inspect`."""

import typer

app = typer.Typer()
