"""`hvq localize`."""

import typer

app = typer.Typer(help="Find when actions happen, from recording-level tags alone.", no_args_is_help=True)
