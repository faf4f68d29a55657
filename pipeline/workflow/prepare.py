"""Stage 2: parse the features once, and keep the labels apart from them."""

from pipeline.config import Config
from pipeline.data.config import LABEL_KEYS, READING_KEYS
from pipeline.data.dataset import read_dataset
from pipeline.data.layout import find_layout
from pipeline.data.time_axis import times_to_json
from pipeline.support.console import note
from pipeline.support.errors import UserError
from pipeline.support.files import read_json, write_json
from pipeline.tracking import Log
from pipeline.workflow.download import data_folder
from pipeline.workflow.videos import extracted_layout, videos_of
from pipeline.workflow.workspace import Stage, Workspace


def prepare(config: Config, workspace: Workspace, log: Log) -> None:
    layout = find_layout(data_folder(config, workspace), config.data.mapping, config.data.labels)
    if videos_of(layout):
        layout = extracted_layout(layout.root, config, workspace.cache)
    elif config.data.root and config.extract != Config().extract:
        note("extract has no effect without a folder of videos.")
    if layout.problems:
        raise UserError(layout.problems[0])
    dataset = read_dataset(layout, config, workspace / "features", workspace.cache / "stamps")
    if dataset.problems:
        others = len(dataset.problems) - 1
        more = f" ({others} more: `hvq check` lists them all)" if others else ""
        raise UserError(dataset.problems[0] + more)
    for text in dataset.notes:
        note(text)

    write_json(workspace / "recipe.json", dataset.recipe)
    write_json(workspace / "label_counts.json", dataset.label_counts)
    write_json(
        workspace / "truth.json", {a: truth.to_json() for a, truth in dataset.truth.items()}, None
    )
    name = read_json(workspace / "source" / "source.json")["name"]
    times = {activity: times_to_json(own) for activity, own in dataset.times.items()}
    described = {"name": name, "notes": dataset.notes, "fps": dataset.fps, "times": times}
    write_json(workspace / "dataset.json", described | {"videos": dataset.videos}, None)

    stores = dataset.stores.values()
    log.metrics |= {
        "activities": len(stores),
        "recordings": sum(len(store.recordings) for store in stores),
        "frames": sum(sum(store.frames) for store in stores),
        "labelled_recordings": sum(len(truth.recordings) for truth in dataset.truth.values()),
    }
    log.artifacts.append(workspace / "dataset.json")


KEYS = ("data.name", "data.root", *READING_KEYS, *LABEL_KEYS, "extract")
STAGE = Stage("prepare", KEYS, prepare)
