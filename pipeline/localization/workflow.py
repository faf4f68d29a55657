"""Train and predict on files. The commands and the DVC stages both call these."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from pipeline.console import note, track
from pipeline.data.activity import some
from pipeline.data.labels import read_mapping
from pipeline.errors import UserError, reading
from pipeline.files import csv_text
from pipeline.localization import exports
from pipeline.localization.config import EXPERIMENT, Config
from pipeline.localization.localizer import Localizer, usual_fps
from pipeline.localization.recordings import (
    Columns,
    find_recordings,
    full_names,
    read_recordings,
    with_rates,
)
from pipeline.localization.tags import read_tags
from pipeline.model_files import load_model_files, save_model_files
from pipeline.output import Content, OutputFolder
from pipeline.threads import one_thread
from pipeline.tracking import Tracker, tracked

KIND = "localize"
MODEL_FILES = ("model.safetensors", "model.json")
TRAINING = ("seed", "data", "tags", "model", "train", "detect")
PREDICTING = ("detect", "data.fps", "data.frames_in", "data.empty_rows")


@dataclass(frozen=True)
class SavedModel:
    localizer: Localizer
    columns: Columns
    fps: float | None  # of the training recordings

    def save(self, folder: Path) -> None:
        # How the training files were laid out says nothing of new ones.
        unstated = {"data.fps": None, "data.frames_in": "auto"}
        description = {
            "labels": self.localizer.labels,
            "columns": asdict(self.columns),
            "fps": self.fps,
            "params": self.localizer.config.flat(*TRAINING) | unstated,
        }
        save_model_files(folder, KIND, description, self.localizer.weights())

    @classmethod
    def load(cls, folder: Path) -> Self:
        description, weights = load_model_files(folder, KIND)
        with reading(folder, "copy or train the model again"):
            config = Config().updated(description["params"])
            localizer = Localizer.from_weights(description["labels"], config, weights)
            return cls(localizer, Columns(**description["columns"]), description["fps"])


@contextmanager
def _writing(out: Path, data: Path, names: tuple[str, ...]) -> Iterator[tuple[OutputFolder, Path]]:
    """The locked output folder, and a scratch folder on the same disk."""
    if out.resolve() == data.resolve():
        raise UserError(f"--out {out} is the data itself; choose another")
    output = OutputFolder(out)
    output.check_replaceable(names)
    with output.locked(), TemporaryDirectory(prefix=".partial-", dir=output.private) as scratch:
        yield output, Path(scratch)


def train_files(
    data: Path, tags_file: Path, out: Path, config: Config, tracker: Tracker | None
) -> dict[str, float]:
    """Write a model to `out`, and return what was logged."""
    if not tags_file.exists():
        raise UserError(f"{tags_file} does not exist; give a table of recordings and labels")
    layout = find_recordings(data, tags_file)
    params = config.flat(*TRAINING) | {"paths.train": data, "paths.tags": tags_file}
    with (
        _writing(out, data, (*MODEL_FILES, "loss.csv")) as (output, scratch),
        tracked(tracker, EXPERIMENT, "train", params) as log,
    ):
        classes = filter(None, read_mapping(layout.mapping).values()) if layout.mapping else ()
        tags = read_tags(tags_file, config.tags, full_names(layout).values(), classes)
        recordings, columns = read_recordings(layout, config.data, scratch)
        tagged = [recording for recording in recordings if recording.name in tags]
        localizer, history = Localizer.train(tagged, [tags[r.name] for r in tagged], config)
        if config.train.hard_negatives:
            source = "optical flow" if tagged[0].motion is not None else "frame-to-frame change"
            note(f"Hard negatives in {history.hard_negatives} recording(s), by {source}")

        SavedModel(localizer, columns, usual_fps(tagged)).save(scratch)
        curve = [(at, round(loss, 5)) for at, loss in history.losses.items()]
        files: dict[str, Content] = {name: scratch / name for name in MODEL_FILES}
        output.write(files | {"loss.csv": csv_text(["update", "loss"], curve).encode()})
        log.curves["training_loss"] = [loss for _, loss in curve]
        log.artifacts += [out / name for name in MODEL_FILES]
        log.metrics |= {
            "recordings": len(tagged),
            "classes": len(localizer.labels),
            "stride": localizer.config.stride,
            "updates": localizer.config.updates,
            "hard_negatives": history.hard_negatives,
            "loss": curve[-1][1],
        }
    return log.metrics


def predict_files(
    model: Path, data: Path, out: Path, settings: Mapping[str, Any], tracker: Tracker | None
) -> str:
    """Write the detections to `out`, and return a line that sums them up."""
    saved = SavedModel.load(model)
    trained = saved.localizer.config
    config = trained.updated(settings)
    for key, value in config.flat().items():
        if value != trained.flat()[key] and key not in config.flat(*PREDICTING):
            raise UserError(f"{key} is fixed by training; set only {', '.join(PREDICTING)} here")
    localizer, layout = replace(saved.localizer, config=config), find_recordings(data)
    params = config.flat() | {"model": model, "paths.test": data}
    with (
        _writing(out, data, exports.FILES) as (output, scratch),
        tracked(tracker, EXPERIMENT, "predict", params) as log,
    ):
        recordings, _ = read_recordings(layout, config.data, scratch, saved.columns)
        recordings = with_rates(recordings, saved.fps)
        with one_thread():
            found = {r.name: localizer.detect(r) for r in track(recordings, "Predicting")}
        if empty := [name for name, intervals in found.items() if not intervals]:
            note(f"No detection in {some(empty)}")
        output.write(exports.exported(recordings, found, localizer.labels))
        count = sum(map(len, found.values()))
        log.metrics |= {"recordings": len(found), "detections": count}
        log.artifacts.append(out / exports.FILES[0])
    return f"{count} detection(s) in {len(found)} recording(s), in {exports.unit_of(recordings)}"
