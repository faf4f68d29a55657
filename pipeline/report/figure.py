"""The colour bars of prediction against truth, as a figure for a paper."""

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from pipeline.report.drawing import STYLE, add_legend, save
from pipeline.segments import NONE
from pipeline.support.errors import UserError

DEFAULT_RECORDINGS = 6


def _choose(items: list[dict[str, Any]], name: str, option: str) -> dict[str, Any]:
    for item in items:
        if item["name"] == name:
            return item
    raise UserError(
        f"{option} {name}: there is none; use one of {', '.join(i['name'] for i in items[:10])}"
    )


def _legend(kinds: list[dict[str, Any]]) -> dict[str, str]:
    """One entry a colour, which a step shares with the label that it stands for."""
    names: dict[str, dict[str, None]] = {}
    for kind in sorted(kinds, key=lambda kind: kind["order"]):
        names.setdefault(kind["colour"], {})[kind["name"]] = None
    return {colour: " = ".join(own) for colour, own in names.items()}


@matplotlib.rc_context(STYLE)
def save_figure(
    content: dict[str, Any], path: Path, activity_name: str | None, names: list[str]
) -> None:
    activities = content["activities"]
    holding = (
        a for a in activities if all(name in {r["name"] for r in a["recordings"]} for name in names)
    )
    activity = (
        _choose(activities, activity_name, "--activity")
        if activity_name
        else next(holding, activities[0])
    )
    recordings = [_choose(activity["recordings"], name, "--recording") for name in names]

    bars = []
    for recording in recordings or activity["recordings"][:DEFAULT_RECORDINGS]:
        bars.append((recording["name"], recording["found"], activity["steps"], 0.6))
        if "truth" in recording:
            bars.append(("truth", recording["truth"], activity["labels"], 0))
    figure = Figure(figsize=(8, 1.5 + 0.3 * len(bars)), layout="constrained")
    axes = figure.subplots()
    rows: list[float] = []
    for _, lane, kinds, gap in bars:
        rows.append(rows[-1] + 1 + gap if rows else 0)
        starts = lane.get("starts", [0, *lane["stops"][:-1]])
        pieces = list(zip(starts, lane["stops"], lane["values"], strict=True))
        for value in set(lane["values"]) - {NONE}:
            spans = [(start, stop - start) for start, stop, own in pieces if own == value]
            axes.broken_barh(spans, (rows[-1] - 0.45, 0.9), facecolor=kinds[value]["colour"])
    axes.margins(x=0)
    axes.set_yticks(rows, [bar[0] for bar in bars])
    axes.invert_yaxis()
    axes.set(
        xlabel=f"time ({activity['unit']})",
        title=f"{activity['name']}, {content['data']}",
    )
    axes.spines[["top", "right", "left"]].set_visible(False)
    legend = _legend(activity["steps"] + activity.get("labels", []))
    add_legend(figure, list(legend), list(legend.values()))
    save(figure, path)
