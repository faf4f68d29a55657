"""The tables of results: writing them, and reading them back to be scored."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pipeline.data.rows import index_in, number_in, read_rows, text_in
from pipeline.states.clips import Clip, ClipLabelling
from pipeline.states.confidence import Verdict
from pipeline.states.precision import ClipPrediction, Interval, Tracklet, precisions
from pipeline.states.true_states import read_truth
from pipeline.states.units import check_units
from pipeline.support.errors import UserError, reading
from pipeline.support.files import csv_text, read_json

ACTIONS = ("clip", "time")
STATES = ("clip", "start", "stop", "state")
TRACKLETS = ("clip", "tracklet", "start", "stop", "state")
SCORES = "scores.json"
BOX = ("x1", "y1", "x2", "y2")


def _tracklet_rows(clip: Clip, labelling: ClipLabelling) -> list[list[Any]]:
    boxes = clip.tracklet_boxes
    return [
        [clip.name, m, *span, labelling.states[m], *([] if boxes is None else boxes[m].round(4))]
        for m, span in enumerate(clip.tracklet_spans)
    ]


def result_tables(
    clips: Sequence[Clip],
    labellings: Sequence[ClipLabelling],
    found: Mapping[str, ClipPrediction],
    skipped: Mapping[str, str],
    verdict: Verdict,
) -> dict[str, str]:
    states = [(name, t.start, t.stop, t.state) for name, f in found.items() for t in f.tracklets]
    tracklets = [row for rows in map(_tracklet_rows, clips, labellings) for row in rows]
    misfits = set(verdict.misfits)
    judged = {name: (value, name not in misfits) for name, value in verdict.confidences.items()}
    actions = [(name, f.time, *judged.get(name, ("", ""))) for name, f in found.items()]
    box = () if clips[0].tracklet_boxes is None else BOX
    return {
        "actions.csv": csv_text((*ACTIONS, "confidence", "fits"), actions),
        "states.csv": csv_text(STATES, states),
        "tracklets.csv": csv_text(TRACKLETS + box, tracklets),
        "skipped.csv": csv_text(("clip", "reason"), skipped.items()),
    }


def _read_actions(path: Path) -> dict[str, ClipPrediction]:
    found: dict[str, ClipPrediction] = {}
    cure = "give the folder that `hvq states fit` or `predict` wrote"
    with reading(path, cure):
        for line, row in read_rows(path, {c: (c,) for c in ACTIONS}, ACTIONS, cure).items():
            name = text_in(row, "clip", line)
            if name in found:
                raise UserError(f"line {line} gives {name} a second action; keep one")
            found[name] = ClipPrediction(number_in(row, "time", line))
        if not found:
            raise UserError(f"has no rows; {cure}")
    return found


def _add_states(
    path: Path, header: tuple[str, ...], found: Mapping[str, ClipPrediction]
) -> dict[str, Interval]:
    """Returns the stretch of each clip that the table and the action cover."""
    extents = {name: (own.time, own.time) for name, own in found.items()}
    cure = f"give a table with the columns {', '.join(header)}"
    with reading(path, cure):
        for line, row in read_rows(path, {c: (c,) for c in header}, header, cure).items():
            state = index_in(row, "state", line)
            if row["clip"] not in found or state > 2:
                raise UserError(f"line {line} needs a clip of actions.csv and the state 1 or 2")
            number = index_in(row, "tracklet", line) if "tracklet" in row else None
            start, stop = number_in(row, "start", line), number_in(row, "stop", line)
            if stop <= start:
                raise UserError(f"line {line} does not stop after its start; correct it")
            first, last = extents[row["clip"]]
            extents[row["clip"]] = min(first, start), max(last, stop)
            if state:
                found[row["clip"]].tracklets.append(Tracklet(start, stop, state, number))
    return {name: extent for name, extent in extents.items() if extent[0] < extent[1]}


def score_folder(truth_file: Path, results: Path, rate: float | None = None) -> dict[str, float]:
    """The times of the truth are divided by `rate`, if the user states one."""
    found = _read_actions(results / "actions.csv")
    truths = read_truth(truth_file, list(found), rate or 1)
    everything = results / "tracklets.csv"
    if any(truth.tracklets for truth in truths.values()):
        extents = _add_states(everything, TRACKLETS, found)
    else:
        extents = _add_states(results / "states.csv", STATES, found)
        if everything.exists():  # it shows how long the clips are
            extents = _add_states(everything, TRACKLETS, _read_actions(results / "actions.csv"))
    unit = read_json(results / SCORES).get("unit") if (results / SCORES).exists() else None
    check_units(truth_file, truths, extents, None if rate else unit)
    return precisions(truths, found)
