"""Read the recordings of a data folder, with their rates and motion. Labels are never read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.config import Config, Data
from pipeline.console import note
from pipeline.data.activity import in_column_order
from pipeline.data.dataset import read_dataset
from pipeline.data.features import clean, read_table
from pipeline.data.layout import SUFFIXES, Layout, find_layout
from pipeline.errors import UserError, reading
from pipeline.localization.config import Reading
from pipeline.localization.localizer import Recording
from pipeline.segments import Floats


@dataclass(frozen=True)
class Columns:
    """The features that every recording must have."""

    width: int
    names: list[str] | None
    recipe: dict[str, Any]  # the parameters that made them


def find_recordings(given: Path, tags: Path | None = None) -> Layout:
    """A data folder or one feature file. A table of tags may lie among the recordings."""
    if given.is_file():
        return Layout(given.parent, {given.stem: {given.stem: given}})
    layout = find_layout(given, Data().mapping)
    recordings = {
        activity: {
            name: path
            for name, path in files.items()
            if name.lower() != "tags" and not (tags and path.samefile(tags))
        }
        for activity, files in layout.recordings.items()
    }
    if not any(recordings.values()):
        raise UserError(f"{given} holds no recordings; add {', '.join(SUFFIXES)} files")
    return replace(layout, recordings={a: f for a, f in recordings.items() if f}, label_files=[])


def full_names(layout: Layout) -> dict[tuple[str, str], str]:
    """By activity and name. A name that two activities share gets its activity in front."""
    homes = Counter(name for files in layout.recordings.values() for name in files)
    return {
        (activity, name): name if homes[name] == 1 else f"{activity}/{name}"
        for activity, files in layout.recordings.items()
        for name in files
    }


def _motion(root: Path, features: Path, frames: int, data: Data) -> Floats | None:
    """What `hvq extract` stored under motion/, at the place the recording has under features/."""
    folder, *inside = features.relative_to(root).parts
    path = root.joinpath("motion", *inside).with_suffix(".npy")
    if folder != "features" or not path.is_file():
        return None
    values = read_table(path, data).values.reshape(-1, 1)
    with reading(path, "extract the recording again"):
        motion = clean(values, Data())[0][:: data.hop if data.window else 1, 0]
        if len(motion) != frames:
            raise UserError(
                f"has {len(motion)} values for {frames} frames; extract the recording again"
            )
    return motion


def read_recordings(
    layout: Layout, settings: Reading, scratch: Path, wanted: Columns | None = None
) -> tuple[list[Recording], Columns]:
    """The features are mapped from files under `scratch`."""
    data = Data().updated(settings.flat())
    width = wanted.width if wanted and not data.window else None
    dataset = read_dataset(layout, Config(data=data), scratch / "stores", scratch / "stamps", width)
    if dataset.problems:
        raise UserError(dataset.problems[0])
    for text in dataset.notes:
        note(text)

    first = next(iter(dataset.stores.values()))
    wanted = wanted or Columns(first.width, first.columns, dataset.recipe)
    if changed := [
        k for k, value in dataset.recipe.items() if wanted.recipe.get(k, value) != value
    ]:
        note(f"These features were not made as in training: they differ in {', '.join(changed)}")
    names, recordings = full_names(layout), []
    for activity, store in dataset.stores.items():
        for name, features in zip(store.recordings, store.sequences(), strict=True):
            path = layout.recordings[activity][name]
            if store.width != wanted.width:
                raise UserError(
                    f"{path}: has {store.width} features a frame where {wanted.width} are "
                    "expected; give every recording the same features, or set data.frames_in"
                )
            recordings.append(
                Recording(
                    names[activity, name],
                    in_column_order(features, store.columns, wanted.names),
                    dataset.fps[activity].get(name),
                    _motion(layout.root, path, len(features), data),
                )
            )
    return recordings, wanted


def with_rates(recordings: Sequence[Recording], trained_fps: float | None) -> list[Recording]:
    """All with a rate or all without, so that one table never mixes seconds and frames."""
    known = [recording.fps for recording in recordings if recording.fps]
    unknown = [recording.name for recording in recordings if not recording.fps]
    if unknown and trained_fps:
        note(f"Taking {trained_fps:g} frames a second, as in training; data.fps sets another rate")
    elif unknown and known:
        raise UserError(f"{unknown[0]} has no frame rate while others do; set data.fps")
    if known and trained_fps and np.abs(np.log2(np.divide(known, trained_fps))).max() >= 1:
        note(f"Some recordings are far from the {trained_fps:g} frames a second of training")
    return [replace(recording, fps=recording.fps or trained_fps) for recording in recordings]
