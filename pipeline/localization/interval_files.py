"""Read intervals from one file: a table, THUMOS14's lines, or ActivityNet's JSON."""

import json
import math
import re
from collections import defaultdict
from pathlib import Path

from pipeline.data.annotations import activitynet, tables
from pipeline.data.annotations.reader import MAX_BYTES
from pipeline.errors import UserError, reading
from pipeline.files import read_text
from pipeline.localization.intervals import Annotations, Interval

COLUMNS = {
    "recording": (*tables.COLUMNS["recording"], "video", "videoid", "filename", "file", "clip"),
    "start": (*tables.COLUMNS["start_seconds"], *tables.COLUMNS["start"], "tstart", "starttime"),
    "end": (*tables.COLUMNS["stop_seconds"], *tables.COLUMNS["stop"], "tend", "endtime"),
    "label": tables.COLUMNS["label"],
    "confidence": ("confidence", "score"),
}
ROLES = list(COLUMNS)
Rows = dict[int, tables.Row]  # by line number


def limited_text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"is larger than the limit of {MAX_BYTES >> 30} GiB; split it")
    return read_text(path)


def _checked(interval: Interval, place: str) -> Interval:
    if not all(map(math.isfinite, (interval.start, interval.end, interval.confidence))):
        raise UserError(f"{place} has a number that is not finite; correct or remove it")
    if interval.end < interval.start:
        raise UserError(f"{place} ends at {interval.end:g}, before its start; correct it")
    return interval


def plain_rows(lines: list[str], roles: list[str]) -> Rows:
    """Lines without a header, their values parted by white space."""
    rows = {number: line.split() for number, line in enumerate(lines, 1) if line.strip()}
    for number, cells in rows.items():
        if len(cells) != len(roles):
            raise UserError(
                f"line {number} does not read '{' '.join(roles)}'; correct it, "
                "or for a table add a header with these names"
            )
    return {number: dict(zip(roles, cells, strict=True)) for number, cells in rows.items()}


def from_rows(rows: Rows) -> list[Interval]:
    numeric = ("start", "end", "confidence")
    commas = [row[role] for row in rows.values() for role in numeric if "," in row.get(role, "")]
    if commas and all(re.fullmatch(r"[1-9]\d{0,2},\d{3}(\.\d*)?", cell) for cell in commas):
        raise UserError(
            f"the comma in {commas[0]} may mark thousands; use a decimal point and no grouping"
        )
    intervals = []
    for line, row in rows.items():
        numbers = []
        for cell in (row.get(role, "1") for role in numeric):
            try:
                numbers.append(float(cell.replace(",", ".").replace("−", "-")))
            except ValueError:
                raise UserError(f"line {line} has {cell!r} where a number belongs") from None
        if not row["recording"] or not row["label"]:
            raise UserError(f"line {line} lacks its recording or label; fill in the cell")
        start, end, confidence = numbers
        interval = Interval(row["recording"], start, end, tables.tidy(row["label"]), confidence)
        intervals.append(_checked(interval, f"line {line}"))
    return intervals


def _from_table(lines: list[str], roles: list[str]) -> Annotations:
    table = tables.find_table(lines, {role: COLUMNS[role] for role in roles}, "recording")
    rows = plain_rows(lines, roles) if table is None else table
    if missing := [role for role in roles if role not in next(iter(rows.values()), roles)]:
        raise UserError(f"has no column {missing[0]}; give the columns {', '.join(roles)}")
    intervals = from_rows(rows)
    return Annotations(intervals, {interval.recording for interval in intervals})


def _from_json(text: str, scored: bool) -> dict[str, Annotations]:
    document, key = json.loads(text), "results" if scored else "database"
    if key not in document:
        raise UserError(f"has no '{key}'; give the annotations first, then the detections")
    subsets: dict[str, Annotations] = defaultdict(Annotations)
    entries = document[key].items()
    for (name, entry), annotation in zip(entries, activitynet.read(text), strict=True):
        subset = subsets["" if scored else str(entry.get("subset", "")).lower()]
        subset.recordings.add(name)
        for index, span in enumerate(annotation.spans):
            confidence = float(entry[index]["score"]) if scored else 1
            subset.intervals.append(_checked(Interval(name, *span, confidence), name))
    return subsets or {"": Annotations()}


def read_intervals(path: Path, scored: bool) -> dict[str, Annotations]:
    """By subset, which is "" where the file has none. `scored` is for detections."""
    roles = ROLES if scored else ROLES[:-1]
    with reading(path, f"give ActivityNet's JSON or a UTF-8 table of {', '.join(roles)}"):
        text = limited_text(path)
        if path.suffix.lower() == ".json":
            return _from_json(text, scored)
        return {"": _from_table(text.splitlines(), roles)}
