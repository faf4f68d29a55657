"""Annotations with a header: segment tables, BORIS aggregated events, and a label per row."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

from pipeline.data.labels.formats.annotation import Annotation, Span, from_frames
from pipeline.data.rows import Rows, find_header, find_table, whole_number
from pipeline.support.errors import UserError

COLUMNS = {  # each role's names, the preferred one first
    "start": ("start", "startframe"),
    "stop": ("stop", "end", "stopframe", "endframe"),
    "start_seconds": ("starts", "startseconds"),
    "stop_seconds": ("stops", "stopseconds", "ends", "endseconds"),
    "label": ("label", "labels", "behavior", "behaviour", "step", "class", "action"),
    "recording": ("recording", "observationid"),
    "activity": ("activity",),
}


def _position(text: str, line: int, in_seconds: bool) -> float:
    if in_seconds and re.fullmatch(r"\d+([.,]\d*)?([eE][-+]?\d\d?)?", text):
        return float(text.replace(",", "."))
    if (frame := whole_number(text)) is not None:
        return frame
    cure = (
        "a time in seconds"
        if in_seconds
        else ("a frame number, or name the columns start_seconds and stop_seconds")
    )
    raise UserError(f"line {line} has {text!r} as start or stop; give {cure}")


def read(lines: list[str]) -> list[Annotation] | None:
    table = find_table(lines, COLUMNS, needed="label")
    if table is None:
        if (header := find_header(lines, COLUMNS, "start")) and "stop" in header.positions:
            raise UserError("has no column named label or step; add one")
        return None
    groups: dict[tuple[str | None, str | None], Rows] = defaultdict(dict)
    for line, row in table.items():
        if row.get("recording") == "":
            raise UserError(f"line {line} names no recording; fill in the cell")
        groups[row.get("activity") or None, row.get("recording")][line] = row
    return [
        replace(_annotation(rows), activity=activity, recording=recording)
        for (activity, recording), rows in groups.items()
    ]


def _annotation(rows: Rows) -> Annotation:
    roles = next(iter(rows.values())).keys()
    in_seconds = not {"start", "stop"} <= roles
    start, stop = ("start_seconds", "stop_seconds") if in_seconds else ("start", "stop")
    if not {start, stop} <= roles:
        if any(role.startswith(("start", "stop")) for role in roles):
            raise UserError("needs both a start and a stop column; add the missing one")
        return from_frames(row["label"] for row in rows.values())
    spans: list[Span] = sorted(
        (
            _position(row[start], line, in_seconds),
            _position(row[stop], line, in_seconds),
            row["label"],
        )
        for line, row in rows.items()
    )
    if not in_seconds and len(spans) > 2 and all(b[0] - a[1] == 1 for a, b in pairwise(spans)):
        raise UserError(
            "every segment starts one frame after the last one stops, so stops seem to be "
            "included; count frames from 0 and exclude the stop"
        )
    return Annotation(spans, in_seconds)
