"""Gather what the report shows from a workspace, as plain data."""

from typing import Any

import numpy as np

from pipeline.config import Config
from pipeline.data.labels.labelled import Labelled
from pipeline.report.colours import style
from pipeline.report.insights import transitions, typical_segments, unusual_recordings
from pipeline.segmentation.evaluation.matching import compare
from pipeline.support.files import read_json
from pipeline.workflow.decoded import Trial, load_trials
from pipeline.workflow.pictures import add_videos
from pipeline.workflow.workspace import Workspace


def _activity(trial: Trial, names: list[str], fps: dict[str, float]) -> dict[str, Any]:
    segments = trial.segments
    timed = len(fps) == len(segments)
    confidence = {name: stored["confidence"] for name, stored in trial.recordings.items()}
    unusual = unusual_recordings(
        segments, names, lambda name, frames: frames / (fps[name] if timed else 1)
    )
    return {
        "steps": [{"name": name, "style": style(step)} for step, name in enumerate(names)],
        "unit": "s" if timed else "frames",
        "recordings": [
            stored
            | {
                "name": name,
                "rate": fps[name] if timed else 1,
                "oddness": unusual[name][0],
                "reasons": unusual[name][1],
            }
            for name, stored in trial.recordings.items()
        ],
        "transitions": transitions(segments, trial.steps).tolist(),
        "typical": typical_segments(segments, confidence, trial.steps),
    }


def _add_truth(
    content: dict[str, Any], trial: Trial, truth: Labelled, pairs: list[list[int]]
) -> None:
    """A label takes the colour of the step that it is matched with."""
    step_of = {label: step for step, label in pairs}
    spare = iter(range(trial.steps, trial.steps + len(truth.names)))
    order = [
        step_of[label] if label in step_of else next(spare) for label in range(len(truth.names))
    ]
    overlap = compare(truth.recordings, trial.segments).overlap()
    confusion = np.zeros((trial.steps, len(truth.names)), np.int64)
    confusion[: overlap.shape[0], : overlap.shape[1]] = overlap
    content["labels"] = [
        {"name": name, "style": style(at), "order": at}
        for name, at in zip(truth.names, order, strict=True)
    ]
    content["confusion"] = confusion.tolist()
    for recording in content["recordings"]:
        if recording["name"] in truth.recordings:
            recording["truth"] = truth.recordings[recording["name"]].to_json()


def report_content(config: Config, workspace: Workspace) -> dict[str, Any]:
    dataset, truths = read_json(workspace / "dataset.json"), read_json(workspace / "truth.json")
    matched, evaluation = (
        read_json(workspace / "matching.json"),
        read_json(workspace / "evaluation.json"),
    )
    activities = []
    for activity, (trial, *_) in load_trials(workspace / "decoded"):
        content = _activity(trial, matched[activity]["names"], dataset["fps"][activity])
        content |= {
            "name": activity,
            "history": read_json(
                workspace / "trained" / activity / str(trial.seed) / "history.json"
            ),
            "named_from_labels": matched[activity]["named_from_labels"],
            "evaluation": evaluation["activities"].get(activity),
        }
        if activity in truths:
            _add_truth(
                content, trial, Labelled.from_json(truths[activity]), matched[activity]["pairs"][0]
            )
        if videos := dataset["videos"].get(activity):
            add_videos(content, videos, config.updated(read_json(workspace / "recipe.json")))
        activities.append(content)
    return {
        "data": dataset["name"],
        "notes": dataset["notes"],
        "method": f"{config.train.method} + {config.decode.method}",
        "summary": evaluation["summary"],
        "equal_split": evaluation.get("equal_split"),
        "jsd_bin": evaluation["jsd_bin"],
        "activities": activities,
    }
