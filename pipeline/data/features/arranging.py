"""Arrange the content of a file as recordings, each with a row per sample in order of time."""

from dataclasses import replace

import numpy as np

from pipeline.data.config import Reading
from pipeline.data.features.clock import Readings, leading_clocks
from pipeline.data.features.column_names import SUBFRAME, is_named
from pipeline.data.features.grouping import find_keys, split_recordings, widen
from pipeline.data.features.patterns import stated_columns
from pipeline.data.features.poses import drop_unsure_points
from pipeline.data.features.roles import Roles, assign_roles
from pipeline.data.features.signals import Signal
from pipeline.data.features.table import Array, Column, Table, check_shape
from pipeline.data.features.timing import in_order, time_axis
from pipeline.data.time_axis import TimeAxis
from pipeline.segments import Floats, Ints
from pipeline.support.errors import UserError

MOST_LOST = 10  # frames for each one present; past this, skipped numbers are a pause instead


def arrange(content: Array | Table, data: Reading) -> list[Signal]:
    signals = _signals(content, data)
    for signal in signals:
        if not signal.header and len(signal.shape) == 2:
            values = signal.stored()
            signal.clocks = {0: leading_clocks(values), 1: leading_clocks(values.T)}
    return signals


def _signals(content: Array | Table, data: Reading) -> list[Signal]:
    if isinstance(content, Array):
        values = content.values.squeeze() if content.values.ndim > 2 else content.values
        if values.ndim != 2 or not (data.time or "").isdigit():
            shape = values.shape if values.ndim > 1 else (values.size, 1)
            return [Signal(values, shape, 0 if values.ndim < 2 else None, fps=content.fps)]
        series = values if data.frames_in == "columns" else values.T
        content = Table([Column(str(at), own) for at, own in enumerate(series)], False, content.fps)
    if data.frames_in == "columns" and content.named:  # the names are those of frames, then
        content = replace(content, named=False)
    roles = assign_roles(content, data)
    parts = split_recordings(content, roles, data)
    _check_faults(content, roles, data)
    return [replace(_signal(content, roles, rows, data), part=id_) for id_, rows in parts.items()]


def _check_faults(table: Table, roles: Roles, data: Reading) -> None:
    names = [column.name for column in table.columns]
    meant = {at for at, reason in roles.left_out.items() if reason == "text"}
    faulty = {at for at, column in enumerate(table.columns) if column.fault}
    if faulty and data.columns:
        meant = stated_columns(data.columns, names, range(len(names))) & meant
    if faulty & meant:
        raise UserError(table.columns[min(faulty & meant)].fault)


def _frame_numbers(table: Table, roles: Roles, rows: Ints | slice) -> Floats | None:
    if roles.frame is None or any(is_named(column, SUBFRAME) for column in table.columns):
        return None
    return table.columns[roles.frame].values[rows].astype(np.float64)


def _signal(table: Table, roles: Roles, rows: Ints | slice, data: Reading) -> Signal:
    left_out = {table.columns[at].name: why for at, why in sorted(roles.left_out.items())}
    features = [own for own in table.columns if own.name not in left_out]
    # Other recordings, a model or data.columns may ask for a column that is left out here.
    by_name = table.named or bool(data.columns and data.frames_in != "columns")
    columns = [own for own in table.columns if own.numeric] if by_name else features
    if not (columns if data.columns else features):
        raise UserError("has no column of features; give one row of numbers per frame")

    if roles.readings and (untimed := np.isnan(roles.readings.values[rows])).any():
        # A row with neither a time nor a value is a spacer.
        empty = np.isnan([own.values[rows].astype(float) for own in columns]).all(axis=0)
        rows = np.arange(len(roles.readings.values))[rows][~(untimed & empty)]
    readings = roles.readings and roles.readings.of(rows)
    numbers = _frame_numbers(table, roles, rows)
    axis = numbers if numbers is not None else readings.values if readings else None
    sample_of_row = None
    if (keys := find_keys(table, roles, rows, axis)) and axis is not None:
        columns, firsts = widen(features, keys, rows, axis)
        readings = readings and readings.of(firsts)
        numbers = None if numbers is None else numbers[firsts]
        sample_of_row, rows = np.unique(axis, return_inverse=True)[1], slice(None)

    values = np.stack([column.values[rows] for column in columns], axis=1)
    if not by_name:  # the columns that remain are numbered anew
        left_out = {name and f"column {name}": why for name, why in left_out.items()}
    signal = Signal(values, values.shape, left_out=left_out, fps=table.fps, named=table.named)
    signal.sample_of_row = sample_of_row
    if by_name or readings:
        signal.time_axis = 0
    if by_name:
        signal.header = [column.name for column in columns]
        signal.headings = [column.heading for column in columns]
        signal.file_columns = [] if keys else [column.name for column in table.columns]
        signal = drop_unsure_points(signal, data.min_confidence, table.tracked)
    return _timed(signal, readings, numbers, table.frames) if len(values) > 1 else signal


