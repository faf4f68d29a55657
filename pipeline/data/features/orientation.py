"""Decide which axis of a feature table is time."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.segments import Floats
from pipeline.support.errors import UserError

AXES = ("rows", "columns")
SAMPLE = 512  # rows and columns looked at
CLEARLY = 0.2  # a difference in correlation that chance does not produce


@dataclass(frozen=True)
class Clues:
    """What one file says of its orientation."""

    name: str
    shape: tuple[int, ...]
    frames_in: str | None
    clocks: dict[str, int]  # leading columns of index or time, for either orientation
    label_lengths: tuple[int, ...]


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


def _smoother_axis(values: Floats) -> str | None:
    """Signals change slowly in time, while neighbouring features need not be alike."""
    if min(values.shape) < 8:
        return None
    lead = _smoothness(values) - _smoothness(values.T)
    return None if abs(lead) < CLEARLY else AXES[lead < 0]


def _from_labels(clues: Clues) -> str | None:
    fits = [
        axis
        for axis, size in zip(AXES, clues.shape, strict=True)
        if any(abs(size - length) <= label_tolerance(size) for length in clues.label_lengths)
    ]
    return fits[0] if len(fits) == 1 else None


def orient(
    files: Sequence[Clues], load: Callable[[int], Floats], expected: int | None
) -> list[str]:
    """For each file of one activity, whether its frames are in "rows" or in "columns".

    A model may expect a width, which settles it even for one short recording.
    """
    if all(clues.frames_in for clues in files):
        return [str(clues.frames_in) for clues in files]
    width = expected or _width(files, load)
    axes = [clues.frames_in or _by_width(clues, width) for clues in files]
    # A square file goes with the others.
    usual = max(AXES, key=axes.count) if any(axes) else _smoother_axis(load(0)) or "rows"
    return [axis or usual for axis in axes]


def _width(files: Sequence[Clues], load: Callable[[int], Floats]) -> int:
    """Features a frame: by headers and labels, else by the size that the files share."""
    sizes = Counter(size for clues in files for size in set(clues.shape))
    shared = [size for size, count in sizes.most_common() if 2 * count > len(files)]
    votes = Counter(
        clues.shape[axis == "rows"]
        for clues in files
        if (axis := clues.frames_in or _from_labels(clues))
    )
    for width, _ in votes.most_common():
        if width in shared or not shared:
            return width
    if len(shared) == 1:
        _check_shared_axis(files, shared[0], load)
        return shared[0]
    shape = Counter(clues.shape for clues in files).most_common(1)[0][0]
    typical = [clues.shape for clues in files].index(shape)
    return _width_from_values(files[typical], load(typical))


def _by_width(clues: Clues, width: int) -> str | None:
    """The orientation that gives this many features a frame, if exactly one does."""
    sizes = zip(AXES, reversed(clues.shape), strict=True)
    fits = [axis for axis, size in sizes if 0 <= size - width <= clues.clocks[axis]]
    return fits[0] if len(fits) == 1 else None


def _check_shared_axis(files: Sequence[Clues], width: int, load: Callable[[int], Floats]) -> None:
    """Files may share their length and differ in width by mistake."""
    index = next(i for i, clues in enumerate(files) if width in clues.shape)
    clues = files[index]
    axis = _by_width(clues, width)
    if axis and width == max(clues.shape) and _smoother_axis(load(index)) not in (None, axis):
        odd = next(other for other in files if sorted(other.shape) != sorted(clues.shape))
        raise UserError(
            f"{odd.name} has shape {odd.shape} and {clues.name} has {clues.shape}; give every "
            f"recording the same features, or set data.frames_in={axis} if each has {width}"
        )


def _width_from_values(clues: Clues, values: Floats) -> int:
    """Where shapes cannot tell, take the longer axis for time unless the values disagree."""
    rows, columns = clues.shape
    longer = AXES[columns > rows]
    smoother = _smoother_axis(values)
    if smoother == longer or (smoother is None and max(rows, columns) >= 2 * min(rows, columns)):
        return min(rows, columns)
    raise UserError(
        f"{clues.name}: cannot tell which axis of {rows} × {columns} is time; "
        "set data.frames_in to rows or columns"
    )
