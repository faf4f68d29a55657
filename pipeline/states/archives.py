"""A clip as one .npz file of four arrays."""

import io
import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from pipeline.data.features.containers.arrays import npz_array, npz_shapes
from pipeline.states.clips import Clip
from pipeline.states.limits import check_clip, check_total
from pipeline.support.console import track
from pipeline.support.errors import UserError, reading

ARRAYS = ("action_features", "action_times", "tracklet_features", "tracklet_spans")
CURE = f"save it with numpy.savez and the numeric arrays {', '.join(ARRAYS)}"
MAX_TIME = 1e10  # seconds: Unix times fit
Shapes = dict[str, tuple[int, ...]]


def is_archive(path: Path) -> bool:
    """Any other .npz file is a plain sequence of features."""
    with reading(path, CURE):
        return path.suffix.lower() == ".npz" and any(name in ARRAYS for name in npz_shapes(path))


def archive_bytes(clip: Clip) -> bytes:
    file = io.BytesIO()
    np.savez(file, **{name: getattr(clip, name) for name in ARRAYS})
    return file.getvalue()


def _shapes(path: Path) -> Shapes:
    """The shapes that the arrays are to have, if those in the headers can be given them."""
    stored = npz_shapes(path)
    if missing := [name for name in ARRAYS if name not in stored]:
        raise UserError(f"has no numeric array {missing[0]}; {CURE}")
    chunks = math.prod(stored["action_times"])
    tracklets = math.prod(stored["tracklet_spans"]) // 2
    if stored["tracklet_spans"] not in ((tracklets, 2), (0,)):
        raise UserError(
            f"tracklet_spans has shape {stored['tracklet_spans']}; give a start and a stop a row"
        )
    if sum(size > 1 for size in stored["action_times"]) > 1:
        raise UserError(f"action_times has shape {stored['action_times']}; give one time a chunk")
    shapes: Shapes = {"action_times": (chunks,), "tracklet_spans": (tracklets, 2)}
    for name, times in (
        ("action_features", "action_times"),
        ("tracklet_features", "tracklet_spans"),
    ):
        rows = shapes[times][0]
        shapes[name] = rows, math.prod(stored[name][1:])
        if stored[name][:1] != (rows,) or (rows and not shapes[name][1]):
            raise UserError(
                f"{name} has shape {stored[name]} and {times} has {stored[times]}; "
                "give a row of features for each time"
            )
    check_clip(chunks, tracklets)
    return shapes


def _read(name: str, path: Path, shapes: Shapes) -> Clip:
    arrays = {key: npz_array(path, key).reshape(shapes[key]) for key in ARRAYS}
    for key, values in arrays.items():
        limit = float(np.finfo(np.float32).max) if key.endswith("features") else MAX_TIME
        if values.size and not -limit <= float(values.min()) <= float(values.max()) <= limit:
            raise UserError(
                f"{key} holds NaN, infinity or a value past ±{limit:.0e}; correct those rows"
            )
    clip = Clip(name, **arrays)
    if len(empty := np.flatnonzero(np.diff(clip.tracklet_spans) <= 0)):
        raise UserError(
            f"row {empty[0]} of tracklet_spans does not stop after its start; "
            "give a start and a stop in seconds, the stop excluded"
        )
    return clip


def read_archives(files: Mapping[str, Path]) -> list[Clip]:
    """All headers are checked before any values are read."""
    shapes = {}
    for name, path in files.items():
        with reading(path, CURE):
            shapes[name] = _shapes(path)
    check_total(sum(math.prod(shape) for each in shapes.values() for shape in each.values()))
    clips = []
    for name, path in track(files.items(), "Reading"):
        with reading(path, CURE):
            clips.append(_read(name, path, shapes[name]))
    return clips
