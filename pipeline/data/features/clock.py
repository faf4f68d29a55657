"""Recognise a column of times, and read its numbers or dates and their unit."""

import re
import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pipeline.data.config import TIME_UNITS
from pipeline.data.features.headings import words
from pipeline.data.features.table import Column
from pipeline.segments import Floats, Ints

UNIT_WORDS = {
    "ns": r"ns(ec)?|nano(s|sec|seconds?)",
    "us": r"[uµμ]s(ec)?|micro(s|sec|seconds?)|fine",  # Xsens' SampleTimeFine
    "ms": r"ms(ecs?)?|milli(s|sec|seconds?)",
    "s": r"s|secs?|seconds?",
    "min": r"mins?|minutes?",
    "h": r"h|hrs?|hours?",
    "d": r"days?",
}
TIME_OF_DAY = re.compile(r"(\d+ days? )?(\d+:)?\d\d?:\d\d([.,]\d+)?")  # pandas adds the days
TWELVE_HOURS = re.compile(r"\d\d?:\d\d\S* ?[AP]M", re.IGNORECASE)
DATE = re.compile(
    r"(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|"
    r"(\w+,? )?(\d\d?[ -][A-Za-z]{3,9}|[A-Za-z]{3,9} \d\d?,?)[ -]\d+)"
    r"([ T_,]+\d\d?:\d\d.*)?"
)
UNIX_SECONDS = (9e8, 4.2e9)  # from 1998 to 2103
UNIX_UNITS = {1: 1000, 1e-3: 1000, 1e-6: 1.5, 1e-9: 1000}  # each with its longest likely step
DAY = TIME_UNITS["d"]
SERIAL_DAYS = (25569, 719529)  # the numbers that spreadsheets and MATLAB give to 1 January 1970


@dataclass(frozen=True)
class Readings:
    """A clock's readings. They are counted from `base`, so that a large one keeps its digits."""

    values: Floats
    base: float = 0
    unit: float | None = None  # in seconds
    dated: bool = False  # dates, or the time of day

    def of(self, rows: Ints | slice) -> Self:
        return replace(self, values=self.values[rows])


def is_clock(values: NDArray[Any]) -> bool:
    """Whether a series rises by nearly even steps, as an index or a time does."""
    if len(values) < 10 or not values[0] < values[1] < values[2]:
        return False
    steps = np.diff(values.astype(np.float64))
    typical = np.median(steps)
    return bool((steps > 0).all() and np.median(np.abs(steps - typical)) < 0.25 * typical)


def leading_clocks(frames: Floats) -> int:
    """How many of the first two columns are an index or a time. One feature always remains."""
    count = 0
    while count < min(2, frames.shape[1] - 1) and is_clock(frames[:, count]):
        count += 1
    return count


def runs_one_way(values: Floats) -> bool:
    """Whether a series rises, or falls, in all but a few places."""
    steps = np.diff(values[np.isfinite(values)])
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(max(rises, falls) > 0 and min(rises, falls) <= 0.2 * (rises + falls))


def stated_unit(column: Column) -> float | None:
    for word in (column.unit.strip().lower(), *reversed(words(column.name).split())):
        for unit, pattern in UNIT_WORDS.items():
            if re.fullmatch(pattern, word):
                return TIME_UNITS[unit]
    return None


def first_unread(column: Column, readings: Readings) -> str | None:
    """The first cell that is filled and yet no time, as that of a row of totals."""
    cells = column.values[np.isnan(readings.values)] if column.values.dtype.kind == "O" else ()
    return next((cell for cell in cells if isinstance(cell, str)), None)


def _from_text(values: NDArray[Any]) -> NDArray[Any] | None:
    import pandas as pd

    text = pd.Series(values).dropna().astype(str).str.strip()
    first = text.iloc[len(text) // 2] if len(text) else ""
    if re.search(r":\d\d[,:]\d{3}$|:\d\d,\d", first):  # other marks before a second's fraction
        text = text.str.replace(r"(:\d\d)(?:,(?=\d)|:(?=\d{3}$))", r"\1.", regex=True)
        first = text.iloc[len(text) // 2]
    if TWELVE_HOURS.fullmatch(first):
        text = pd.to_datetime(text, format="mixed", errors="coerce").dt.strftime("%H:%M:%S.%f")
        first = str(text.iloc[len(text) // 2])
    if not (TIME_OF_DAY.fullmatch(first) or DATE.fullmatch(first)):
        return None
    text = text.reindex(range(len(values)))
    if TIME_OF_DAY.fullmatch(first):
        hours = "00:" if first.count(":") < 2 else ""
        return pd.to_timedelta(hours + text, errors="coerce").to_numpy()
    if re.match(r"\d{4}-", first):
        parsed = [pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")]
    else:
        with warnings.catch_warnings(action="ignore"):  # of the order that does not fit
            parsed = [
                pd.to_datetime(text, dayfirst=dayfirst, utc=True, errors="coerce")
                for dayfirst in (True, False)
            ]
    # Day and month the wrong way round give dates that do not exist, or leaps of a month.
    best = min(parsed, key=lambda dates: (dates.isna().sum(), dates.max() - dates.min()))
    return best.dt.tz_convert(None).to_numpy()


def read_clock(column: Column) -> Readings | None:
    """None for a column that holds neither numbers, dates nor times of day."""
    values = column.values if column.values.dtype.kind in "biufmM" else _from_text(column.values)
    if values is None or not (known := np.isfinite(values)).any():
        return None
    first = values[known.argmax()]
    if values.dtype.kind in "mM":
        second = np.timedelta64(1, "s")
        base = (first - np.datetime64(0, "s") if values.dtype.kind == "M" else first) / second
        return Readings((values - first) / second, float(base), 1, abs(base) >= 3600)
    wide = values.astype(np.float64 if values.dtype.kind == "f" else np.int64)
    counted = np.where(known, wide - wide[known.argmax()], np.nan)
    unit, base = stated_unit(column), float(first)
    step = usual_step(counted)
    for candidate in [unit] if unit else UNIX_UNITS:
        # A count since power-on can pass for a Unix time in another unit, but not by its steps.
        likely = unit or step * candidate < UNIX_UNITS[candidate] or step * candidate % 3600 == 0
        if likely and UNIX_SECONDS[0] < base * candidate < UNIX_SECONDS[1]:
            return Readings(counted, base, candidate, True)
    # Dates as a number of days. Taken for seconds, their steps would mean over 25 kHz.
    for zero in SERIAL_DAYS if unit == DAY or (not unit and 0 < step < 4e-5) else ():
        if UNIX_SECONDS[0] < (base - zero) * DAY < UNIX_SECONDS[1]:
            return Readings(counted, base - zero, DAY, True)
    if not unit and 0 < step < 1:  # no clock in ms or finer has such steps
        unit = 1
    return Readings(counted, base, unit)


def usual_step(values: Floats) -> float:
    steps = np.abs(np.diff(values))
    return float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0
