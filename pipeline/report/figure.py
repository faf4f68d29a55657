"""The colour bars of prediction against truth, as a figure for a paper."""

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from pipeline.segments import NONE, Segments
from pipeline.support.errors import UserError
from pipeline.support.files import whole

FORMATS = ("svg", "png", "pdf")
DEFAULT_RECORDINGS = 6


def _choose(items: list[dict[str, Any]], name: str, option: str) -> dict[str, Any]:
    for item in items:
        if item["name"] == name:
            return item
    raise UserError(
        f"{option} {name}: there is none; use one of {', '.join(i['name'] for i in items[:10])}"
    )


def _fill(kind: dict[str, Any]) -> dict[str, Any]:
    colour, pattern = kind["style"]
    return {"facecolor": colour, "hatch": pattern * 3, "edgecolor": "white", "linewidth": 0}


# Dollar signs in a name are text, and an SVG keeps its text editable.
@matplotlib.rc_context({"text.parse_math": False, "svg.fonttype": "none", "font.size": 8})
def save_figure(
    content: dict[str, Any], path: Path, activity_name: str | None, names: list[str]
) -> None:
    form = path.suffix.lower().removeprefix(".")
    if form not in FORMATS:
        raise UserError(f"--out {path}: end the name with one of {', '.join(FORMATS)}")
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
        bars.append((recording["name"], recording, activity["steps"], recording["rate"], 0.6))
        if "truth" in recording:
            bars.append(("truth", recording["truth"], activity["labels"], recording["rate"], 0))
    figure = Figure(figsize=(8, 1.5 + 0.3 * len(bars)), layout="constrained")
    axes = figure.subplots()
    rows: list[float] = []
    for _, stored, kinds, rate, gap in bars:
        rows.append(rows[-1] + 1 + gap if rows else 0)
        segments = Segments.from_json(stored)
        for value in set(segments.values.tolist()) - {NONE}:
            spans = [
                (a / rate, (b - a) / rate) for a, b, found in segments.rows() if found == value
            ]
            axes.broken_barh(spans, (rows[-1] - 0.45, 0.9), **_fill(kinds[value]))
    axes.set_yticks(rows, [bar[0] for bar in bars])
    axes.invert_yaxis()
    axes.set(
        xlabel=f"time ({activity['unit']})",
        title=f"{activity['name']}, {content['data']}",
        xlim=(0, None),
    )
    axes.spines[["top", "right", "left"]].set_visible(False)
    shown = {
        (kind["name"], *kind["style"]): kind
        for kind in activity["steps"] + activity.get("labels", [])
    }
    handles = [Patch(**_fill(kind)) for kind in shown.values()]
    figure.legend(
        handles,
        [kind["name"] for kind in shown.values()],
        loc="outside lower center",
        ncols=5,
        frameon=False,
    )
    with whole(path) as partial:
        figure.savefig(partial, format=form, dpi=300)
