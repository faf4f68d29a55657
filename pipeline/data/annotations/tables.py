"""Annotations with a header: segment tables, BORIS aggregated events, and a label per row."""

import csv
import re
import unicodedata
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


def _header(line: str, columns: dict[str, tuple[str, ...]]) -> tuple[dict[str, int], str]:
    """Where the line names each role, and its separator."""
    separator = max("\t;,|", key=line.count) if re.search(r"[\t;,|]", line) else " "
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    names = [re.sub(r"[^a-z0-9]", "", cell.lower()) for cell in cells]
    found = {
        role: names.index(n)
        for role, known in columns.items()
        for n in reversed(known)
        if n in names
    }
    if separator == " " and len(found) < 2:  # one column, whose cells may hold spaces
        return (found if len(cells) == 1 else {}), "\t"
    return found, separator


def find_table(
    lines: list[str], columns: dict[str, tuple[str, ...]], needed: str
) -> dict[int, Row] | None:
    """Rows by line number, under the line that names the `needed` column and the most others."""
    top = lines[:HEADER_LINES]
    headers = {line: _header(line, columns) for line in dict.fromkeys(top)}
    # A word that comes again is a label in a list of frames, not a header.
    candidates = [
        line
        for line, (found, _) in headers.items()
        if needed in found and (len(found) > 1 or lines.count(line) == 1)
    ]
    if not candidates:
        return None
    header = max(candidates, key=lambda line: len(headers[line][0]))
    (positions, separator), above = headers[header], top.index(header) + 1
    below = (f"{line}\n" for line in lines[above:])
    reader, rows = csv.reader(below, delimiter=separator, skipinitialspace=True), {}
    for row in reader:
        cells = dict(enumerate(from_text_cell(cell.strip()) for cell in row))
        if any(cells.values()):
            rows[above + reader.line_num] = {
                role: cells.get(at, "") for role, at in positions.items()
            }
    return rows


def whole_number(text: str) -> int | None:
    """Reads 7, 7.0 and 7E+00. Not 7.000, where the point may group thousands."""
    if re.fullmatch(r"-?\d{1,15}([.,]0{0,2}|([.,]\d+)?[eE]\+?\d\d?)?", text):
        number = float(text.replace(",", "."))
        return int(number) if number.is_integer() else None
    return None


def tidy(name: str) -> str:
    """A label or name on one line, without control characters."""
    spaced = " ".join(unicodedata.normalize("NFC", name).split())
    return "".join(letter for letter in spaced if unicodedata.category(letter) != "Cc")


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
        if {"start", "stop"} <= _header(lines[0], COLUMNS)[0].keys():
            raise UserError("has no column named label or step; add one")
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
