"""Tables whose rows are not one recording's frames: many recordings, or many rows a frame."""

import re
from pathlib import PureWindowsPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.data.config import Reading
from pipeline.data.features.column_names import (
    ANIMAL,
    PART,
    RECORDING,
    STRETCH,
    find_column,
    is_named,
)
from pipeline.data.features.roles import Roles
from pipeline.data.features.table import Column, Table, check_shape
from pipeline.data.file_kinds import SUFFIXES, VIDEO_SUFFIXES
from pipeline.segments import Floats, Ints
from pipeline.support.errors import UserError, some

FILES = (*SUFFIXES, *VIDEO_SUFFIXES)
SHORTEST = 5  # rows that recordings have on average, at least
PAUSE = 10  # usual steps of the clock


def _spelled(value: Any) -> str:
    whole = isinstance(value, float | np.floating) and value.is_integer()
    return str(int(value) if whole else value).strip()


def _groups(columns: list[NDArray[Any]]) -> tuple[Ints, list[list[str]]]:
    """Each row's group, numbered as they are met, and each group's cells."""
    import pandas as pd

    groups = np.zeros(len(columns[0]), np.int64)
    for values in columns:
        own = pd.factorize(values, use_na_sentinel=False)[0]
        groups = pd.factorize(groups * (own.max() + 1) + own)[0]
    firsts = np.unique(groups, return_index=True)[1]
    return groups, [[_spelled(values[row]) for values in columns] for row in firsts]


def _changes(values: NDArray[Any]) -> NDArray[np.bool_]:
    import pandas as pd

    return np.diff(pd.factorize(values)[0]) != 0


def _axis(table: Table, roles: Roles) -> Floats | None:
    """What tells one frame from the next: the time, or else the frame numbers."""
    if roles.readings:
        return roles.readings.values
    return None if roles.frame is None else table.columns[roles.frame].values.astype(np.float64)


def _parts_recordings(column: Column, reason: str, axis: Floats | None) -> bool:
    if reason not in ("an id", "text") or is_named(column, ANIMAL, PART):
        return False
    changes = _changes(column.values)
    count = len(_groups([column.values])[1])
    if count < 2 or (axis is None and count == 2 and 1 < changes.sum() < len(changes) / 3):
        return False  # the latter is a switch, such as "run"
    if is_named(column, RECORDING):
        return count * SHORTEST <= len(column.values)
    if changes.sum() * SHORTEST > len(changes) or axis is None:
        return is_named(column, STRETCH) and changes.sum() * SHORTEST <= len(changes)
    # Trials on a clock that runs on without a break are one recording.
    steps = np.diff(axis) * np.sign(np.nanmedian(np.diff(axis)) or 1)
    paused = steps > PAUSE * np.nanmedian(np.abs(steps)) if is_named(column, STRETCH) else False
    return bool(((steps < 0) | paused)[changes].all())


def _stem(cell: str) -> str:
    return PureWindowsPath(cell).stem if cell.lower().endswith(FILES) else cell


def _file_name(cells: list[str]) -> str:
    """A recording's name becomes that of its result files."""
    return re.sub(r'^\.|[\\/:*?"<>|\x00-\x1f]', "_", "_".join(cells)[-120:]) or "_"


def split_recordings(table: Table, roles: Roles, data: Reading) -> dict[str, Ints | slice]:
    """The rows of each recording by its id, which is empty for a table of one."""
    if data.split_by and data.split_by[0].lower() == "none":
        ids = []
    elif data.split_by:
        ids = [find_column(table, name, "data.split_by") for name in data.split_by]
    else:
        axis, reasons = _axis(table, roles), sorted(roles.left_out.items())
        ids = [at for at, why in reasons if _parts_recordings(table.columns[at], why, axis)]
    roles.left_out |= dict.fromkeys(ids, "the recording's id")
    if not ids:
        return {"": slice(None)}
    groups, cells = _groups([table.columns[at].values for at in ids])
    for at in ids:  # an id that tells all apart needs no other beside it
        if len(own := _groups([table.columns[at].values])[1]) == len(cells):
            cells = own
            break
    rows = np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])
    names = [_file_name(list(map(_stem, own))) for own in cells]
    if len(set(names)) < len(names):  # files of one name in different folders
        names = list(map(_file_name, cells))
    if len({name.casefold() for name in names}) < len(names):
        raise UserError(f"has ids that differ only in case or punctuation ({some(sorted(names))})")
    return dict(zip(names, rows, strict=True))


def find_keys(table: Table, roles: Roles, rows: Ints | slice, axis: Floats | None) -> list[Column]:
    """The columns that tell apart the rows of one frame: the animal, the landmark, the sensor."""
    named, others = [], []
    for at, reason in sorted(roles.left_out.items()):
        column = table.columns[at]
        if reason in ("an id", "text") and (changes := _changes(column.values[rows])).any():
            if is_named(column, ANIMAL, PART):
                named.append((column, changes.mean()))
            elif changes.mean() > 0.5:
                others.append(column)
    frames = len(np.unique(axis)) if axis is not None else 0
    if axis is not None and frames < len(axis):
        for keys in filter(None, [[column for column, _ in named], *([own] for own in others)]):
            cells = [key.values[rows] for key in keys]
            count = len(_groups(cells)[1])
            distinct = len(np.unique(_groups(cells)[0] * len(axis) + _ranks(axis))) == len(axis)
            if distinct and count * frames <= (10 if named else 2) * len(axis):
                return keys
    if mixed := [column.name for column, changing in named if changing > 0.3]:
        raise UserError(
            f"mixes the rows of several values of {mixed[0]} that do not share their frames; "
            f"save one row per frame, or make each a recording with data.split_by={mixed[0]}"
        )
    return []


def _ranks(axis: Floats) -> Ints:
    return np.unique(axis, return_inverse=True)[1]


def widen(
    columns: list[Column], keys: list[Column], rows: Ints | slice, axis: Floats
) -> tuple[list[Column], Ints]:
    """From long form to a row per frame. Also returns each frame's first row among `rows`."""
    _, firsts, frames = np.unique(axis, return_index=True, return_inverse=True)
    groups, cells = _groups([key.values[rows] for key in keys])
    check_shape((len(firsts), len(cells) * len(columns)))
    wide = np.full((len(cells), len(columns), len(firsts)), np.nan)
    for at, column in enumerate(columns):
        wide[groups, at, frames] = column.values[rows]
    marks = ["/" if is_named(key, ANIMAL) else "." for key in keys]
    prefixes = ["".join(map(str.__add__, own, marks)) for own in cells]
    # In natural order, whichever came first in this file.
    order = sorted(range(len(cells)), key=lambda n: [(len(cell), cell) for cell in cells[n]])
    return [
        Column(prefixes[group] + column.name, wide[group, at])
        for group in order
        for at, column in enumerate(columns)
    ], firsts
