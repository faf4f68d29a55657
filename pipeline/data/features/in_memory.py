"""Read arrays and data frames as their files would be read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pipeline.data.config import Reading
from pipeline.data.features.arranging import arrange
from pipeline.data.features.containers.arrays import from_array
from pipeline.data.features.poses import as_trained
from pipeline.data.features.preparation import Prepared, Preparer
from pipeline.data.features.signals import Signal
from pipeline.data.features.table import Columns
from pipeline.segments import Floats, Ints
from pipeline.support.errors import UserError, reading, some

CURE = "give an array of frames × features"


@dataclass(frozen=True)
class InMemory:
    features: list[Floats]  # each frames × features
    columns: Columns
    fps: float | None  # of the frames, where it is known
    # For each recording, the frame of each row that was given. None where rows are the frames
    # as they stand, or were made into windows.
    frame_of_row: list[Ints | None]


def _signal(recording: Any, data: Reading) -> Signal:
    if hasattr(recording, "columns"):
        import pandas as pd

        from pipeline.data.features.containers.data_frame import from_frame

        as_pandas = recording.to_pandas() if hasattr(recording, "to_pandas") else recording
        signals = arrange(from_frame(pd.DataFrame(as_pandas)), data)
    else:
        signals = arrange(from_array(np.asarray(recording)), data)
    if len(signals) > 1:
        raise UserError(
            f"holds several recordings ({some([signal.part for signal in signals])}); "
            "give a list with a table for each, or set data.split_by=none"
        )
    last = data.frames_in == "columns" and signals[0].time_axis is None
    return replace(signals[0], time_axis=len(signals[0].shape) - 1 if last else 0)


def _frame_of_row(signal: Signal, prepared: Prepared) -> Ints | None:
    samples, step = signal.sample_of_row, prepared.sampling.step
    if step == 1:
        return samples
    samples = np.arange(signal.samples) if samples is None else samples
    return (samples / step + 1e-9).astype(np.int64).clip(max=len(prepared.features) - 1)


def read_in_memory(
    recordings: Sequence[Any], data: Reading, expected: Columns | None = None, first: int = 0
) -> InMemory:
    """Each recording has a row per frame. Messages count the recordings from `first`."""
    signals, prepared, data = [], [], as_trained(data, expected)
    for index, recording in enumerate(recordings, first):
        with reading(f"recording {index}", CURE):
            signals.append(_signal(recording, data))
    preparer = Preparer(signals, data, expected)
    for index, signal in enumerate(signals, first):
        with reading(f"recording {index}", CURE):
            prepared.append(preparer.prepare(signal))
    times = prepared[0].sampling.times
    return InMemory(
        [own.features for own in prepared],
        preparer.columns,
        times.fps if times else None,
        [
            None if data.window else _frame_of_row(*pair)
            for pair in zip(signals, prepared, strict=True)
        ],
    )
