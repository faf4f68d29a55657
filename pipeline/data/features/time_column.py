"""Find the column of a table that tells the time."""

import re
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from pipeline.data.features.clock import (
    UNIX_SECONDS,
    Readings,
    first_unread,
    is_clock,
    read_clock,
    runs_one_way,
)
from pipeline.data.features.column_names import (
    LABEL,
    PLAIN_TIME,
    QUANTITY,
    RECORDING,
    SOME_TIME,
    STRETCH,
    TIME_PART,
    find_column,
    is_named,
)
from pipeline.data.features.headings import words
from pipeline.data.features.table import Column, Table
from pipeline.support.errors import UserError


class MeansTime(IntEnum):
    NO = 0
    PERHAPS = 1
    SURELY = 2


class TimeColumns(NamedTuple):
    """Columns by position."""

    chosen: int | None
    readings: Readings | None  # of the chosen one
    left_out: dict[int, str]  # all columns of time, with the reason


def _by_name(column: Column, leading: bool) -> MeansTime:
    if not column.numeric:  # text or dates, which `read_clock` will tell apart
        return MeansTime.NO if is_named(column, LABEL, RECORDING, STRETCH) else MeansTime.SURELY
    if words(column.name) == "t":  # a capital T is often a temperature
        timed = not column.unit or re.fullmatch(r"[mµμun]?s(ec)?|min|h", column.unit)
        likely = timed and (column.name[0] == "t" or leading or column.unit)
        return MeansTime.PERHAPS if likely else MeansTime.NO
    if is_named(column, PLAIN_TIME):
        return MeansTime.SURELY
    return MeansTime.PERHAPS if is_named(column, SOME_TIME) else MeansTime.NO


def _means_time(table: Table, at: int) -> MeansTime:
    column = table.columns[at]
    if (table.named or not column.numeric) and (named := _by_name(column, leading=at == 0)):
        return named
    # Without a name to go by, its huge readings give a clock away.
    huge = column.numeric and column.values[0] > UNIX_SECONDS[0]
    if huge and is_clock(column.values) and not is_named(column, QUANTITY):
        return MeansTime.PERHAPS
    return MeansTime.NO


def _clocks(table: Table) -> tuple[dict[int, Readings], dict[int, str]]:
    """The columns that tell the time, and what is wrong with those that only should."""
    clocks, broken = {}, {}
    for at, column in enumerate(table.columns):
        if not (means := _means_time(table, at)):
            continue
        if not (readings := read_clock(column)):
            if column.numeric:
                broken[at] = "an empty time"
            continue
        values, sure = readings.values, means == MeansTime.SURELY
        if is_named(column, TIME_PART) and (np.diff(values) < 0).any():
            continue  # such as the nanoseconds within each second
        # Shuffled rows still have evenly spaced times.
        if runs_one_way(values) or (sure and is_clock(np.unique(values))):
            clocks[at] = readings
        elif sure:
            broken[at] = "a time that is constant or not in order"
    # Beside another clock, T is a rising temperature.
    others = {at: own for at, own in clocks.items() if table.columns[at].name != "T"}
    return others or clocks, broken


def find_time(table: Table, stated: str | None) -> TimeColumns:
    """`stated` is data.time."""
    clocks, left_out = _clocks(table)
    left_out |= dict.fromkeys(clocks, "another time")
    if stated and stated.lower() != "none":
        chosen = find_column(table, stated, "data.time")
        if not (readings := read_clock(table.columns[chosen])):
            raise UserError(f"column {stated} holds no times; set data.time to another or none")
    elif clocks and not stated:
        # A date beside a time of day, or seconds beside microseconds: the finer clock wins.
        chosen, readings = max(
            clocks.items(), key=lambda item: (bool(item[1].unit), len(np.unique(item[1].values)))
        )
    else:
        return TimeColumns(None, None, left_out)
    column = table.columns[chosen]
    if cell := first_unread(column, readings):
        raise UserError(f"has {cell!r} in the time column {column.name}; correct or remove its row")
    return TimeColumns(chosen, readings, left_out | {chosen: "the time"})
