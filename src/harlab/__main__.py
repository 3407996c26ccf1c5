"""`python -m harlab`."""

from harlab.cli import app

app(prog_name="harlab")
