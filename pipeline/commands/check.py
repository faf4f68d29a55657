"""Read a data folder as a run would, and keep only what was found."""

import tempfile
from pathlib import Path

from pipeline.config import Config
from pipeline.data.catalogue.data_sets import with_data_defaults
from pipeline.data.dataset import read_dataset
from pipeline.data.layout import find_layout
from pipeline.segmentation.training import codebook_sizes, requested_steps
from pipeline.support.errors import UserError
from pipeline.video.files import require_extra
from pipeline.workflow import download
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


def check_data(config: Config) -> tuple[list[tuple[object, ...]], list[str], list[str]]:
    """A row for each activity, the notes, and the problems."""
    config = with_data_defaults(config)
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(Path(scratch), Path(scratch), Path(scratch))
        download.STAGE.run(config, workspace, None)
        layout = find_layout(download.data_folder(config, workspace), config.data.mapping)
        if videos := videos_of(layout):
            seconds, problems = _check_videos(videos)
            found = f"{len(videos)} videos, {seconds:.0f} s in all"
            return [], [found, "labels are checked once the features are extracted"], problems
        dataset = read_dataset(layout, config, workspace / "features", workspace / "stamps")

    rows: list[tuple[object, ...]] = []
    for activity, store in dataset.stores.items():
        steps = None
        try:
            if steps := requested_steps(config, activity, dataset.label_counts.get(activity)):
                codebook_sizes(config, steps, store.frames, activity)
        except UserError as error:
            dataset.problems.append(str(error))
        rates = sorted(dataset.fps[activity].values())
        truth = dataset.truth.get(activity)
        sizes = (
            len(store.frames),
            sum(store.frames),
            min(store.frames),
            max(store.frames),
            store.width,
        )
        fps = f"{rates[len(rates) // 2]:g}" if rates else "unknown"
        rows.append((activity, *sizes, fps, len(truth.recordings) if truth else 0, steps or "auto"))
    return rows, dataset.notes, dataset.problems
