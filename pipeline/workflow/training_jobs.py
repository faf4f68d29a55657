"""Plan and train one model for each activity and seed."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from filelock import FileLock

from pipeline.config import Config
from pipeline.data.features.store import FeatureStore
from pipeline.data.time_axis import run_times
from pipeline.nn.streams import working_on
from pipeline.segmentation.effective import training_parameters
from pipeline.segmentation.examples import Examples
from pipeline.segmentation.lessons import steps_with
from pipeline.segmentation.methods.registry import load_method
from pipeline.segmentation.scores import FrameScores
from pipeline.segmentation.suggestions import label_next
from pipeline.segmentation.training import Trained, codebook_sizes, requested_steps, train_activity
from pipeline.segments import Segments
from pipeline.support.console import note
from pipeline.support.errors import UserError, some
from pipeline.support.files import read_json, whole, write_json
from pipeline.support.jobs import require_shared
from pipeline.support.reuse import Reuse
from pipeline.support.threads import one_thread
from pipeline.workflow.model_cache import entry_for, is_whole, seal, shared_entry
from pipeline.workflow.split import Split, examples_from, load_truths, plan_splits
from pipeline.workflow.trained import save_trained
from pipeline.workflow.workspace import Workspace


@dataclass(frozen=True)
class TrainingJob:
    store: FeatureStore
    config: Config
    split: Split
    training: list[int]  # the training recordings' places in the store
    examples: Examples | None
    steps: int | None
    fps: float | None
    seed: int = 0
    entry: Path = Path()  # in the cache
    shared: Path = Path()  # likewise, for what other seeds and parameters can reuse
    threads: int = 1

    @property
    def activity(self) -> str:
        return self.store.folder.name


def _all_scores(job: TrainingJob, trained: Trained, device: str) -> list[FrameScores]:
    """Of every recording in the store, the test recordings too."""
    if not job.split.test:
        return trained.scores
    scores = dict(zip(job.training, trained.scores, strict=True))
    with working_on(device), one_thread():
        scorer = load_method(trained.model.method).scorer(trained.model.weights, device)
        return [scores.get(n) or scorer(x) for n, x in enumerate(job.store.sequences())]


def _history(job: TrainingJob, trained: Trained, device: str) -> dict[str, Any]:
    """The cache knows no names, so recordings stand here by their place in the store."""
    structure = trained.model.structure
    codes = len(structure.hierarchy)
    usage = sum(np.bincount(scores.codes, minlength=codes) for scores in trained.scores)
    can_learn = "train.examples" in trained.model.trained_with
    with working_on(device), one_thread():
        suggested = label_next(trained.scores, structure, job.examples) if can_learn else []
    return asdict(trained.findings) | {
        "steps": structure.steps,
        "losses": trained.losses,
        "step_curve": trained.step_curve,
        "device": device,
        "pooling": structure.pooling,
        "codebooks": trained.sizes if "vq.codebooks" in trained.model.trained_with else [],
        "hierarchy": structure.hierarchy.tolist(),
        "code_frames": np.asarray(usage).tolist(),
        "label_next": [job.training[place] for place in suggested],
    }


def run_job(job: TrainingJob, device: str) -> None:
    require_shared(job.store.folder)
    # Two experiments that need the same model take turns, and the second finds it done.
    with FileLock(job.entry.with_suffix(".lock")):
        if is_whole(job.entry):
            return
        with whole(job.entry, locked=True) as partial:

            def save_epoch(state: Trained) -> None:
                folder = partial / "epochs" / str(len(list(partial.glob("epochs/*"))) + 1)
                save_trained(folder, state.model, _all_scores(job, state, device))

            sequences = job.store.sequences()
            trained = train_activity(
                [sequences[place] for place in job.training],
                job.config,
                job.steps,
                job.seed,
                device,
                job.threads,
                save_epoch if job.config.train.curves else None,
                examples=job.examples,
                fps=job.fps,
                reuse=Reuse(job.shared),
            )
            save_trained(partial, trained.model, _all_scores(job, trained, device))
            write_json(partial / "history.json", _history(job, trained, device))
            seal(partial)


def _seeded(job: TrainingJob, seed: int, cache: Path) -> TrainingJob:
    marked = job.examples.frames if job.examples else {}
    labels = [(place, Segments.from_frames(own).to_json()) for place, own in marked.items()]
    rate = job.fps if isinstance(job.config.data.step_duration, str) else None
    inputs = job.store.digest, job.training, job.steps, labels, rate
    entry = entry_for(cache, job.config, seed, *inputs)
    shared = shared_entry(cache, job.config, job.store.digest, job.training)
    return replace(job, seed=seed, entry=entry, shared=shared)


def _stores(config: Config, workspace: Workspace) -> dict[str, FeatureStore]:
    folders = sorted((workspace / "features").resolve().glob("[!.]*"))
    stores = {folder.name: FeatureStore.open(folder) for folder in folders}
    steps = config.data.steps
    if isinstance(steps, dict) and (unknown := steps.keys() - stores.keys()):
        raise UserError(
            f"data.steps names {min(unknown)}, which is no activity; use {', '.join(stores)}"
        )
    return stores


def plan_jobs(config: Config, workspace: Workspace) -> list[TrainingJob]:
    training_parameters(config)  # which refuses examples for a method that cannot learn from them
    stores, truths = _stores(config, workspace), load_truths(workspace)
    splits = plan_splits(config, {a: store.recordings for a, store in stores.items()}, truths)
    label_counts = read_json(workspace / "label_counts.json")
    times = run_times(read_json(workspace / "dataset.json"))
    jobs = []
    for activity, store in stores.items():
        split, examples = splits[activity], None
        training = [n for n, name in enumerate(store.recordings) if name not in split.test]
        frames = {store.recordings[n]: store.frames[n] for n in training}
        if split.examples:
            examples = examples_from(truths[activity], split, frames, config.train.unmarked)
            steps: int | None = steps_with(examples, config, activity)
        else:
            steps = requested_steps(config, activity, label_counts.get(activity))
            if config.vq.steps and (count := label_counts.get(activity, steps)) != steps:
                note(f"{activity} has {count} labels, and vq.codebooks asks for {steps} steps")
        if steps:  # a wrong size fails before anything is trained
            codebook_sizes(config, steps, list(frames.values()), activity)
        rates = [axis.fps for name, axis in times.get(activity, {}).items() if name in frames]
        # An activity's model depends on its own examples, however they were asked for.
        own = config.updated({"train.examples": split.examples})
        fps = median(rates) if rates else None
        job = TrainingJob(store, own, split, training, examples, steps, fps)
        jobs += [_seeded(job, seed, workspace.cache) for seed in config.seeds]
    if config.train.examples and (bare := [a for a in stores if not splits[a].examples]):
        note(f"There are no examples for {some(bare)}, so steps are discovered there.")
    return jobs
