"""Figures of several runs: their steps under one truth, and a score against a swept parameter."""

import textwrap
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from pipeline.comparison.runs import ScoredRun, check_comparable, check_scored, titled
from pipeline.comparison.table import cell_of, check_scores
from pipeline.config import Config
from pipeline.report.colours import colour
from pipeline.report.drawing import STYLE, add_legend, save
from pipeline.segments import NONE, Segments
from pipeline.support.errors import UserError
from pipeline.tracking.records import as_typed

UNMATCHED = "#BBBBBB"
MARKERS = "osD^v<>"
EXAMPLES = "train.examples"


@dataclass(frozen=True)
class Bar:
    title: str
    segments: Segments  # of labels; a higher number is a step that no label was matched with


def _save(figure: Figure, path: Path, caption: str) -> None:
    figure.suptitle(textwrap.fill(caption, int(17 * figure.get_figwidth())), fontsize=7)
    save(figure, path)


@matplotlib.rc_context(STYLE)
def save_bars(
    recordings: dict[str, list[Bar]], labels: Sequence[str], caption: str, path: Path
) -> None:
    """A panel for each recording. A step has the colour of the label that it was matched with."""
    height = 1.2 + sum(0.6 + 0.25 * len(bars) for bars in recordings.values())
    figure = Figure(figsize=(8, height), layout="constrained")
    panels, shown = figure.subplots(len(recordings), squeeze=False)[:, 0], set()
    for axes, (name, bars) in zip(panels, recordings.items(), strict=True):
        for row, bar in enumerate(bars):
            spans = defaultdict(list)
            for start, stop, value in bar.segments.rows():
                spans[min(value, len(labels))].append((start, stop - start))
            for value in spans.keys() - {NONE}:
                fill = colour(value) if value < len(labels) else UNMATCHED
                axes.broken_barh(spans[value], (row - 0.45, 0.9), facecolor=fill)
                shown.add(value)
        axes.margins(x=0)
        axes.set_yticks(range(len(bars)), [bar.title for bar in bars])
        axes.invert_yaxis()
        axes.set_title(name, loc="left")
        axes.spines[["top", "right", "left"]].set_visible(False)
    panels[-1].set_xlabel("frame")
    legend = {labels[n]: colour(n) for n in sorted(shown) if n < len(labels)}
    legend |= {"unmatched step": UNMATCHED} if len(labels) in shown else {}
    add_legend(figure, list(legend.values()), list(legend))
    _save(figure, path, caption)


def _swept(run: ScoredRun, key: str) -> Any:
    value = run.acting.get(key)
    return (value or 0) if key == EXAMPLES else run.acting.get(key, "no effect")


def _caption(runs: Sequence[ScoredRun], key: str, score: str) -> str:
    if key != EXAMPLES:
        check_comparable(runs, [score])
        return runs[0].protocol
    # The one sweep that changes the protocol by its nature. Nothing else in it may.
    check_scored(runs)
    for setting in ("evaluate.matching", "evaluate.background", "evaluate.jsd_bin"):
        if len({run.params.get(setting) for run in runs}) > 1:
            raise UserError(f"these runs differ in {setting}, so they cannot be compared")
    protocols = " ".join(
        dict.fromkeys(
            f"{'With' if _swept(r, key) else 'Without'} examples: {r.protocol}" for r in runs
        )
    )
    return f"Examples are not scored. {protocols}"


@matplotlib.rc_context(STYLE)
def save_sweep(runs: Sequence[ScoredRun], key: str, score: str, path: Path) -> None:
    """A panel for each data set, and a line for each setting of the other parameters."""
    check_scores([score])
    if not any(key in run.acting for run in runs):
        Config().updated({key: Config().flat().get(key)})  # which suggests a spelling
        raise UserError(f"--against {key}: it acts in none of these runs")
    caption, runs = _caption(runs, key, score), titled(runs, without=key)
    values = {as_typed(_swept(run, key)): _swept(run, key) for run in runs}
    numeric = all(type(value) in (int, float) for value in values.values())
    places = values if numeric else {text: place for place, text in enumerate(values)}
    titles = list(dict.fromkeys("" if key == "train.method" else run.title for run in runs))
    sets = list(dict.fromkeys(run.data for run in runs))
    columns = min(len(sets), 3)
    rows = -(-len(sets) // columns)
    figure = Figure(figsize=(max(5, 3.2 * columns), 1 + 2.5 * rows), layout="constrained")
    lines: dict[str, Any] = {}
    for number, data in enumerate(sets, 1):
        axes = figure.add_subplot(rows, columns, number)
        for index, title in enumerate(titles):
            points = defaultdict(list)
            for run in runs:
                if run.data == data and title in ("", run.title):
                    points[places[as_typed(_swept(run, key))]].append(run)
            if cells := {x: cell_of([points[x]], [], score) for x in sorted(points)}:
                lines[title] = axes.errorbar(
                    list(cells),
                    [cell.mean for cell in cells.values()],
                    [cell.spread or 0 for cell in cells.values()],
                    color=colour(index),
                    marker=MARKERS[index % len(MARKERS)],
                    capsize=2,
                )
        if numeric and 0 < 50 * min(places.values()) < max(places.values()):
            axes.set_xscale("log")
        axes.set_xticks(list(places.values()), list(places))
        axes.set(title=data, xlabel=key, ylabel=f"{score} (± over seeds)")
        axes.spines[["top", "right"]].set_visible(False)
    if any(lines):
        figure.legend(lines.values(), list(lines), loc="outside lower center", frameon=False)
    _save(figure, path, caption)
