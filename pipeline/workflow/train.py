"""Stage 3: train a model for each activity and seed. Finished ones come from the cache."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from filelock import FileLock

from pipeline.config import Config
from pipeline.data.features.store import FeatureStore
from pipeline.nn.devices import device_for
from pipeline.segmentation.effective import TRAINING, training_parameters
from pipeline.segmentation.training import (
    Trained,
    codebook_sizes,
    requested_steps,
    train_activity,
)
from pipeline.support.console import note
from pipeline.support.errors import UserError
from pipeline.support.files import (
    files_under,
    read_json,
    remove,
    whole,
    write_json,
)
from pipeline.support.jobs import require_shared, run_jobs
from pipeline.tracking import Log
from pipeline.workflow.model_cache import entry_for, is_whole, seal, stored_checksum
from pipeline.workflow.trained import save_trained
from pipeline.workflow.workspace import Stage, Workspace


@dataclass(frozen=True)
class Job:
    store: FeatureStore
    config: Config
    steps: int | None
    seed: int
    entry: Path  # in the cache
    number: int = 0  # jobs take the GPUs in turn
    threads: int = 1


def _train(job: Job) -> None:
    params = training_parameters(job.config)
    device = device_for(params.get("train.device", "cpu"), job.number)
    require_shared(job.store.folder)
    # Two experiments that need the same model take turns, and the second finds it done.
    with FileLock(job.entry.with_suffix(".lock")):
        if is_whole(job.entry):
            return
        with whole(job.entry, locked=True) as partial:

            def save_epoch(state: Trained) -> None:
                done = len(list(partial.glob("epochs/*")))
                save_trained(partial / "epochs" / str(done + 1), state.model, state.scores)

            on_epoch = save_epoch if job.config.train.curves else None
            trained = train_activity(
                job.store.sequences(),
                job.config,
                job.steps,
                job.seed,
                device,
                job.threads,
                on_epoch,
            )
            save_trained(partial, trained.model, trained.scores)
            hierarchy = trained.model.structure.hierarchy
            codes, sizes = len(hierarchy), trained.sizes if "vq.codebooks" in params else []
            usage = sum(np.bincount(scores.codes, minlength=codes) for scores in trained.scores)
            history = {
                "steps": trained.model.structure.steps,
                "losses": trained.losses,
                "step_curve": trained.step_curve,
                "device": device,
                "pooling": trained.model.structure.pooling,
                "codebooks": sizes,
                "hierarchy": hierarchy.tolist(),
                "code_frames": np.asarray(usage).tolist(),
            }
            write_json(partial / "history.json", history)
            seal(partial)


def _plan(config: Config, workspace: Workspace) -> list[Job]:
    folders = sorted((workspace / "features").resolve().glob("[!.]*"))
    stores = {folder.name: FeatureStore.open(folder) for folder in folders}
    if isinstance(config.data.steps, dict) and (
        unknown := config.data.steps.keys() - stores.keys()
    ):
        raise UserError(
            f"data.steps names {min(unknown)}, which is no activity; use {', '.join(stores)}"
        )
    label_counts = read_json(workspace / "label_counts.json")
    jobs = []
    for activity, store in stores.items():
        steps = requested_steps(config, activity, label_counts.get(activity))
        if config.vq.steps and (labels := label_counts.get(activity, steps)) != steps:
            note(f"{activity} has {labels} labels, and vq.codebooks asks for {steps} steps")
        if steps:  # a wrong size fails before anything is trained
            codebook_sizes(config, steps, store.frames, activity)
        for seed in config.seeds:
            entry = entry_for(workspace.cache, store, config, steps, seed)
            jobs.append(Job(store, config, steps, seed, entry))
    return jobs


def train(config: Config, workspace: Workspace, log: Log) -> None:
    jobs = _plan(config, workspace)
    if workspace.retrain:
        for job in jobs:
            remove(job.entry)
    waiting = sorted(
        (job for job in jobs if not is_whole(job.entry)), key=lambda job: -sum(job.store.frames)
    )
    if len(waiting) < len(jobs):
        note(f"{len(jobs) - len(waiting)} of {len(jobs)} models come from the cache")
    threads = config.run.threads_for(len(waiting))
    numbered = [replace(job, number=number, threads=threads) for number, job in enumerate(waiting)]
    list(run_jobs(_train, numbered, "Training", config.run.workers, config.run.scheduler))

    index: dict[str, list[dict[str, int | str]]] = {}
    with whole(workspace / "trained") as partial:
        for job in jobs:
            activity = job.store.folder.name
            for file in files_under(job.entry):  # copytree would bury a full disk's error in a list
                copy = partial / activity / str(job.seed) / file.relative_to(job.entry)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
            index.setdefault(activity, []).append(
                {"seed": job.seed, "checksum": stored_checksum(job.entry)}
            )
        write_json(partial / "index.json", index)
    _log_histories([job for job in jobs if job.seed == config.seeds[0]], workspace, log)


def _log_histories(jobs: list[Job], workspace: Workspace, log: Log) -> None:
    losses = []
    for job in jobs:
        activity, history = job.store.folder.name, read_json(job.entry / "history.json")
        log.curves[f"loss/{activity}"] = history["losses"]
        log.metrics[f"steps/{activity}"] = history["steps"]
        log.metrics[f"codes_used/{activity}"] = float(np.mean(np.array(history["code_frames"]) > 0))
        losses += [
            (activity, epoch, float(f"{loss:.5g}"))
            for epoch, loss in enumerate(history["losses"], 1)
        ]
        if curve := history["step_curve"]:
            listed = ", ".join(f"{steps}: {score:.3g}" for steps, score in curve.items())
            note(f"{activity}: chose {history['steps']} steps from the scores {listed}")
    log.artifacts.append(workspace.write_table("loss.csv", ("activity", "epoch", "loss"), losses))


STAGE = Stage("train", ("run.seeds", *TRAINING), train)
