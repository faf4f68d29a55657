"""Decide what each column of a table is. A name suggests a role; the values must bear it out."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.data.config import TIME_UNITS, Reading
from pipeline.data.features.clock import (
    UNIX_SECONDS,
    Readings,
    is_clock,
    read_clock,
    runs_one_way,
    stated_unit,
)
from pipeline.data.features.column_names import (
    ANIMAL,
    COUNTER,
    FRAME,
    LABEL,
    OTHER_ID,
    PART,
    QUANTITY,
    RECORDING,
    STRETCH,
    SUBFRAME,
    TIME_PART,
    is_named,
)
from pipeline.data.features.table import Column, Table
from pipeline.data.features.time_column import find_time


@dataclass
class Roles:
    """Columns by position."""

    time: int | None = None
    readings: Readings | None = None
    frame: int | None = None  # frame numbers
    left_out: dict[int, str] = field(default_factory=dict)  # with the reason


def _whole(values: NDArray[Any]) -> bool:
    known = values[np.isfinite(values)]
    return values.dtype.kind != "f" or bool((known == known.round()).all())


def _holds_categories(values: NDArray[Any]) -> bool:
    """Whole numbers that stay the same for a while, as labels and ids do."""
    known = values[np.isfinite(values)]
    changes = np.count_nonzero(known[1:] != known[:-1])
    return _whole(values) and bool(changes <= len(known) / 3 or len(np.unique(known)) <= 20)


def _never_rests(values: NDArray[Any]) -> bool:
    """Whether nearly every row is further on, which a count of events or a UV index is not."""
    steps = np.diff(values.astype(np.float64))
    steps = steps[np.isfinite(steps)]
    return bool(max(np.sum(steps > 0), np.sum(steps < 0)) >= 0.8 * len(steps))


def _is_shuffled(values: NDArray[Any]) -> bool:
    return len(np.unique(values)) == len(values) and is_clock(np.sort(values))


def _counts_rows(column: Column) -> bool:
    """Whether a column goes up by one on nearly every row, perhaps starting again at times."""
    values = column.values
    if len(values) < 10 or not np.isin(np.diff(values[:10].astype(float)), 1).any():
        return False
    steps = np.diff(values.astype(np.float64))
    wraps = (steps < 0) & (values[1:] == np.nanmin(values))
    if not _whole(values) or np.mean((steps == 1) | wraps) < 0.9 or np.mean(steps == 1) < 0.6:
        return False
    # Numbers saved as 1.0, 2.0 were measured, unless they start again as only a counter does.
    counted = values.dtype.kind != "f" or bool(wraps.any() or np.isnan(values).any())
    return counted and not is_named(column, QUANTITY) and not column.unit


def _reason(column: Column, table: Table) -> str | None:
    """Why a named column of numbers is no feature."""
    values = column.values
    counts = is_named(column, FRAME, COUNTER) and not is_named(column, QUANTITY) and _whole(values)
    numbers_frames = counts and is_named(column, FRAME)
    if numbers_frames and (runs_one_way(values.astype(float)) or _is_shuffled(values)):
        return "frame numbers"
    if is_named(column, SUBFRAME) and _whole(values):
        return "a counter"
    if is_named(column, TIME_PART) and _whole(values) and not is_clock(values):
        return "a part of the time"
    if is_named(column, RECORDING, STRETCH, ANIMAL, PART) and _whole(values):
        few = _holds_categories(values) or len(np.unique(values)) <= len(values) / 3
        if few and not column.unit and not (is_named(column, PART) and _varies_freely(values)):
            return "an id"
    if (counts and (_never_rests(values) or not column.name)) or _counts_rows(column):
        return "a counter"
    is_y = column.name == "y" and all(other.name.lower() != "x" for other in table.columns)
    if (is_y or is_named(column, LABEL)) and not column.unit and _holds_categories(values):
        return "labels"
    return "an id" if is_named(column, OTHER_ID) and _holds_categories(values) else None


def _varies_freely(values: NDArray[Any]) -> bool:
    """A column called sensor or channel holds ids only if each of them comes equally often."""
    counts = np.unique(values, return_counts=True)[1]
    return bool(counts.max() > 2 * counts.min())


def _leading_counter(table: Table, roles: Roles) -> bool:
    """Whether the first column only counts, in a table that names no time or index."""
    first = table.columns[0]
    if len(table.columns) < 2 or not first.numeric or 0 in roles.left_out:
        return False
    if not table.named:
        numbers = np.arange(len(first.values)) + first.values[0]
        counts = len(numbers) > 2 and first.values[0] in (0, 1) and (first.values == numbers).all()
        return bool(counts) or not first.name
    has_axis = roles.time is not None or roles.frame is not None
    measured = is_named(first, QUANTITY) or (first.unit and not stated_unit(first))
    return not has_axis and not measured and is_clock(first.values)


def assign_roles(table: Table, data: Reading) -> Roles:
    time = find_time(table, data.time)
    roles = Roles(time.chosen, time.readings, left_out=time.left_out)
    untimed = (data.time or "").lower() == "none"
    for at, column in enumerate(table.columns):
        if at in roles.left_out:
            continue
        if not column.numeric:
            roles.left_out[at] = "labels" if is_named(column, LABEL) else "text"
        elif table.named and (reason := _reason(column, table)):
            roles.left_out[at] = reason
            if reason == "frame numbers" and roles.frame is None and not untimed:
                roles.frame = at
    if _leading_counter(table, roles):
        roles.left_out[0] = "an index or time"
        if stated_unit(table.columns[0]) and not data.time:
            roles.time, roles.readings = 0, read_clock(table.columns[0])
    counts_frames = roles.time is not None and is_named(table.columns[roles.time], FRAME)
    if data.time_unit == "frames" or (counts_frames and data.time_unit == "auto"):
        roles.frame = roles.frame if roles.time is None else roles.time
        roles.time = roles.readings = None
    elif roles.readings and data.time_unit != "auto" and table.columns[roles.time or 0].numeric:
        unit = TIME_UNITS[data.time_unit]
        dated = roles.readings.base * unit > UNIX_SECONDS[0]
        roles.readings = replace(roles.readings, unit=unit, dated=dated)
    return roles
