"""Stage 3: train a model for each activity and seed. Finished ones come from the cache."""

import shutil
from collections import defaultdict
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from pipeline.config import Config
from pipeline.nn.placement import run_placed
from pipeline.segmentation.effective import TRAINING, training_parameters
from pipeline.segmentation.methods.registry import load_method
from pipeline.support.console import note
from pipeline.support.errors import some
from pipeline.support.files import digest, files_under, read_json, remove, whole, write_json
from pipeline.tracking import Log
from pipeline.workflow.model_cache import CHECKSUM, is_whole, stored_checksum
from pipeline.workflow.pruning import claimed
from pipeline.workflow.split import load_truths
from pipeline.workflow.training_jobs import TrainingJob, plan_jobs, run_job
from pipeline.workflow.workspace import Stage, Workspace

MOST_SENTENCES = 6  # of each kind on the console; the report has them all


def _copy_out(job: TrainingJob, folder: Path) -> str:
    """Copy a model from the cache, and name the recordings in its history. Returns a checksum."""
    for file in files_under(job.entry):  # copytree would bury a full disk's error in a list
        if file.name != CHECKSUM:
            copy = folder / file.relative_to(job.entry)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    history = read_json(job.entry / "history.json")
    suggested = [job.store.recordings[place] for place in history["label_next"]]
    names = asdict(job.split) | {"label_next": suggested}
    write_json(folder / "history.json", history | names)
    return digest(stored_checksum(job.entry), names)


def _fill_cache(config: Config, jobs: list[TrainingJob], retrain: bool) -> None:
    if retrain:
        for job in jobs:
            remove(job.entry)
            remove(job.shared)
    waiting = sorted(
        (job for job in jobs if not is_whole(job.entry)), key=lambda job: -sum(job.store.frames)
    )
    if len(waiting) < len(jobs):
        note(f"{len(jobs) - len(waiting)} of {len(jobs)} models come from the cache")
    threads = config.run.threads_for(len(waiting))
    waiting = [replace(job, threads=threads) for job in waiting]
    device = load_method(config.train.method).device_choice(training_parameters(config))
    list(run_placed(run_job, waiting, "Training", device, config.run))


def train(config: Config, workspace: Workspace, log: Log) -> None:
    jobs, index = plan_jobs(config, workspace), defaultdict(list)
    with claimed([entry for job in jobs for entry in (job.entry, job.shared)]):
        _fill_cache(config, jobs, workspace.retrain)
        with whole(workspace / "trained") as partial:
            for job in jobs:
                checksum = _copy_out(job, partial / job.activity / str(job.seed))
                index[job.activity].append({"seed": job.seed, "checksum": checksum})
            write_json(partial / "index.json", index)
    _log_histories(workspace, log)
    _note_findings(workspace)
    _note_labels(config, workspace, sum({j.activity: len(j.store.frames) for j in jobs}.values()))


def _note_findings(workspace: Workspace) -> None:
    """A sentence that holds for several activities is said once."""
    histories = workspace.histories()
    for kind, lead in (("conclusions", ""), ("warnings", "Warning: ")):
        holders = defaultdict(list)
        for activity, history in histories.items():
            for sentence in history[kind]:
                holders[sentence].append(activity)
        sentences = sorted(holders, key=lambda sentence: -len(holders[sentence]))
        for sentence in sentences[:MOST_SENTENCES]:
            note(f"{lead}{some(holders[sentence])}: {sentence}")
        if len(sentences) > MOST_SENTENCES:
            note(f"The report has {len(sentences) - MOST_SENTENCES} more {kind}.")


def _note_labels(config: Config, workspace: Workspace, total: int) -> None:
    """What labels could do for a user who has begun to make some."""
    if "train.examples" not in training_parameters(config):
        return
    truths, histories = load_truths(workspace), workspace.histories()
    labelled = {activity: truth.recordings.keys() for activity, truth in truths.items()}
    count = sum(map(len, labelled.values()))
    if 0 < count < total and not config.train.examples:
        note(
            f"{count} of the {total} recordings have labels, which only name and score the steps. "
            "To learn from them, set train.examples=all."
        )
    for activity, history in list(histories.items())[:MOST_SENTENCES]:
        done = history["examples"] if count == total else labelled.get(activity, ())
        new = [name for name in history["label_next"] if name not in done]
        if new and total > 1 and (count < total or done):
            note(f"{activity}: most worth labelling next: {', '.join(new)}")


def _log_histories(workspace: Workspace, log: Log) -> None:
    losses = []
    for activity, history in workspace.histories().items():
        log.curves[f"loss/{activity}"] = history["losses"]
        log.metrics[f"steps/{activity}"] = history["steps"]
        log.metrics[f"codes_used/{activity}"] = float(np.mean(np.array(history["code_frames"]) > 0))
        losses += [
            (activity, epoch, float(f"{loss:.5g}"))
            for epoch, loss in enumerate(history["losses"], 1)
        ]
        if history["step_curve"]:
            note(f"{activity}: estimated {history['steps']} steps; set data.steps if you know them")
    log.artifacts.append(workspace.write_table("loss.csv", ("activity", "epoch", "loss"), losses))


STAGE = Stage("train", ("run.seeds", "data.test", *TRAINING), train)
