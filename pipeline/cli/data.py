"""`hvq check`."""

import typer

from pipeline.cli.options import DataArgument, ParamsFile, Settings, config_for, print_table


def check(data: DataArgument, settings: Settings = None, params: ParamsFile = None) -> None:
    """List what a data folder holds, and every problem with it."""
    config = config_for(data, params, settings)
    from pipeline.commands.check import HEADER, check_data

    rows, notes, problems = check_data(config)
    if rows:
        print_table(f"Found in {data}", HEADER, rows)
    for text in notes:
        typer.echo(f"Note: {text}")
    for text in problems:
        typer.echo(f"Problem: {text}")
    typer.echo(f"{len(problems)} problem(s)." if problems else "No problems.")
    raise typer.Exit(1 if problems else 0)
