"""Say what became of an activity's columns, and find those that may be labels in disguise."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from pipeline.data.config import MAX_STEPS
from pipeline.data.features.inventory import Inventory, ReadRecording
from pipeline.data.features.preparation import Prepared
from pipeline.data.features.signals import Signal
from pipeline.data.features.table import Columns
from pipeline.segments import Segments
from pipeline.support.errors import some

MOST_STEADY = 64  # more columns of whole numbers than this are counts or pixels, not labels


def steady_columns(signal: Signal, prepared: Prepared) -> dict[str, Segments]:
    """The columns that could be labels, in frames."""
    values = signal.values()
    with np.errstate(invalid="ignore"):
        whole = np.flatnonzero(~(np.array(values[:32], np.float64) % 1 > 0).any(axis=0))
    steady = {}
    for at in whole if len(whole) <= MOST_STEADY else ():
        column = np.nan_to_num(values[:, at].astype(np.float64), nan=-1, posinf=-1, neginf=-1)
        stops = np.append(np.flatnonzero(np.diff(column)) + 1, len(column))
        levels, name = column[stops - 1], signal.names[at]
        like_labels = len(stops) <= len(column) / 2 and len(np.unique(levels)) <= MAX_STEPS
        if like_labels and not (levels % 1).any() and name not in signal.left_out:
            frames = prepared.sampling.frames_from(stops)
            steady[name] = Segments.from_stops(frames, levels.clip(-(2**53), 2**53))
    return steady


def _like_labels(recording: ReadRecording, column: str) -> bool:
    runs = recording.steady.get(column)
    return runs is not None and 1 < len(runs) <= runs.frames / 20 and len(set(runs.values)) <= 50


def column_notes(inventory: Inventory, columns: Columns, expected: Columns | None) -> Iterator[str]:
    by_reason: dict[str, dict[str, None]] = defaultdict(dict)
    for recording in inventory.recordings.values():
        for column, reason in recording.left_out.items():
            by_reason[reason][column or "(unnamed)"] = None
    for expectable in ("the time", "frame numbers", "not in data.columns"):
        by_reason.pop(expectable, None)
    if by_reason:
        reasons = (f"{some(list(names))} ({reason})" for reason, names in by_reason.items())
        yield f"left out the columns {'; '.join(reasons)}"
    stepped = [
        name
        for name in columns.names or ()
        if not expected and all(_like_labels(own, name) for own in inventory.recordings.values())
    ]
    if stepped and inventory.recordings:
        yield (
            f"took {some(stepped)} for features, though they change in steps as labels do; "
            f"data.columns=-{stepped[0]} leaves one out"
        )
    if columns.preparation.get("egocentric") and not expected:
        yield "poses ignore the animal's place and heading; data.pose=raw keeps them"
    if tables := {own.path.name for own in inventory.recordings.values() if own.part}:
        yield f"{some(sorted(tables))} held several recordings; data.split_by=none keeps one"
