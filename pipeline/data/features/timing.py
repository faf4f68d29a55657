"""From a clock's readings to a time axis: their order, their usual rate and their pauses."""

from dataclasses import replace

import numpy as np

from pipeline.data.features.clock import DAY, Readings, runs_one_way, usual_step
from pipeline.data.time_axis import TimeAxis
from pipeline.segments import Floats, Ints
from pipeline.support.errors import UserError

LONGEST_WAIT = 1  # seconds between packets; a longer one is a pause


def _mended(readings: Readings) -> Floats:
    """Oldest first or last, with counters unwrapped and lost or wild readings interpolated."""
    values, usual = readings.values.copy(), usual_step(readings.values)
    leaps = np.abs(np.diff(values)) > 1000 * usual
    values[1:-1][leaps[1:] & leaps[:-1] & (np.abs(values[2:] - values[:-2]) < 10 * usual)] = np.nan
    known = np.flatnonzero(np.isfinite(values))
    steps = np.diff(values[known])
    direction = 1 if np.sum(steps > 0) >= np.sum(steps < 0) else -1
    # For each period after which a clock may wrap, how far the step there may be from it.
    slack: dict[float, float] = {2**16: 3 * usual, 2**24: 3 * usual, 2**32: 1000 * usual}
    if readings.unit and readings.base * readings.unit < DAY:  # a time of day may pass midnight
        slack[DAY / readings.unit] = 3600 / readings.unit
    for period in slack if runs_one_way(values) else ():
        wraps = np.abs(direction * steps + period) < min(slack[period], period / 4)
        values[known[1:]] += direction * period * np.cumsum(wraps)
    rows = np.arange(len(values))
    beyond = rows - rows.clip(known[0], known[-1])
    return np.interp(rows, known, values[known]) + direction * usual * beyond


def in_order(readings: Readings) -> tuple[Readings, Ints] | None:
    """The readings from oldest to newest, and the row of each. None if the clock starts again."""
    values = _mended(readings)
    rows = np.arange(len(values))
    if np.sum(np.diff(values) < 0) > np.sum(np.diff(values) > 0):
        rows = rows[::-1]
    steps, usual = np.diff(values[rows]), usual_step(values)
    rows = rows[np.argsort(values[rows], kind="stable")]
    # Where two stretches cover the same time, sorting would shuffle them into one another.
    before, after = (
        np.count_nonzero(own < 0.75 * usual) for own in (abs(steps), np.diff(values[rows]))
    )
    if after - before > 5 and (steps < -5 * usual).any() and runs_one_way(values):
        return None
    return replace(readings, values=values[rows]), rows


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


def time_axis(readings: Readings) -> TimeAxis:
    """From readings in order. It counts in the clock's own unit where that is not known."""
    unit = readings.unit or 1
    times = (readings.values - readings.values[0]) * unit
    if times[-1] == 0:
        raise UserError("the time never changes; name another column with data.time, or none")
    times = _by_packet(times) if readings.unit else times
    fps, start = _usual_rate(np.diff(times)), (readings.base + readings.values[0]) * unit
    # Rows that share a reading of a coarse clock follow one another.
    times = np.maximum.accumulate(times + (np.arange(len(times)) - times.searchsorted(times)) / fps)
    if readings.dated:
        return TimeAxis.from_times(times, fps, float(start))
    return TimeAxis.from_times(times + start, fps)
