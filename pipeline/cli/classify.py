"""`hvq classify`."""

import typer

app = typer.Typer(help="Train and apply two-stream and I3D video classifiers.", no_args_is_help=True)
