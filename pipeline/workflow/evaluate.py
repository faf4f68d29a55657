"""Stage 6: score the segments against the labels, where there are any."""

from collections import Counter, defaultdict
from typing import Any

from pipeline.config import Config
from pipeline.data.labels.labelled import Labelled
from pipeline.segmentation.evaluation.matching import compare
from pipeline.segmentation.evaluation.metrics import KEYS, ActivityScores, overall, score_activity
from pipeline.segmentation.evaluation.scoring import match_and_score, mean_of, spread_of
from pipeline.segments import equal_split
from pipeline.support.console import note
from pipeline.support.files import read_json, write_json
from pipeline.tracking import Log
from pipeline.workflow.decoded import load_trials
from pipeline.workflow.workspace import Stage, Workspace

ByActivity = dict[str, ActivityScores]


def _histogram(scored: list[ActivityScores], jsd_bin: int) -> list[tuple[int, int, int]]:
    """(shortest length, true segments, predicted segments) for each bin that has any."""
    true = sum((scores.true_lengths for scores in scored), Counter[int]())
    predicted = sum((scores.predicted_lengths for scores in scored), Counter[int]())
    return [(n * jsd_bin, true[n], predicted[n]) for n in sorted(true.keys() | predicted.keys())]


def evaluate(config: Config, workspace: Workspace, log: Log) -> None:
    truths, matched = read_json(workspace / "truth.json"), read_json(workspace / "matching.json")
    jsd_bin = config.evaluate.jsd_bin
    results: dict[int | None, dict[int, ByActivity]] = defaultdict(
        lambda: defaultdict(dict)
    )  # by epoch and seed
    baseline: ByActivity = {}
    for activity, trials in load_trials(workspace / "decoded"):
        if activity in truths:
            truth = Labelled.from_json(truths[activity]).recordings
            for trial, pairs in zip(trials, matched[activity]["pairs"], strict=True):
                comparison = compare(truth, trial.segments)
                results[trial.epoch][trial.seed][activity] = score_activity(
                    comparison, dict(pairs), jsd_bin
                )
            equal = {
                name: equal_split(s.frames, trials[0].steps)
                for name, s in trials[0].segments.items()
            }
            baseline[activity] = match_and_score(truth, equal, jsd_bin)

    seeds = list(results.pop(None, {}).values())
    first = seeds[0] if seeds else {}
    summary: dict[str, Any] = {}
    if seeds:
        by_seed = [overall(by_activity.values()) for by_activity in seeds]
        summary |= mean_of(by_seed)
        if len(seeds) > 1:
            summary |= {"seeds": len(seeds), "spread": spread_of(by_seed)}
    else:
        note("There are no labels, so there is nothing to score.")
    summary |= {
        "data": read_json(workspace / "dataset.json")["name"],
        "scored_recordings": sum(scores.recordings for scores in first.values()),
        "used_for_naming": sum(
            s.recordings for a, s in first.items() if matched[a]["named_from_labels"]
        ),
    }
    activities: dict[str, dict[str, Any]] = {
        activity: {
            "recordings": scores.recordings,
            "frames": scores.frames,
            "scores": mean_of([by_activity[activity].scores for by_activity in seeds]),
            "equal_split": mean_of([baseline[activity].scores]),
            "lengths": _histogram([scores], jsd_bin),
        }
        for activity, scores in first.items()
    }
    epochs = {
        epoch: mean_of([overall(r.values()) for r in by.values()]) for epoch, by in results.items()
    }
    details = {
        "summary": summary,
        "activities": activities,
        "epochs": list(epochs.values()),
        "jsd_bin": jsd_bin,
    }
    if seeds:
        details["equal_split"] = mean_of([overall(baseline.values())])
    write_json(workspace / "evaluation.json", details, None)
    write_json(workspace.metrics / "scores.json", summary)

    per_activity = [
        (a, d["recordings"], d["frames"], *d["scores"].values()) for a, d in activities.items()
    ]
    log.artifacts += [
        workspace.metrics / "scores.json",
        workspace.write_table(
            "activities.csv", ("activity", "recordings", "frames", *KEYS), per_activity
        ),
        workspace.write_table(
            "lengths.csv",
            ("frames", "true", "predicted"),
            _histogram(list(first.values()), jsd_bin),
        ),
        workspace.write_table(
            "epochs.csv", ("epoch", *KEYS), [(n, *scores.values()) for n, scores in epochs.items()]
        ),
    ]
    log_scores(details, log)


def log_scores(details: dict[str, Any], log: Log) -> None:
    summary = details["summary"]
    log.tags["data"] = summary["data"]
    log.metrics |= {key: summary[key] for key in KEYS if key in summary}
    log.metrics |= {f"spread/{key}": value for key, value in summary.get("spread", {}).items()}
    for activity, result in details["activities"].items():
        log.metrics |= {
            f"per_activity/{activity}/{key}": value for key, value in result["scores"].items()
        }
    if details["epochs"]:
        log.curves |= {
            f"per_epoch/{key}": [scores[key] for scores in details["epochs"]] for key in KEYS
        }


STAGE = Stage("evaluate", ("evaluate",), evaluate)
