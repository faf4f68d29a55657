"""`hvq states`."""

import typer

app = typer.Typer(help="Find an action and the object's states before and after it.", no_args_is_help=True)
