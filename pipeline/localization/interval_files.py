"""Read intervals from one file: a table, THUMOS14's lines, or ActivityNet's JSON."""

import math
from collections import defaultdict
from pathlib import Path

from pipeline.data.labels.formats import activitynet, tables
from pipeline.data.recording_names import RECORDING_COLUMN
from pipeline.data.rows import Rows, check_roles, find_table, limited_text, number_in, text_in, tidy
from pipeline.localization.intervals import Annotations, Interval
from pipeline.support.errors import UserError, reading

COLUMNS = {
    "recording": RECORDING_COLUMN,
    "start": (*tables.COLUMNS["start_seconds"], *tables.COLUMNS["start"], "tstart", "starttime"),
    "end": (*tables.COLUMNS["stop_seconds"], *tables.COLUMNS["stop"], "tend", "endtime"),
    "label": tables.COLUMNS["label"],
    "confidence": ("confidence", "score"),
}
ROLES = list(COLUMNS)


def _checked(interval: Interval, place: str) -> Interval:
    if not all(map(math.isfinite, (interval.start, interval.end, interval.confidence))):
        raise UserError(f"{place} has a time or score that is missing or not finite; correct it")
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


def from_rows(rows: Rows, roles: list[str]) -> list[Interval]:
    intervals = []
    for line, row in check_roles(rows, roles, f"give the columns {', '.join(roles)}").items():
        interval = Interval(
            text_in(row, "recording", line),
            number_in(row, "start", line),
            number_in(row, "end", line),
            tidy(text_in(row, "label", line)),
            number_in(row, "confidence", line) if "confidence" in row else 1,
        )
        intervals.append(_checked(interval, f"line {line}"))
    return intervals


def _from_table(lines: list[str], roles: list[str]) -> Annotations:
    table = find_table(lines, {role: COLUMNS[role] for role in roles}, "recording")
    intervals = from_rows(plain_rows(lines, roles) if table is None else table, roles)
    return Annotations(intervals, {interval.recording for interval in intervals})


def _from_json(text: str, scored: bool) -> dict[str, Annotations]:
    videos, predicted = activitynet.read_videos(text)
    if predicted != scored:
        key = "results" if scored else "database"
        raise UserError(f"has no '{key}'; give the annotations first, then the detections")
    subsets: dict[str, Annotations] = defaultdict(Annotations)
    for name, video in videos.items():
        subset = subsets[video.subset.lower()]
        subset.recordings.add(name)
        subset.intervals += [_checked(Interval(name, *found), name) for found in video.found]
    return subsets or {"": Annotations()}


def read_intervals(path: Path, scored: bool) -> dict[str, Annotations]:
    """By subset, which is "" where the file has none. `scored` is for detections."""
    roles = ROLES if scored else ROLES[:-1]
    with reading(path, f"give ActivityNet's JSON or a UTF-8 table of {', '.join(roles)}"):
        text = limited_text(path)
        if path.suffix.lower() == ".json":
            return _from_json(text, scored)
        return {"": _from_table(text.splitlines(), roles)}