def _moved(signal: Signal, values: Floats, samples: Ints) -> Signal:
    """With new values, in which each present sample has gone to the place in `samples`."""
    earlier = signal.sample_of_row
    moved = samples if earlier is None else samples[earlier]
    return replace(signal, array=values, shape=values.shape, sample_of_row=moved)


def _timed(
    signal: Signal, readings: Readings | None, numbers: Floats | None, frames: int
) -> Signal:
    """In order of time, and with its time axis. `numbers` holds the rows' frame numbers."""
    if numbers is not None and (distinct := len(np.unique(numbers))) < len(numbers):
        repeats = np.count_nonzero(np.diff(numbers) == 0)
        finer_clock = readings and len(np.unique(readings.values)) > distinct
        if repeats > len(numbers) / 5 and not finer_clock:
            raise UserError(
                "has several rows for one frame number, and no column that tells them apart; "
                "save one row per frame (in SLEAP, track the animals first), or set data.time=none"
            )
        if distinct < 0.8 * len(numbers):  # a slower camera's frames, or a counter that wraps
            numbers = None
    if not (clock := readings or (None if numbers is None else Readings(numbers))):
        return signal
    if not (ordered := in_order(clock)):
        if not readings:
            return signal
        raise UserError(
            "the time starts again, as if there were several recordings; name the column that "
            "tells them apart with data.split_by, or set data.time=none"
        )
    clock, rows = ordered
    if (np.diff(rows) != 1).any():
        signal = _moved(signal, signal.stored()[rows], np.argsort(rows))
        signal.notes = [*signal.notes, "put rows in order of time"]
    if not readings:
        return _with_lost_frames(signal, clock.values, frames)
    if numbers is not None and (np.diff(numbers[rows]) > 0).all():
        signal.numbers = time_axis(Readings(numbers[rows]))
    axis = time_axis(clock)
    return replace(signal, clock=axis) if readings.unit else replace(signal, unitless=axis)


def _with_lost_frames(signal: Signal, numbers: Floats, frames: int) -> Signal:
    """Put back, as gaps, the frames whose numbers are skipped. A tracker counts from frame 0."""
    steps = np.diff(numbers)
    step = int(np.gcd.reduce(steps.round().astype(np.int64))) or 1
    first = numbers[0] % step if signal.tracked else numbers[0]
    if numbers[0] - first > MOST_LOST * step * len(numbers):
        first = numbers[0]
    samples = ((numbers - first) / step).round().astype(np.int64)
    total = max(int(samples[-1]) + 1, frames // step)
    # Evenly thinned frames whose step was rounded, or long pauses, stay as they are.
    if total > (MOST_LOST + 1) * len(numbers) or np.median(steps) > step:
        return replace(signal, numbers=time_axis(Readings(numbers)))
    if total != len(numbers) or not steps.all():
        check_shape((total, signal.shape[1]))
        values = np.full((total, signal.shape[1]), np.nan)
        values[samples] = signal.stored()
        signal = _moved(signal, values, samples)
        signal.rows, signal.present = len(numbers), TimeAxis.from_times(samples.astype(float), 1)
        signal.notes = [*signal.notes, "put back skipped frames as gaps"]
    return replace(signal, numbers=TimeAxis(1 / step, times=(float(first),)))
