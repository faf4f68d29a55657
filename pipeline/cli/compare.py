"""Commands on one run or several: `hvq compare` and `hvq plot`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from pipeline.cli.results import Activity, Recordings
from pipeline.cli.scores import HEADLINE
from pipeline.support.errors import UserError

Runs = Annotated[
    list[str],
    typer.Argument(
        metavar="RUN...",
        help="Output folders, DVC experiments (a name, or such as 'sweep-*') or MLflow runs.",
    ),
]
Format = Literal["text", "csv", "markdown", "latex"]


def compare(
    runs: Runs,
    score: Annotated[
        list[str] | None, typer.Option(help="By default mof and f1@50; may be repeated.")
    ] = None,
    form: Annotated[Format, typer.Option("--format", case_sensitive=False)] = "text",
) -> None:
    """Print a table of methods against data sets."""
    from pipeline.commands.compare import find_runs
    from pipeline.comparison.formats import render
    from pipeline.comparison.table import compare_runs

    typer.echo(render(compare_runs(find_runs(runs), score or HEADLINE), form), nl=False)


def plot(
    runs: Runs,
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="A .svg, .png or .pdf file.")],
    activity: Activity = None,
    recording: Recordings = None,
    against: Annotated[
        str | None, typer.Option(metavar="KEY", help="Draw a score against this parameter instead.")
    ] = None,
    score: Annotated[str | None, typer.Option(help="With --against; by default mof.")] = None,
) -> None:
    """Save colour bars or the scores of a sweep as a figure."""
    from pipeline.commands.compare import find_runs, plot_one_run, plot_runs

    if (activity or recording) if against else score:
        raise UserError("--score goes with --against, and --activity and --recording without it")
    if against:
        from pipeline.comparison.figures import save_sweep

        save_sweep(find_runs(runs), against, score or "mof", out)
    elif len(runs) > 1 or not Path(runs[0]).is_dir():
        plot_runs(find_runs(runs), activity, recording or [], out)
    else:
        plot_one_run(Path(runs[0]), activity, recording or [], out)
    typer.echo(f"Wrote {out}")
