"""Gather what the report shows from a workspace, as plain data."""

import re
from pathlib import Path
from typing import Any

from pipeline.analysis.study import Study
from pipeline.config import Config
from pipeline.data.labels.labelled import Labelled
from pipeline.report.activity import Content, activity_content, add_truth, lane
from pipeline.report.score_names import SCORE_NAMES
from pipeline.segments import Segments
from pipeline.support.files import read_json
from pipeline.workflow.decoded import Trial
from pipeline.workflow.studies import StudiedRun
from pipeline.workflow.workspace import Workspace

SHOWN_CODES = 20_000  # segments of fine codes in the whole page, which keeps it small
FOLDERS = re.compile(r"(?<![^\s(\"'“])(?:[A-Za-z]:)?[/\\](?:[^\s/\\]+[/\\])+")


def _shareable(notes: list[str], root: str | None) -> list[str]:
    """The page gets passed on, so it names no unrelated file and no folder of this computer."""
    kept = [text for text in notes if not re.match(r"([^:]+: )?not read", text)]
    if root:  # it may hold spaces, which the pattern cannot follow
        kept = [text.replace(str(Path(root).resolve()), Path(root).resolve().name) for text in kept]
    if len(kept) < len(notes):
        kept.append("Some files in the data folder were not read; hvq check lists them.")
    return [FOLDERS.sub("", text) for text in kept]


def _add_training(
    content: Content, study: Study, trial: Trial, history: dict[str, Any], most_codes: int
) -> None:
    shown = ("steps", "losses", "step_curve", "hierarchy", "code_frames", "examples", "test")
    content["history"] = {key: history[key] for key in (*shown, "label_next") if key in history}
    if len(history["hierarchy"][0]) > 1:
        for recording in content["recordings"]:
            codes = Segments.from_json(trial.recordings[recording["name"]]["codes"])
            axis = study.axis(study.recordings[recording["name"]])
            recording["codes"] = lane(codes.coarsened(most_codes), axis)


def report_content(config: Config, workspace: Workspace, run: StudiedRun) -> Content:
    dataset, truths = read_json(workspace / "dataset.json"), read_json(workspace / "truth.json")
    matched = read_json(workspace / "matching.json")
    evaluation = read_json(workspace / "evaluation.json")
    most_codes = max(SHOWN_CODES // sum(len(study.recordings) for study in run.studies), 10)
    activities = []
    for study in run.studies:
        activity, trial = study.activity, run.trials[study.activity]
        history = read_json(workspace / "trained" / activity / str(trial.seed) / "history.json")
        said = history.get("warnings", []), history.get("conclusions", [])
        content = activity_content(study, *said) | {
            "namedFromLabels": matched[activity]["named_from_labels"],
            "evaluation": evaluation["activities"].get(activity),
        }
        _add_training(content, study, trial, history, most_codes)
        if activity in truths:
            truth = Labelled.from_json(truths[activity])
            add_truth(content, study, truth.names, truth.recordings)
        activities.append(content)
    return {
        "data": dataset["name"],
        "notes": _shareable(dataset["notes"], config.data.root),
        "method": f"{config.train.method} + {config.decoder}",
        "summary": evaluation["summary"],
        "equalSplit": evaluation.get("equal_split"),
        "scoreNames": SCORE_NAMES,
        "activities": activities,
    }
