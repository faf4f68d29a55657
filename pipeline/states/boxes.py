"""Read a detector's boxes from CSV: one table for all clips, or a table for each."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pipeline.data.listing import child
from pipeline.data.recording_names import RECORDING_COLUMN, resolve
from pipeline.data.rows import (
    Row,
    index_in,
    number_in,
    read_rows,
    text_in,
)
from pipeline.support.console import note
from pipeline.support.errors import UserError, reading, some

FRAME = ("frame", "frameid", "frameindex", "frameidx", "framenumber")
TIME = ("time", "times", "seconds", "timeseconds")
COLUMNS = {
    "clip": RECORDING_COLUMN,
    "frame": FRAME,
    "time": TIME,
    "frame or time": FRAME + TIME,
    "x1": ("x1", "xmin", "left", "bbleft", "x"),
    "y1": ("y1", "ymin", "top", "bbtop", "y"),
    "x2": ("x2", "xmax", "right"),
    "y2": ("y2", "ymax", "bottom"),
    "cx": ("cx", "xcenter", "xcentre", "centerx"),
    "cy": ("cy", "ycenter", "ycentre", "centery"),
    "width": ("width", "w", "bbwidth"),
    "height": ("height", "h", "bbheight"),
    "score": ("score", "confidence", "conf"),
}
CURE = "give a table with the columns clip, frame (or time), x1, y1, x2 and y2"


class Box(NamedTuple):
    position: float  # a frame's number, or its time
    corners: tuple[float, float, float, float]
    line: int


@dataclass(frozen=True)
class Detections:
    """One clip's boxes."""

    file: Path
    boxes: list[Box]
    in_seconds: bool
    in_fractions: bool  # of the frame's width and height, not in pixels


def _extent(row: Row, line: int, axis: str, size: str) -> tuple[float, float]:
    """Along one axis: from both edges, the first edge and the size, or the centre and the size."""
    if f"{axis}2" in row and f"{axis}1" in row:
        return number_in(row, f"{axis}1", line), number_in(row, f"{axis}2", line)
    if size in row and f"{axis}1" in row:
        edge = number_in(row, f"{axis}1", line)
        return edge, edge + number_in(row, size, line)
    if size in row and f"c{axis}" in row:
        centre, half = number_in(row, f"c{axis}", line), number_in(row, size, line) / 2
        return centre - half, centre + half
    raise UserError(f"needs the columns {axis}1 and {axis}2, or {size} with {axis}1 or c{axis}")


def _box(row: Row, line: int) -> Box:
    (x1, x2), (y1, y2) = _extent(row, line, "x", "width"), _extent(row, line, "y", "height")
    if x2 < x1 or y2 < y1:
        raise UserError(f"line {line} has a box of negative size; give the top left corner first")
    position = index_in(row, "frame", line) if "frame" in row else number_in(row, "time", line)
    return Box(position, (x1, y1, x2, y2), line)


def _read(
    path: Path, clips: list[str], owner: str | None, min_score: float | None
) -> dict[str, Detections]:
    """`owner` is the clip that all rows belong to, if the file is named after one."""
    needed = ["frame or time"]
    if owner is None:
        needed.append("clip")
    if min_score is not None:
        needed.append("score")
    by_clip: dict[str, list[Box]] = defaultdict(list)
    empty = 0
    with reading(path, CURE):
        rows = read_rows(path, COLUMNS, needed, CURE)
        names = resolve({owner or row["clip"] for row in rows.values()}, clips)
        for line, row in rows.items():
            if min_score is not None and number_in(row, "score", line) < min_score:
                continue
            box = _box(row, line)
            if box.corners[0] == box.corners[2] or box.corners[1] == box.corners[3]:
                empty += 1
            else:
                written = owner or text_in(row, "clip", line)
                by_clip[names.get(written, written)].append(box)
    if empty:
        note(f"{path}: left out {empty} boxes without an area")
    if strays := sorted(by_clip.keys() - set(clips)):
        note(f"{path}: boxes without a video: {some(strays)}")
    in_seconds = not any("frame" in row for row in rows.values())
    in_fractions = all(max(box.corners) < 2 for boxes in by_clip.values() for box in boxes)
    return {
        name: Detections(path, by_clip[name], in_seconds, in_fractions)
        for name in clips
        if name in by_clip
    }


def find_boxes(
    videos: Mapping[str, Path], given: str | None, min_score: float | None
) -> dict[str, Detections] | None:
    """From the given table or folder, else from beside the videos. None if there is no table."""
    if given and not Path(given).is_dir():
        file = Path(given)
        return _read(file, list(videos), file.stem if file.stem in videos else None, min_score)
    folders: dict[Path, list[str]] = defaultdict(list)
    for name, video in videos.items():
        folders[Path(given) if given else video.parent].append(name)
    tables = []
    for folder, names in folders.items():
        if shared := child(folder, "boxes.csv"):
            tables.append(_read(shared, names, None, min_score))
        else:
            files = {name: folder / f"{name}.csv" for name in names}
            tables += [_read(f, [n], n, min_score) for n, f in files.items() if f.is_file()]
    if given and not tables:
        raise UserError(f"{given} holds no boxes; add boxes.csv, or a <clip>.csv for each video")
    return {name: found for table in tables for name, found in table.items()} if tables else None
