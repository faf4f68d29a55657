"""Stage 4: turn frame scores into segments, and measure them without labels."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.config import Config
from pipeline.data.features.store import FeatureStore
from pipeline.data.time_axis import Times, run_times
from pipeline.segmentation.decoding.decoders import Decoded, decode_recording
from pipeline.segmentation.decoding.tables import code_table, segment_table
from pipeline.segmentation.effective import DECODING, stored_decoding
from pipeline.segmentation.measures import label_free_measures
from pipeline.segmentation.model import Model
from pipeline.support.files import read_json, whole, write_json
from pipeline.support.jobs import run_jobs
from pipeline.support.threads import one_thread
from pipeline.tracking import Log
from pipeline.workflow.decoded import Trial
from pipeline.workflow.reference import save_reference
from pipeline.workflow.trained import load_scores
from pipeline.workflow.workspace import Stage, Workspace

PARALLEL_FRAMES, PARALLEL_ACTIVITIES = 500_000, 8  # fewer are decoded before a worker has started
SHOWN_CODES = 300  # samples of the fine codes that the report gets for each recording


@dataclass(frozen=True)
class DecodingJob:
    store: FeatureStore
    trained: list[Path]  # a folder per seed
    config: Config
    outputs: dict[str, Path]
    recipe: dict[str, Any]  # how the features were made; new recordings need the same
    times: Times


def _decode(folder: Path, config: Config) -> tuple[Model, list[Decoded]]:
    model = Model.load(folder)
    return model, [
        decode_recording(scores, model.structure, config) for scores in load_scores(folder)
    ]


def _trial(
    job: DecodingJob, seed: int, epoch: int | None, model: Model, decoded: list[Decoded]
) -> Trial:
    recordings = {
        name: d.steps.to_json() | {"confidence": d.confidence.astype(float).round(4).tolist()}
        for name, d in zip(job.store.recordings, decoded, strict=True)
    }
    return Trial(seed, epoch, model.structure.steps, recordings)


def _write_results(job: DecodingJob, model: Model, decoded: list[Decoded], trial: Trial) -> None:
    activity = job.store.folder.name
    params = stored_decoding(job.config) | job.recipe
    model = replace(model, columns=job.store.columns, preparation=job.store.preparation)
    replace(model, params=params).save(job.outputs["models"] / activity)
    segments, codes = job.outputs["segments"] / activity, job.outputs["codes"] / activity
    segments.mkdir(parents=True)
    codes.mkdir(parents=True)
    for name, result in zip(job.store.recordings, decoded, strict=True):
        (segments / f"{name}.csv").write_bytes(segment_table(result).encode())
        (codes / f"{name}.csv").write_bytes(code_table(result, model.structure.hierarchy).encode())
        trial.recordings[name]["codes"] = result.codes.coarsened(SHOWN_CODES).to_json()
    history, features = read_json(job.trained[0] / "history.json"), job.store.sequences()
    folder = job.outputs["models"] / activity
    departures = save_reference(folder, trial.recordings, features, job.times, history)
    for name, found in departures.items():
        trial.recordings[name]["departures"] = found


def _decode_activity(job: DecodingJob) -> dict[str, float]:
    trials, measures = [], []
    with one_thread():
        for folder in job.trained:
            model, decoded = _decode(folder, job.config)
            trials.append(_trial(job, int(folder.name), None, model, decoded))
            measures.append(label_free_measures(job.store.sequences(), [d.steps for d in decoded]))
            shared = read_json(folder / "history.json").get("shared_steps", True)
            measures[-1]["shared_steps"] = float(shared)
            if len(trials) == 1:
                _write_results(job, model, decoded, trials[0])
            for epoch in sorted(folder.glob("epochs/*"), key=lambda path: int(path.name)):
                trials.append(
                    _trial(job, int(folder.name), int(epoch.name), *_decode(epoch, job.config))
                )
    write_json(
        job.outputs["decoded"] / f"{job.store.folder.name}.json", list(map(vars, trials)), None
    )
    return {key: float(np.mean([m[key] for m in measures])) for key in measures[0]}


def decode(config: Config, workspace: Workspace, log: Log) -> None:
    root = workspace.root.resolve()
    times = run_times(read_json(root / "dataset.json"))
    with (
        whole(root / "decoded") as decoded,
        whole(root / "segments") as segments,
        whole(root / "codes") as codes,
        whole(root / "models") as models,
    ):
        outputs = {"decoded": decoded, "segments": segments, "codes": codes, "models": models}
        jobs = [
            DecodingJob(
                FeatureStore.open(root / "features" / activity),
                [root / "trained" / activity / str(entry["seed"]) for entry in entries],
                config,
                outputs,
                read_json(root / "recipe.json"),
                times[activity],
            )
            for activity, entries in read_json(root / "trained" / "index.json").items()
        ]
        jobs.sort(key=lambda job: -sum(job.store.frames))
        frames = sum(sum(job.store.frames) * len(job.trained) for job in jobs)
        heavy = frames >= PARALLEL_FRAMES or len(jobs) >= PARALLEL_ACTIVITIES
        measures = list(
            run_jobs(_decode_activity, jobs, "Decoding", config.run.workers if heavy else 1)
        )
    means = {key: round(float(np.mean(sorted(m[key] for m in measures))), 4) for key in measures[0]}
    write_json(workspace.metrics / "measures.json", means)
    log.metrics |= means
    log.artifacts.append(workspace.metrics / "measures.json")


STAGE = Stage("decode", DECODING, decode)
