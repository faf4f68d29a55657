"""`hvq check`."""

import typer

from pipeline.cli.options import (
    AsJson,
    DataArgument,
    ParamsFile,
    Settings,
    config_for,
    print_table,
)
from pipeline.support.errors import UserError, some
from pipeline.support.files import json_text


def check(
    data: DataArgument,
    settings: Settings = None,
    params: ParamsFile = None,
    as_json: AsJson = False,
) -> None:
    """List what a data folder holds, and every problem with it."""
    config = config_for(data, params, settings)
    from pipeline.commands.check import HEADER, Checked, check_data

    try:
        found = check_data(config)
    except UserError as error:
        if not as_json:
            raise
        found = Checked(problems=[str(error)])
    if as_json:
        keys = "recordings", "notes", "problems"
        typer.echo(json_text({key: getattr(found, key) for key in keys}, None), nl=False)
        raise typer.Exit(1 if found.problems else 0)
    if found.rows:
        print_table(f"Found in {data}", HEADER, found.rows)
    for activity, roles in found.roles.items():
        if roles:
            typer.echo(f"Columns of {activity}:")
        for role, columns in roles.items():
            typer.echo(f"  {role}: {some(columns, 40)}")
    for text in found.notes:
        typer.echo(f"Note: {text}")
    for text in found.problems:
        typer.echo(f"Problem: {text}")
    typer.echo(f"{len(found.problems)} problem(s)." if found.problems else "No problems.")
    raise typer.Exit(1 if found.problems else 0)
