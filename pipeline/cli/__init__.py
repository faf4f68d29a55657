"""The `hvq` command. Numeric libraries are imported inside commands, so that help is instant."""

import typer

from pipeline.cli import data, results, run
from pipeline.console import one_line_errors

app = typer.Typer(
    help="Find the steps of a procedure in unlabelled recordings.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    data.check,
    run.run,
    run.predict,
    results.name,
    results.export,
    results.plot,
    results.evaluate,
):
    app.command()(command)


def main() -> None:
    with one_line_errors():
        app()
