"""Scores on the console."""

from collections.abc import Mapping, Sequence
from typing import Any

import typer

from pipeline.cli.options import print_table

HEADLINE = ("mof", "f1@50")  # which are sound whether steps recur or not


def print_sentences(summary: Mapping[str, Any]) -> None:
    from pipeline.segmentation.evaluation.metrics import SENTENCES

    for key in SENTENCES:
        if key in summary:
            typer.echo(summary[key])


def print_scores(
    title: str, rows: Sequence[tuple[str, Mapping[str, float]]], summary: Mapping[str, Any]
) -> None:
    from pipeline.segmentation.evaluation.metrics import KEYS

    keys = list(dict.fromkeys([*HEADLINE, *KEYS]))
    print_table(title, ["", *keys], ([name, *(own[key] for key in keys)] for name, own in rows))
    print_sentences(summary)
