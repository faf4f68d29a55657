"""Stage 5: pair steps with labels by the Hungarian method, and name the steps."""

from pathlib import Path
from typing import Any

from pipeline.config import Config
from pipeline.data.labels.labelled import Labelled
from pipeline.data.labels.step_names import names_for
from pipeline.segmentation.evaluation.matching import compare, match_steps
from pipeline.support.console import note
from pipeline.support.files import csv_text, read_json, write_json, write_text
from pipeline.tracking import Log
from pipeline.workflow.decoded import load_trials
from pipeline.workflow.workspace import Stage, Workspace

HEADER = ("activity", "seed", "step", "label", "shared_frames", "step_frames", "label_frames")


def match(config: Config, workspace: Workspace, log: Log) -> None:
    truths = read_json(workspace / "truth.json")
    if not truths:
        note("There are no labels, so there is nothing to match.")
    matched: dict[str, dict[str, Any]] = {}
    labels: dict[str, dict[int, str]] = {}
    steps, table = {}, []
    for activity, trials in load_trials(workspace / "decoded"):
        steps[activity], matched[activity], labels[activity] = trials[0].steps, {"pairs": []}, {}
        if activity not in truths:
            continue
        truth = Labelled.from_json(truths[activity])
        for trial in trials:
            overlap = compare(truth.recordings, trial.segments).overlap()
            pairs = match_steps(overlap)
            matched[activity]["pairs"].append(list(pairs.items()))
            if trial is trials[0]:
                # A pair that shares no frame only fills up the matching; it is no name.
                labels[activity] = {
                    s: truth.names[label] for s, label in pairs.items() if overlap[s, label]
                }
            if trial.epoch is None:
                table += [
                    (
                        activity,
                        trial.seed,
                        s,
                        truth.names[label],
                        overlap[s, label],
                        overlap[s].sum(),
                        overlap[:, label].sum(),
                    )
                    for s, label in pairs.items()
                ]

    given = names_for(Path(config.match.names), steps) if config.match.names else {}
    for activity, count in steps.items():
        own = given.get(activity, {})
        names = labels[activity] | own
        matched[activity]["names"] = [names.get(step, f"step {step}") for step in range(count)]
        matched[activity]["named_from_labels"] = bool(labels[activity].keys() - own.keys())

    named = [(a, step, name) for a in matched for step, name in enumerate(matched[a]["names"])]
    write_json(workspace / "matching.json", matched, None)
    write_text(workspace / "matching.csv", csv_text(HEADER, table))
    write_text(workspace / "names.csv", csv_text(("activity", "step", "name"), named))
    log.metrics["matched_steps"] = sum(map(len, labels.values()))
    log.artifacts += [workspace / "matching.csv", workspace / "names.csv"]


STAGE = Stage("match", ("match",), match)
