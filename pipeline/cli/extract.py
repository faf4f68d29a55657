"""`hvq extract`."""

import typer

app = typer.Typer()
