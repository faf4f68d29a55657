"""The columns of a file as it holds them, and those that a model takes."""

import math
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from pipeline.support.errors import UserError

MAX_VALUES = 2**31
MAX_FRAMES = 20_000_000
MAX_WIDTH = 100_000


def check_shape(shape: tuple[int, ...]) -> None:
    if math.prod(shape) > MAX_VALUES or max(shape, default=0) > MAX_FRAMES:
        raise UserError(
            f"has shape {shape}, past the limit of {MAX_FRAMES:,} frames and {MAX_VALUES:,} "
            "values; split the recording or lower its rate"
        )


@dataclass(frozen=True)
class Column:
    name: str  # its position, where the table has no header
    values: NDArray[Any]  # numbers, dates or text
    unit: str = ""
    heading: str = ""  # all its header cells, parted by slashes
    fault: str = ""  # why it cannot be a feature, though it looks meant as one

    @property
    def numeric(self) -> bool:
        return self.values.dtype.kind in "biuf"


@dataclass(frozen=True)
class Table:
    """A file's columns, before their roles are known."""

    columns: list[Column]
    named: bool = True
    fps: float | None = None  # where the file states it outside the columns
    tracked: bool = False  # the file is a pose tracker's
    frames: int = 0  # of the video, where the file knows of frames after its last row


@dataclass(frozen=True)
class Array:
    """A file's numbers, before it is known which axis is time."""

    values: NDArray[Any]
    fps: float | None = None


@dataclass(frozen=True)
class Columns:
    """The features of a frame."""

    width: int
    names: list[str] | None = None  # of the columns they are made from, where files had a header
    # How they are made, which a model keeps as it is. Only the entries that apply are present:
    # "fps" of the rows, "egocentric", "offsets", the windows' power "floors", and "dropped"
    # (unnamed columns of labels).
    preparation: dict[str, Any] = field(default_factory=dict)
