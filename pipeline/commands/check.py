"""Read a data folder as a run would, and keep only what was found."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median_high
from typing import Any

from pipeline.config import Config
from pipeline.data.catalogue.data_sets import with_data_defaults
from pipeline.data.dataset import DataSet, read_dataset
from pipeline.data.layout import find_layout, no_recordings
from pipeline.segmentation.lessons import steps_with
from pipeline.segmentation.training import codebook_sizes, requested_steps
from pipeline.segments import NONE
from pipeline.support.errors import UserError
from pipeline.video.files import require_extra
from pipeline.workflow import download
from pipeline.workflow.split import examples_from, plan_splits
from pipeline.workflow.videos import videos_of
from pipeline.workflow.workspace import Workspace

HEADER = (
    "activity",
    "recordings",
    "frames",
    "shortest",
    "longest",
    "features",
    "fps",
    "coverage",
    "labelled",
    "steps",
)


def _check_videos(videos: dict[str, Path]) -> tuple[float, list[str]]:
    """The seconds that the videos say they last, and those whose first frame cannot be read."""
    require_extra()
    from pipeline.video.reading import read_frames, rough_seconds

    seconds, problems = 0.0, []
    for path in videos.values():
        try:
            next(read_frames(path, 32))
            seconds += rough_seconds(path)
        except UserError as error:
            problems.append(str(error))
    return seconds, problems


@dataclass
class Checked:
    rows: list[tuple[object, ...]] = field(default_factory=list)  # under HEADER, for each activity
    roles: dict[str, dict[str, list[str]]] = field(default_factory=dict)  # columns by role
    recordings: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def _described(dataset: DataSet, activity: str) -> Iterator[dict[str, Any]]:
    store, truth = dataset.stores[activity], dataset.truth.get(activity)
    for name, frames in zip(store.recordings, store.frames, strict=True):
        axis, labels = dataset.times[activity].get(name), None
        if truth and name in truth.recordings:
            rows = truth.recordings[name].rows()
            labels = [[start, stop, truth.names[own]] for start, stop, own in rows if own != NONE]
        yield {
            "activity": activity,
            "name": name,
            "frames": frames,
            "width": store.width,
            "fps": axis and axis.fps,
            "seconds": axis
            and [float(axis.seconds(0)), round(float(axis.stop_seconds(frames)), 6)],
            "columns": store.columns,
            "left_out": dataset.recordings[activity][name].left_out,
            "labels": labels,
        }


def _roles(recordings: list[dict[str, Any]]) -> dict[str, list[str]]:
    roles = defaultdict(dict, {"features": dict.fromkeys(recordings[0]["columns"] or [])})
    for recording in recordings:
        for column, reason in recording["left_out"].items():
            roles[reason][column or "(unnamed)"] = None
    return {role: list(columns) for role, columns in roles.items() if columns}


def _row(recordings: list[dict[str, Any]], steps: int | None) -> tuple[object, ...]:
    frames = [own["frames"] for own in recordings]
    rates = [own["fps"] for own in recordings if own["fps"]]
    labelled = [own for own in recordings if own["labels"] is not None]
    covered = sum(stop - start for own in labelled for start, stop, _ in own["labels"])
    return (
        *(recordings[0]["activity"], len(frames), sum(frames), min(frames), max(frames)),
        recordings[0]["width"],
        f"{median_high(rates):g}" if rates else "unknown",
        f"{covered / sum(own['frames'] for own in labelled):.0%}" if labelled else "-",
        len(labelled),
        steps or "auto",
    )


def _steps(config: Config, dataset: DataSet, activity: str) -> int | None:
    """As training will count them."""
    names = {own: store.recordings for own, store in dataset.stores.items()}
    split, store = plan_splits(config, names, dataset.truth)[activity], dataset.stores[activity]
    if not split.examples:
        return requested_steps(config, activity, dataset.label_counts.get(activity))
    sizes = zip(store.recordings, store.frames, strict=True)
    frames = {name: count for name, count in sizes if name not in split.test}
    examples = examples_from(dataset.truth[activity], split, frames, config.train.unmarked)
    return steps_with(examples, config, activity)


def check_data(config: Config) -> Checked:
    config = with_data_defaults(config)
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(Path(scratch), Path(scratch), Path(scratch))
        download.STAGE.run(config, workspace, None)
        root = download.data_folder(config, workspace)
        layout = find_layout(root, config.data.mapping, config.data.labels)
        if videos := videos_of(layout):
            seconds, problems = _check_videos(videos)
            found = f"{len(videos)} videos, {seconds:.0f} s in all"
            notes = [found, "labels are checked once the features are extracted"]
            return Checked(notes=notes, problems=problems)
        if not layout.recordings:
            return Checked(problems=[str(no_recordings(layout))])
        dataset = read_dataset(layout, config, workspace / "features", workspace / "stamps")

    checked = Checked(notes=dataset.notes, problems=dataset.problems)
    for activity, store in dataset.stores.items():
        steps = None
        try:
            if steps := _steps(config, dataset, activity):
                codebook_sizes(config, steps, store.frames, activity)
        except UserError as error:
            if str(error) not in checked.problems:
                checked.problems.append(str(error))
        recordings = list(_described(dataset, activity))
        checked.recordings += recordings
        checked.roles[activity] = _roles(recordings)
        checked.rows.append(_row(recordings, steps))
    return checked
