"""Options and output that several commands share."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich import box
from rich.console import Console
from rich.table import Table

from pipeline.config import Config
from pipeline.data.config import DATA_SETS
from pipeline.tracking import Tracker

DataArgument = Annotated[
    str, typer.Argument(metavar="DATA", help=f"A data folder, or one of {', '.join(DATA_SETS)}.")
]
Out = Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder to write to.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", "-S", metavar="KEY=VALUE", help="Set a parameter; may be repeated."),
]
ParamsFile = Annotated[
    Path | None, typer.Option("--params", metavar="FILE", help="A file laid out like params.yaml.")
]
Tracking = Annotated[
    bool, typer.Option("--tracking/--no-tracking", help="Log to MLflow, in ./mlflow.db.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]


def tracker_for(tracking: bool) -> Tracker | None:
    return Tracker(Path.cwd()) if tracking else None


def config_for(data: str, params: Path | None, settings: list[str] | None) -> Config:
    config = Config.load(params, settings)
    if data in DATA_SETS and not Path(data).exists():
        return config.updated({"data.name": data, "data.root": None})
    return config.updated({"data.root": data or "."})


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for index, name in enumerate(header):
        table.add_column(name, justify="right" if index else "left")
    for row in rows:
        table.add_row(*(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row))
    # So wide that no number is ever cut short.
    console = Console(markup=False, highlight=False, emoji=False, width=1000)
    console.print(title)
    console.print(table)
