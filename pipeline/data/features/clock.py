"""Read a column of times: its unit, its order and its usual rate."""

import re
import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pipeline.data.config import TIME_UNITS
from pipeline.data.features.headings import words
from pipeline.data.features.table import Column
from pipeline.data.time_axis import TimeAxis
from pipeline.segments import Floats, Ints
from pipeline.support.errors import UserError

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
LONGEST_WAIT = 1  # seconds between packets; a longer one is a pause
SERIAL_DAYS = (25569, 719529)  # the numbers that spreadsheets and MATLAB give to 1 January 1970


@dataclass(frozen=True)
class Ticks:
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


def first_unread(column: Column, ticks: Ticks) -> str | None:
    """The first cell that is filled and yet no time, as that of a row of totals."""
    cells = column.values[np.isnan(ticks.values)] if column.values.dtype.kind == "O" else ()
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
        return pd.to_timedelta("00:" * (first.count(":") < 2) + text, errors="coerce").to_numpy()
    if re.match(r"\d{4}-", first):
        readings = [pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")]
    else:
        with warnings.catch_warnings(action="ignore"):  # of the order that does not fit
            readings = [
                pd.to_datetime(text, dayfirst=dayfirst, utc=True, errors="coerce")
                for dayfirst in (True, False)
            ]
    # Day and month the wrong way round give dates that do not exist, or leaps of a month.
    best = min(readings, key=lambda dates: (dates.isna().sum(), dates.max() - dates.min()))
    return best.dt.tz_convert(None).to_numpy()


def read_ticks(column: Column) -> Ticks | None:
    """None for a column that holds neither numbers, dates nor times of day."""
    values = column.values if column.values.dtype.kind in "biufmM" else _from_text(column.values)
    if values is None or not (known := np.isfinite(values)).any():
        return None
    first = values[known.argmax()]
    if values.dtype.kind in "mM":
        second = np.timedelta64(1, "s")
        base = (first - np.datetime64(0, "s") if values.dtype.kind == "M" else first) / second
        return Ticks((values - first) / second, float(base), 1, abs(base) >= 3600)
    wide = values.astype(np.float64 if values.dtype.kind == "f" else np.int64)
    counted = np.where(known, wide - wide[known.argmax()], np.nan)
    unit, base = stated_unit(column), float(first)
    step = _usual_step(counted)
    for candidate in [unit] if unit else UNIX_UNITS:
        # A count since power-on can pass for a Unix time in another unit, but not by its steps.
        likely = unit or step * candidate < UNIX_UNITS[candidate] or step * candidate % 3600 == 0
        if likely and UNIX_SECONDS[0] < base * candidate < UNIX_SECONDS[1]:
            return Ticks(counted, base, candidate, True)
    # Dates as a number of days. Taken for seconds, their steps would mean over 25 kHz.
    for zero in SERIAL_DAYS if unit == DAY or (not unit and 0 < step < 4e-5) else ():
        if UNIX_SECONDS[0] < (base - zero) * DAY < UNIX_SECONDS[1]:
            return Ticks(counted, base - zero, DAY, True)
    if not unit and 0 < step < 1:  # no clock in ms or finer has such steps
        unit = 1
    return Ticks(counted, base, unit)


def _usual_step(values: Floats) -> float:
    steps = np.abs(np.diff(values))
    return float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0


def _mended(ticks: Ticks) -> Floats:
    """Oldest first or last, with counters unwrapped and lost or wild readings interpolated."""
    values, usual = ticks.values.copy(), _usual_step(ticks.values)
    leaps = np.abs(np.diff(values)) > 1000 * usual
    values[1:-1][leaps[1:] & leaps[:-1] & (np.abs(values[2:] - values[:-2]) < 10 * usual)] = np.nan
    known = np.flatnonzero(np.isfinite(values))
    steps = np.diff(values[known])
    direction = 1 if np.sum(steps > 0) >= np.sum(steps < 0) else -1
    # For each period after which a clock may wrap, how far the step there may be from it.
    slack: dict[float, float] = {2**16: 3 * usual, 2**24: 3 * usual, 2**32: 1000 * usual}
    if ticks.unit and ticks.base * ticks.unit < DAY:  # the time of day, perhaps past midnight
        slack[DAY / ticks.unit] = 3600 / ticks.unit
    for period in slack if runs_one_way(values) else ():
        wraps = np.abs(direction * steps + period) < min(slack[period], period / 4)
        values[known[1:]] += direction * period * np.cumsum(wraps)
    rows = np.arange(len(values))
    beyond = rows - rows.clip(known[0], known[-1])
    return np.interp(rows, known, values[known]) + direction * usual * beyond


def in_order(ticks: Ticks) -> tuple[Ticks, Ints] | None:
    """The readings from oldest to newest, and the row of each. None if the clock starts again."""
    values = _mended(ticks)
    rows = np.arange(len(values))
    if np.sum(np.diff(values) < 0) > np.sum(np.diff(values) > 0):
        rows = rows[::-1]
    steps, usual = np.diff(values[rows]), _usual_step(values)
    rows = rows[np.argsort(values[rows], kind="stable")]
    # Where two stretches cover the same time, sorting would shuffle them into one another.
    before, after = (
        np.count_nonzero(own < 0.75 * usual) for own in (abs(steps), np.diff(values[rows]))
    )
    if after - before > 5 and (steps < -5 * usual).any() and runs_one_way(values):
        return None
    return replace(ticks, values=values[rows]), rows


def _usual_rate(steps: Floats) -> float:
    """The mean over all steps but the pauses, since a clock rounds each of them."""
    if len(moves := np.flatnonzero(steps)) > 1 and len(moves) <= len(steps) / 2:
        steps = steps[moves[0] + 1 : moves[-1] + 1]  # the first and last reading are cut short
    usual = np.median(steps[steps > 0])
    jitter = np.median(np.abs(steps[steps > 0] - usual))
    # Where rows share their readings, the steps between these vary with the number of rows.
    spread = 3 * usual if np.median(steps) == 0 else max(0.51 * usual, 5 * jitter)
    # A late reading makes one long step and one short one. Neither counts.
    rate = 1 / steps[(np.abs(steps - usual) <= spread) | (steps == 0)].mean()
    plain = float(f"{rate:.2g}" if rate < 100 else round(rate))
    return plain if abs(plain / rate - 1) < 3e-4 else float(f"{rate:.6g}")


def _by_packet(times: Floats) -> Floats:
    """Rows that came over a radio in packets bear the time of arrival. Give each its packet's."""
    steps = np.diff(times)
    apart = steps > 5 * max(np.median(steps), steps[steps > 0].min())
    waits = apart & (steps < LONGEST_WAIT)
    if waits.sum() < 10 or steps[waits].sum() < 2 * steps[steps < LONGEST_WAIT].sum() / 3:
        return times
    return np.maximum.accumulate(np.where(np.append(True, apart), times, 0))


def time_axis(ticks: Ticks) -> TimeAxis:
    """From readings in order. It counts in the clock's own unit where that is not known."""
    unit = ticks.unit or 1
    times = (ticks.values - ticks.values[0]) * unit
    if times[-1] == 0:
        raise UserError("the time never changes; name another column with data.time, or none")
    times = _by_packet(times) if ticks.unit else times
    fps, start = _usual_rate(np.diff(times)), (ticks.base + ticks.values[0]) * unit
    # Rows that share a reading of a coarse clock follow one another.
    times = np.maximum.accumulate(times + (np.arange(len(times)) - times.searchsorted(times)) / fps)
    if ticks.dated:
        return TimeAxis.from_times(times, fps, float(start))
    return TimeAxis.from_times(times + start, fps)
