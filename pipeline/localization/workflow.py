"""Train and predict on files. The commands and the DVC stages both call these."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pipeline.data.features.unlabelled import read_unlabelled
from pipeline.data.labels.labelled import read_mapping
from pipeline.localization import exports
from pipeline.localization.config import EXPERIMENT, LocalizeConfig
from pipeline.localization.examples import RecordingFeatures
from pipeline.localization.localizer import Localizer
from pipeline.localization.preparation import usual_fps
from pipeline.localization.recordings import (
    at_rate,
    find_recordings,
    recordings_of,
    with_rates,
)
from pipeline.localization.stored_localizer import TRAINING, SavedModel
from pipeline.localization.tags import read_tags
from pipeline.report.data_title import data_title
from pipeline.support.console import note, note_names, track
from pipeline.support.errors import UserError
from pipeline.support.files import csv_text
from pipeline.support.model_files import MODEL_FILES
from pipeline.support.output import Content, OutputFolder
from pipeline.support.resources import Workers
from pipeline.support.threads import one_thread
from pipeline.tracking import Tracker, tracked

ACTING_IN_TRAINING = tuple(key for key in TRAINING if key != "detect")
PREDICTING = (
    "detect",
    "data.fps",
    "data.frames_in",
    "data.empty_rows",
    "data.time",
    "data.time_unit",
    "data.split_by",
)


def train_files(
    data: Path, tags_file: Path, out: Path, config: LocalizeConfig, tracker: Tracker | None
) -> dict[str, float]:
    """Write a model to `out`, and return what was logged."""
    if not tags_file.exists():
        raise UserError(f"{tags_file} does not exist; give a table of recordings and labels")
    (files, mapping), output = find_recordings(data, tags_file), OutputFolder(out, data)
    output.check_replaceable([*MODEL_FILES, "loss.csv"])
    params = config.flat(*ACTING_IN_TRAINING) | {"paths.train": data, "paths.tags": tags_file}
    with (
        output.locked(),
        output.scratch() as scratch,
        tracked(tracker, EXPERIMENT, "train", params) as log,
    ):
        classes = filter(None, read_mapping(mapping).values()) if mapping else ()
        read = read_unlabelled(files, config.data, scratch, None, Workers().workers)
        tags = read_tags(tags_file, config.tags, read.features, classes)
        read = replace(read, features={k: v for k, v in read.features.items() if k in tags})
        tagged = recordings_of(read, config.data, config.train.hard_negatives)
        fps = usual_fps(tagged)
        tagged = at_rate(tagged, fps)
        localizer, history = Localizer.train(tagged, [tags[r.name] for r in tagged], config)
        if config.model.network_weight is None and not localizer.config.network_weight:
            note(
                "The same tags keep occurring together, so the network cannot tell them apart and "
                "the HMM works alone. If the actions are the steps of one procedure, try `hvq run`."
            )
        if config.train.hard_negatives:
            source = "optical flow" if tagged[0].motion is not None else "frame-to-frame change"
            note(f"Hard negatives in {history.hard_negatives} recording(s), by {source}")

        model = SavedModel(localizer, read.columns, read.recipe, fps)
        curve = [(at, round(loss, 5)) for at, loss in history.losses.items()]
        output.write(model.files() | {"loss.csv": csv_text(["update", "loss"], curve).encode()})
        log.params |= localizer.config.flat(*ACTING_IN_TRAINING)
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


def _predicted(
    localizer: Localizer, recordings: Sequence[RecordingFeatures], title: str, scores_file: Path
) -> tuple[exports.Detections, dict[str, Content]]:
    """The detections, and the files to write. The scores go to their file as they come."""
    found, presences = {}, {}
    with one_thread(), scores_file.open("w", encoding="utf-8", newline="") as table:
        table.write(exports.score_header(localizer.labels))
        for recording in track(recordings, "Predicting"):
            scores = localizer.scores(recording)
            table.write(exports.score_rows(recording, scores.snippets, localizer.config.stride))
            found[recording.name] = localizer.detect(recording, scores)
            presences[recording.name] = scores.presence
    files = exports.exported(recordings, found, presences, localizer.labels, title)
    return found, {**files, exports.SCORES: scores_file}


def _check_method(model: Path, localizer: Localizer) -> None:
    if localizer.smoother is None:
        old = f"{model} is from an earlier version and has no HMM"
        if localizer.config.detect.method == "hmm":
            raise UserError(f"{old}; train it again, or set detect.method=threshold")
        note(f"{old}; train it again, or it misses labels in recordings that hold many")


def predict_files(
    model: Path, data: Path, out: Path, settings: Mapping[str, Any], tracker: Tracker | None
) -> str:
    """Write the detections to `out`, and return a line that sums them up."""
    saved = SavedModel.load(model)
    config = saved.localizer.config.adjusted(settings, PREDICTING)
    config = replace(config, detect=config.detect.completed())
    localizer, (files, _) = replace(saved.localizer, config=config), find_recordings(data)
    _check_method(model, localizer)
    output = OutputFolder(out, data)
    output.check_replaceable(exports.FILES)
    params = config.flat() | {"model": model, "paths.test": data}
    with (
        output.locked(),
        output.scratch() as scratch,
        tracked(tracker, EXPERIMENT, "predict", params) as log,
    ):
        read = read_unlabelled(files, config.data, scratch, saved.columns, Workers().workers)
        read.check_recipe(saved.recipe)
        recordings = with_rates(recordings_of(read, config.data, False), saved.fps)
        recordings, title = at_rate(recordings, saved.fps), data_title([data])
        found, results = _predicted(localizer, recordings, title, scratch / exports.SCORES)
        note_names({"No detection in": [name for name in found if not found[name]]})
        output.write(results)
        count = sum(map(len, found.values()))
        log.metrics |= {"recordings": len(found), "detections": count}
        log.tags["data"] = title
        log.artifacts += [out / name for name in (exports.TABLE, exports.TAGS, exports.PAGE)]
    return f"{count} detection(s) in {len(found)} recording(s), in {exports.unit_of(recordings)}"
