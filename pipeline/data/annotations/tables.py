"""Annotations with a header: segment tables, BORIS aggregated events, and a label per row."""

import csv
import re
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

from pipeline.data.annotations.annotation import Annotation, Span, from_frames
from pipeline.errors import UserError
from pipeline.files import from_text_cell

HEADER_LINES = 30
COLUMNS = {  # each role's names, the preferred one first
    "start": ("start", "startframe"),
    "stop": ("stop", "end", "stopframe", "endframe"),
    "start_seconds": ("starts", "startseconds"),
    "stop_seconds": ("stops", "stopseconds", "ends", "endseconds"),
    "label": ("label", "labels", "behavior", "behaviour", "step", "class", "action"),
    "recording": ("recording", "observationid"),
    "activity": ("activity",),
}
Row = dict[str, str]


def find_table(
    lines: list[str], columns: dict[str, tuple[str, ...]], needed: str
) -> dict[int, Row] | None:
    """Rows by line number, under the first line that names the `needed` column."""
    for index, line in enumerate(lines[:HEADER_LINES]):
        separator = max("\t;,|", key=line.count) if re.search(r"[\t;,|]", line) else " "
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        names = [re.sub(r"[^a-z0-9]", "", cell.lower()) for cell in cells]
        positions = {
            role: names.index(name)
            for role, aliases in columns.items()
            for name in reversed(aliases)
            if name in names
        }
        # A lone word that comes again is a label in a list of frames, not a header.
        if needed in positions and (len(cells) > 1 or line not in lines[index + 1 :]):
            delimiter = separator if len(cells) > 1 else "\t"
            reader = csv.reader(lines[index + 1 :], delimiter=delimiter, skipinitialspace=True)
            rows = {}
            for row in reader:
                if any(cell.strip() for cell in row):
                    padded = [from_text_cell(cell.strip()) for cell in row] + [""] * len(cells)
                    line_number = index + 1 + reader.line_num
                    rows[line_number] = {role: padded[at] for role, at in positions.items()}
            return rows
    return None


def _position(text: str, line: int, in_seconds: bool) -> float:
    if in_seconds and re.fullmatch(r"\d+([.,]\d*)?(e-?\d+)?", text):
        return float(text.replace(",", "."))
    if whole := re.fullmatch(r"(\d+)([.,]0{0,2})?", text):
        return int(whole[1])
    cure = (
        "a time in seconds"
        if in_seconds
        else ("a frame number, or name the columns start_seconds and stop_seconds")
    )
    raise UserError(f"line {line} has {text!r} as start or stop; give {cure}")


def read(lines: list[str]) -> list[Annotation] | None:
    table = find_table(lines, COLUMNS, needed="label")
    if table is None:
        return None
    groups: dict[tuple[str | None, str | None], dict[int, Row]] = defaultdict(dict)
    for line, row in table.items():
        if row.get("recording") == "":
            raise UserError(f"line {line} names no recording; fill in the cell")
        groups[row.get("activity") or None, row.get("recording")][line] = row
    return [
        replace(_annotation(rows), activity=activity, recording=recording)
        for (activity, recording), rows in groups.items()
    ]


def _annotation(rows: dict[int, Row]) -> Annotation:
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
