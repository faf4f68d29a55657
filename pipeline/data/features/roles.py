"""Decide what each column of a table is. A name suggests a role; the values must bear it out."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.data.config import TIME_UNITS, Reading
from pipeline.data.features.clock import (
    UNIX_SECONDS,
    Ticks,
    first_unread,
    is_clock,
    read_ticks,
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
    PLAIN_TIME,
    QUANTITY,
    RECORDING,
    SOME_TIME,
    STRETCH,
    SUBFRAME,
    TIME_PART,
    find_column,
    is_named,
)
from pipeline.data.features.headings import words
from pipeline.data.features.table import Column, Table
from pipeline.support.errors import UserError


@dataclass
class Roles:
    """Columns by position."""

    time: int | None = None
    ticks: Ticks | None = None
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


def _time_rank(column: Column, leading: bool) -> int:
    """How surely a name means the time: 2, 1, or 0 for not at all."""
    if not column.numeric:
        return 2 if not is_named(column, LABEL, RECORDING, STRETCH) else 0
    if words(column.name) == "t":  # a capital T is often a temperature
        timed = not column.unit or re.fullmatch(r"[mµμun]?s(ec)?|min|h", column.unit)
        return int(bool(timed) and (column.name[0] == "t" or leading or bool(column.unit)))
    return 2 if is_named(column, PLAIN_TIME) else int(is_named(column, SOME_TIME))


def _clocks(table: Table, roles: Roles) -> dict[int, Ticks]:
    """The columns that tell the time. All of them are left out."""
    clocks = {}
    for at, column in enumerate(table.columns):
        rank = _time_rank(column, at == 0) if table.named or not column.numeric else 0
        if not rank and column.numeric and column.values[0] > UNIX_SECONDS[0]:
            # Without a name to go by, its huge readings give a clock away.
            rank = int(is_clock(column.values) and not is_named(column, QUANTITY))
        if not rank or not (ticks := read_ticks(column)):
            roles.left_out |= {at: "an empty time"} if rank and column.numeric else {}
            continue
        if is_named(column, TIME_PART) and (np.diff(ticks.values) < 0).any():
            continue  # such as the nanoseconds within each second
        # Shuffled rows still have evenly spaced times.
        if runs_one_way(ticks.values) or (rank == 2 and is_clock(np.unique(ticks.values))):
            clocks[at] = ticks
        elif rank == 2:
            roles.left_out[at] = "a time that is constant or not in order"
    clocks = {at: own for at, own in clocks.items() if table.columns[at].name != "T"} or clocks
    roles.left_out |= dict.fromkeys(clocks, "another time")
    return clocks


def _find_time(table: Table, data: Reading, roles: Roles) -> None:
    clocks = _clocks(table, roles)
    if data.time and data.time.lower() != "none":
        roles.time = find_column(table, data.time, "data.time")
        if not (ticks := read_ticks(table.columns[roles.time])):
            raise UserError(f"column {data.time} holds no times; set data.time to another or none")
        roles.ticks = ticks
    elif clocks and not data.time:
        # A date beside a time of day, or seconds beside microseconds: the finer clock wins.
        roles.time, roles.ticks = max(
            clocks.items(), key=lambda item: (bool(item[1].unit), len(np.unique(item[1].values)))
        )
    if roles.time is not None and roles.ticks:
        column = table.columns[roles.time]
        if cell := first_unread(column, roles.ticks):
            raise UserError(
                f"has {cell!r} in the time column {column.name}; correct or remove its row"
            )
        roles.left_out[roles.time] = "the time"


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
    roles = Roles()
    _find_time(table, data, roles)
    for at, column in enumerate(table.columns):
        if at in roles.left_out:
            continue
        if not column.numeric:
            roles.left_out[at] = "labels" if is_named(column, LABEL) else "text"
        elif table.named and (reason := _reason(column, table)):
            roles.left_out[at] = reason
            if (
                reason == "frame numbers"
                and roles.frame is None
                and (data.time or "").lower() != "none"
            ):
                roles.frame = at
    if _leading_counter(table, roles):
        roles.left_out[0] = "an index or time"
        if stated_unit(table.columns[0]) and not data.time:
            roles.time, roles.ticks = 0, read_ticks(table.columns[0])
    counts_frames = roles.time is not None and is_named(table.columns[roles.time], FRAME)
    if data.time_unit == "frames" or (counts_frames and data.time_unit == "auto"):
        roles.frame = roles.frame if roles.time is None else roles.time
        roles.time = roles.ticks = None
    elif roles.ticks and data.time_unit != "auto" and table.columns[roles.time or 0].numeric:
        unit = TIME_UNITS[data.time_unit]
        roles.ticks = replace(roles.ticks, unit=unit, dated=roles.ticks.base * unit > 9e8)
    return roles
