"""The `hvq` command. Numeric libraries are imported inside commands, so that help is instant."""

from typing import Annotated

import typer

from pipeline import __version__
from pipeline.cli import check, classify, compare, extract, localize, results, run, states
from pipeline.support.console import program

app = typer.Typer(
    help="Find the steps of a procedure in unlabelled recordings.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    check.check,
    run.run,
    run.predict,
    results.name,
    results.export,
    compare.plot,
    compare.compare,
    results.evaluate,
    extract.extract,
):
    app.command()(command)
app.add_typer(classify.app, name="classify")
app.add_typer(localize.app, name="localize")
app.add_typer(states.app, name="states")


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"hvq {__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    with program():
        app()
