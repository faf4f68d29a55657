"""Read true labels, which serve only for scoring."""

import re
from collections import defaultdict
from pathlib import Path

from pipeline.data.labels.formats.tables import COLUMNS as SEGMENT_COLUMNS
from pipeline.data.recording_names import RECORDING_COLUMN, resolve
from pipeline.data.rows import (
    Row,
    index_in,
    number_in,
    read_rows,
    text_in,
)
from pipeline.states.precision import Truth
from pipeline.support.console import note
from pipeline.support.errors import UserError, reading, some

COLUMNS = {
    "clip": RECORDING_COLUMN,
    "label": ("label", "state"),
    "start": ("start", *SEGMENT_COLUMNS["start_seconds"]),
    "stop": ("stop", "end", *SEGMENT_COLUMNS["stop_seconds"]),
    "tracklet": ("tracklet",),
}
STATES = {"before": 1, "1": 1, "after": 2, "2": 2, "none": 0, "0": 0}
CURE = "give a table with the columns clip, start, stop and label"


def _add(truth: Truth, row: Row, line: int, rate: float) -> None:
    label = re.sub(r"^state[ _]?|[.,]0+$", "", row["label"].lower())
    if label not in STATES and label != "action":
        raise UserError(
            f"line {line} has the label {row['label']!r}; use before, action, after or none"
        )
    if label != "action" and row.get("tracklet"):
        number = index_in(row, "tracklet", line)
        if truth.tracklets.setdefault(number, STATES[label]) != STATES[label]:
            raise UserError(f"line {line} gives tracklet {number} a second label; remove one")
        return
    start, stop = number_in(row, "start", line), number_in(row, "stop", line)
    if stop <= start:
        raise UserError(f"line {line} stops at {stop:g}, not after its start; correct it")
    span = start / rate, stop / rate
    if label == "action":
        truth.actions.append(span)
    elif STATES[label]:
        truth.states[STATES[label]].append(span)


def read_truth(path: Path, clips: list[str], rate: float = 1) -> dict[str, Truth]:
    """By clip, under the names in `clips` wherever the file means one of them.

    Times are divided by `rate`.
    """
    truths: dict[str, Truth] = defaultdict(Truth)
    with reading(path, CURE):
        rows = read_rows(path, COLUMNS, ("label", "clip", "start", "stop"), CURE)
        names = resolve({row["clip"] for row in rows.values()}, clips)
        for line, row in rows.items():
            written = text_in(row, "clip", line)
            _add(truths[names.get(written, written)], row, line, rate)
        if not truths.keys() & set(clips):
            raise UserError(f"labels none of the clips; name them as in {some(clips)}")
    if missing := sorted(truths.keys() - set(clips)):
        note(f"labelled clips without a result score 0: {some(missing)}")
    if unlabelled := [name for name in clips if name not in truths]:
        note(f"no labels for {some(unlabelled)}")
    return dict(truths)
