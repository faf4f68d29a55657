"""Read the recordings of a data folder, with their rates and motion. Labels are never read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from pipeline.data.config import Data, Reading
from pipeline.data.features.cleaning import resampled
from pipeline.data.features.in_memory import read_in_memory
from pipeline.data.features.preparation import rates_differ
from pipeline.data.features.table import check_shape
from pipeline.data.features.unlabelled import Unlabelled
from pipeline.data.file_kinds import SUFFIXES
from pipeline.data.layout import find_layout
from pipeline.data.time_axis import TimeAxis
from pipeline.localization.examples import RecordingFeatures
from pipeline.segments import Floats
from pipeline.support.console import note, note_names
from pipeline.support.errors import UserError, reading


def find_recordings(given: Path, tags: Path | None = None) -> tuple[dict[str, Path], Path | None]:
    """The files of a data folder by name, and its mapping. A table of tags may lie among them.

    A name that two activities share gets its activity in front.
    """
    if given.is_file():
        return {given.stem: given}, None
    layout = find_layout(given, Data().mapping)
    if layout.problems:
        raise UserError(layout.problems[0])
    found = [
        (activity, name, path)
        for activity, files in layout.recordings.items()
        for name, path in files.items()
        if name.lower() != "tags" and not (tags and path.samefile(tags))
    ]
    if not found:
        raise UserError(f"{given} holds no recordings; add {', '.join(SUFFIXES)} files")
    note_names({"not read": [path.name for path in layout.ignored]})
    homes = Counter(name for _, name, _ in found)
    return {n if homes[n] == 1 else f"{a}/{n}": path for a, n, path in found}, layout.mapping


def _motion(features: Path, frames: int, data: Reading) -> Floats | None:
    """What `hvq extract` stored under motion/, at the place the recording has under features/."""
    home = next((f for f in features.absolute().parents[:2] if f.name == "features"), None)
    if home is None:
        return None
    path = (home.with_name("motion") / features.absolute().relative_to(home)).with_suffix(".npy")
    if not path.is_file():
        return None
    with reading(path, "extract the recording again"):
        (values,) = read_in_memory([np.load(path).reshape(-1, 1)], Reading()).features
        motion = values[:: data.samples_a_frame, 0]
        if len(motion) != frames:
            raise UserError(
                f"has {len(motion)} values for {frames} frames; extract the recording again"
            )
    return motion


def recordings_of(read: Unlabelled, data: Reading, with_motion: bool) -> list[RecordingFeatures]:
    return [
        RecordingFeatures(
            name,
            features,
            read.times.get(name),
            _motion(read.files[name], len(features), data) if with_motion else None,
        )
        for name, features in read.features.items()
    ]


def with_rates(
    recordings: Sequence[RecordingFeatures], trained_fps: float | None
) -> list[RecordingFeatures]:
    """All with a rate or all without, so that one table never mixes seconds and frames."""
    known = [recording.fps for recording in recordings if recording.fps]
    unknown = [recording.name for recording in recordings if not recording.fps]
    if unknown and trained_fps:
        note(f"Taking {trained_fps:g} frames a second, as in training; data.fps sets another rate")
    elif unknown and known:
        raise UserError(f"{unknown[0]} has no frame rate while others do; set data.fps")
    usual = TimeAxis(trained_fps) if trained_fps else None
    return [replace(recording, times=recording.times or usual) for recording in recordings]


def _resampled(recording: RecordingFeatures, fps: float) -> RecordingFeatures:
    step, (frames, width) = recording.axis.fps / fps, recording.features.shape
    with reading(recording.name, "check its frame rate"):
        check_shape((int(frames / step), width))
    motion = None if recording.motion is None else resampled(recording.motion[:, None], step)[:, 0]
    features = resampled(recording.features, step)
    return RecordingFeatures(recording.name, features, recording.axis.every(step), motion)


def at_rate(recordings: list[RecordingFeatures], fps: float | None) -> list[RecordingFeatures]:
    """The models count time in frames, so all recordings must have the rate of training."""
    if fps is None:
        return recordings
    others = {r.name for r in recordings if r.fps and rates_differ(r.fps, fps)}
    note_names({f"Resampled to {fps:g} frames a second": others})
    return [_resampled(r, fps) if r.name in others else r for r in recordings]
