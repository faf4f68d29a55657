"""Decide which axis of a feature table is time."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mode

import numpy as np

from pipeline.data.features.signals import Signal
from pipeline.segments import Floats
from pipeline.support.errors import UserError

AXES = ("rows", "columns")
SAMPLE = 512  # rows and columns looked at
CLEARLY = 0.2  # a difference in correlation that chance does not produce


@dataclass(frozen=True)
class Extent:
    """How far a recording's labels reach."""

    frames: int
    complete: bool  # they claim to cover it all

    def fits(self, frames: int) -> bool:
        if self.complete:
            return abs(frames - self.frames) <= label_tolerance(frames)
        return frames == self.frames > 50  # fewer could be seconds that equal the width by chance


@dataclass(frozen=True)
class Clues:
    """What one file says of its orientation."""

    name: str
    signal: Signal
    extents: Sequence[Extent]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.signal.shape


def label_tolerance(frames: int) -> int:
    """By how many frames labels may be longer or shorter than their recording."""
    return min(50, max(5, frames // 10))


def _smoothness(values: Floats) -> float:
    """Correlation between neighbouring rows, once each column is standardised."""
    sample = np.nan_to_num(np.array(values[:SAMPLE, :SAMPLE], np.float64), posinf=0, neginf=0)
    sample -= sample.mean(axis=0)
    sample /= sample.std(axis=0) + 1e-12
    sample -= sample.mean(axis=1, keepdims=True)
    return float((sample[1:] * sample[:-1]).sum() / ((sample**2).sum() + 1e-12))


def _smoother_axis(values: Floats) -> int | None:
    """Signals change slowly in time, while neighbouring features need not be alike."""
    if min(values.shape) < 8:
        return None
    lead = _smoothness(values) - _smoothness(values.T)
    return None if abs(lead) < CLEARLY else int(lead < 0)


def _from_labels(clues: Clues) -> int | None:
    fits = [a for a, size in enumerate(clues.shape) if any(e.fits(size) for e in clues.extents)]
    return fits[0] if len(fits) == 1 else None


def _stated(clues: Clues, frames_in: str) -> int | None:
    """A header, a video or a vector settles it, and else the user may."""
    if clues.signal.time_axis is not None:
        return clues.signal.time_axis
    return {"rows": 0, "columns": len(clues.shape) - 1}.get(frames_in)


def orient(files: Sequence[Clues], frames_in: str, expected: int | None) -> list[int]:
    """For each file of one activity, the axis that is time.

    A model may expect a width, which settles it even for one short recording.
    """
    axes = [_stated(clues, frames_in) for clues in files]
    for index, clues in enumerate(files):
        if axes[index] is None and len(clues.shape) > 2:
            axes[index] = _of_many_axes(clues, files, expected)
    if None in axes:
        width = expected or _width(files, axes)
        axes = [_by_width(c, width) if a is None else a for c, a in zip(files, axes, strict=True)]
    # A square file goes with the others.
    known = [axis for axis in axes if axis is not None]
    usual = mode(known) if known else files and _smoother_axis(files[0].signal.stored())
    return [int(usual or 0) if axis is None else axis for axis in axes]


def _of_many_axes(clues: Clues, files: Sequence[Clues], expected: int | None) -> int:
    """For frames × joints × coordinates, and the same axes in any other order."""
    shape = clues.shape
    fitting = [axis for axis, size in enumerate(shape) if math.prod(shape) // size == expected]
    others = (other.shape for other in files if len(other.shape) == len(shape))
    other = next((own for own in others if own != shape), shape)
    varying = [axis for axis, size in enumerate(shape) if size != other[axis]]
    labelled = [axis for axis in [_from_labels(clues)] if axis is not None]
    for axes in (fitting, labelled, varying):
        if len(axes) == 1:
            return axes[0]
    longest = int(np.argmax(shape))
    if longest == 0 or shape[0] < 8:
        return longest
    corner = clues.signal.stored()[tuple(slice(64) for _ in shape)]
    first, long = (
        _smoothness(np.moveaxis(corner, axis, 0).reshape(corner.shape[axis], -1))
        for axis in (0, longest)
    )
    if abs(first - long) >= CLEARLY:
        return 0 if first > long else longest
    raise UserError(
        f"{clues.name}: cannot tell which axis of {' × '.join(map(str, shape))} is time; "
        "set data.frames_in to rows for the first axis or columns for the last"
    )


def _width(files: Sequence[Clues], axes: Sequence[int | None]) -> int:
    """Features a frame: by headers and labels, else by the size that the files share."""
    sizes = Counter(size for clues in files for size in set(clues.shape))
    shared = [size for size, count in sizes.most_common() if 2 * count > len(files)]
    votes: Counter[int] = Counter()
    for clues, stated in zip(files, axes, strict=True):
        if (axis := _from_labels(clues) if stated is None else stated) is not None:
            aside = sum(name in clues.signal.left_out for name in clues.signal.header or ())
            votes[math.prod(clues.shape) // clues.shape[axis] - aside] += 1
    for width, _ in votes.most_common():
        if width in shared or not shared:
            return width
    matrices = [clues for clues, axis in zip(files, axes, strict=True) if axis is None]
    if len(shared) == 1:
        _check_shared_axis(matrices, shared[0])
        return shared[0]
    shape = mode(clues.shape for clues in matrices)
    return _width_from_values(next(clues for clues in matrices if clues.shape == shape))


def _by_width(clues: Clues, width: int) -> int | None:
    """The orientation that gives this many features a frame, if exactly one does."""
    sizes = enumerate(reversed(clues.shape))
    fits = [axis for axis, size in sizes if 0 <= size - width <= clues.signal.clocks.get(axis, 0)]
    return fits[0] if len(fits) == 1 else None


def _check_shared_axis(files: Sequence[Clues], width: int) -> None:
    """Files may share their length and differ in width by mistake."""
    clues = next((own for own in files if width in own.shape), files[0])
    axis = _by_width(clues, width)
    if axis is None or width != max(clues.shape):
        return
    odd = next((other for other in files if sorted(other.shape) != sorted(clues.shape)), None)
    if odd and _smoother_axis(clues.signal.stored()) not in (None, axis):
        raise UserError(
            f"{odd.name} has shape {odd.shape} and {clues.name} has {clues.shape}; give every "
            f"recording the same features, or set data.frames_in={AXES[axis]} if each has {width}"
        )


def _width_from_values(clues: Clues) -> int:
    """Where shapes cannot tell, take the longer axis for time unless the values disagree."""
    rows, columns = clues.shape
    smoother = _smoother_axis(clues.signal.stored())
    if smoother == (columns > rows) or (
        smoother is None and max(clues.shape) >= 2 * min(clues.shape)
    ):
        return min(rows, columns)
    raise UserError(
        f"{clues.name}: cannot tell which axis of {rows} × {columns} is time; "
        "set data.frames_in to rows or columns"
    )
