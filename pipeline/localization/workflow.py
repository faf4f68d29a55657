"""Train and predict on files. The commands and the DVC stages both call these."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pipeline.data.features.unlabelled import read_unlabelled
from pipeline.data.labels.labelled import read_mapping
from pipeline.localization import exports
from pipeline.localization.config import EXPERIMENT, Config
from pipeline.localization.localizer import Localizer, usual_fps
from pipeline.localization.recordings import (
    find_recordings,
    recordings_of,
    with_rates,
)
from pipeline.localization.stored_localizer import TRAINING, SavedModel
from pipeline.localization.tags import read_tags
from pipeline.support.console import note, note_names, track
from pipeline.support.errors import UserError
from pipeline.support.files import csv_text
from pipeline.support.model_files import MODEL_FILES
from pipeline.support.output import OutputFolder
from pipeline.support.resources import Workers
from pipeline.support.threads import one_thread
from pipeline.tracking import Tracker, tracked

PREDICTING = ("detect", "data.fps", "data.frames_in", "data.empty_rows")


def train_files(
    data: Path, tags_file: Path, out: Path, config: Config, tracker: Tracker | None
) -> dict[str, float]:
    """Write a model to `out`, and return what was logged."""
    if not tags_file.exists():
        raise UserError(f"{tags_file} does not exist; give a table of recordings and labels")
    (files, mapping), output = find_recordings(data, tags_file), OutputFolder(out, data)
    output.check_replaceable([*MODEL_FILES, "loss.csv"])
    params = config.flat(*TRAINING) | {"paths.train": data, "paths.tags": tags_file}
    with (
        output.locked(),
        output.scratch() as scratch,
        tracked(tracker, EXPERIMENT, "train", params) as log,
    ):
        classes = filter(None, read_mapping(mapping).values()) if mapping else ()
        tags = read_tags(tags_file, config.tags, files, classes)
        files = {name: path for name, path in files.items() if name in tags}
        read = read_unlabelled(files, config.data, scratch, None, Workers().workers)
        tagged = recordings_of(read, files, config.data, config.train.hard_negatives)
        localizer, history = Localizer.train(tagged, [tags[r.name] for r in tagged], config)
        if config.train.hard_negatives:
            source = "optical flow" if tagged[0].motion is not None else "frame-to-frame change"
            note(f"Hard negatives in {history.hard_negatives} recording(s), by {source}")

        model = SavedModel(localizer, read.columns, read.recipe, usual_fps(tagged))
        curve = [(at, round(loss, 5)) for at, loss in history.losses.items()]
        output.write(model.files() | {"loss.csv": csv_text(["update", "loss"], curve).encode()})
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
    config = saved.localizer.config.adjusted(settings, PREDICTING)
    localizer, (files, _) = replace(saved.localizer, config=config), find_recordings(data)
    output = OutputFolder(out, data)
    output.check_replaceable(exports.FILES)
    params = config.flat() | {"model": model, "paths.test": data}
    with (
        output.locked(),
        output.scratch() as scratch,
        tracked(tracker, EXPERIMENT, "predict", params) as log,
    ):
        read = read_unlabelled(files, config.data, scratch, saved.columns, Workers().workers)
        changed = [k for k, value in read.recipe.items() if saved.recipe.get(k, value) != value]
        note_names({"These features were not made as in training; they differ in": changed})
        recordings = with_rates(recordings_of(read, files, config.data, False), saved.fps)
        with one_thread():
            found = {r.name: localizer.detect(r) for r in track(recordings, "Predicting")}
        note_names({"No detection in": [name for name in found if not found[name]]})
        output.write(exports.exported(recordings, found, localizer.labels))
        count = sum(map(len, found.values()))
        log.metrics |= {"recordings": len(found), "detections": count}
        log.artifacts.append(out / exports.FILES[0])
    return f"{count} detection(s) in {len(found)} recording(s), in {exports.unit_of(recordings)}"
