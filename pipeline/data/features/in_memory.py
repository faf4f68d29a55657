"""Read arrays and data frames as their files would be read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline.data.config import Reading
from pipeline.data.features.reader import as_table, clean
from pipeline.data.features.table import Columns, in_column_order
from pipeline.segments import Floats, Ints
from pipeline.support.errors import UserError, reading


@dataclass(frozen=True)
class InMemory:
    features: list[Floats]  # each frames × features
    columns: Columns
    fps: float | None  # of the frames, where it is known
    # For each recording, the frame of each row that was given. None where rows are the frames
    # as they stand, or were made into windows.
    frame_of_row: list[Ints | None]


def read_in_memory(
    recordings: Sequence[Any], data: Reading, expected: Columns | None = None, first: int = 0
) -> InMemory:
    """Each recording has a row per frame. Messages count the recordings from `first`."""
    features = []
    for index, recording in enumerate(recordings, first):
        names = [str(name) for name in recording.columns] if hasattr(recording, "columns") else None
        with reading(f"recording {index}", "give an array of frames × features"):
            values = as_table(np.asarray(recording)).values
            own, _ = clean(in_column_order(values, names, expected and expected.names), data)
            expected = expected or Columns(own.shape[1], names)
            if own.shape[1] != expected.width:
                raise UserError(f"has {own.shape[1]} features where {expected.width} are expected")
        features.append(own)
    assert expected
    fps = data.fps and data.fps / data.samples_a_frame
    return InMemory(features, expected, fps, [None] * len(features))
