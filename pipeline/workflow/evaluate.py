"""Stage 6: score the segments against the labels, where there are any."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from pipeline.config import Config, Evaluate
from pipeline.data.labels.labelled import Labelled
from pipeline.segmentation.evaluation.metrics import KEYS, ActivityScores, overall
from pipeline.segmentation.evaluation.protocols import Case, Pairs, describe, score_case
from pipeline.segmentation.evaluation.results import (
    CAVEAT,
    RECORDING_COLUMNS,
    ActivityResults,
    equally_split,
    histogram,
    steps_recur,
)
from pipeline.segmentation.evaluation.scoring import mean_of, spread_of
from pipeline.support.console import note
from pipeline.support.errors import some
from pipeline.support.files import csv_text, digest, read_json, write_json, write_text
from pipeline.tracking import Log
from pipeline.workflow.decoded import load_trials
from pipeline.workflow.match import case_of
from pipeline.workflow.split import load_truths
from pipeline.workflow.workspace import Stage, Workspace

Matched = Mapping[str, Mapping[str, Any]]  # matching.json


def _supervision(matched: Matched, truths: Mapping[str, Labelled], recordings: int) -> str:
    marks = [truths[a].marks(name) for a, own in matched.items() for name in own["examples"]]
    marked, frames = sum(int(own.sum()) for own in marks), sum(map(len, marks))
    share = "" if marked == frames else f", with {marked:,} of their {frames:,} frames marked"
    bare = [activity for activity in truths if not matched[activity]["examples"]]
    return (
        f"Supervised: learned from the labels of {len(marks)} of {recordings} recordings{share}, "
        "which are left out of every score."
    ) + (f" Without examples, and so matched: {some(bare)}." if bare else "")


def _pairs(stored: Mapping[str, Mapping[str, int]]) -> Pairs:
    return {name: {int(step): label for step, label in own.items()} for name, own in stored.items()}


def _equal_split(
    cases: Mapping[str, Case], matched: Matched, protocol: Evaluate
) -> dict[str, ActivityScores]:
    equal = {a: equally_split(case.only(matched[a]["scored"])) for a, case in cases.items()}
    pairs = {a: _pairs(matched[a]["equal_pairs"]) for a in cases}
    return {a: scores for a in equal if (scores := score_case(equal[a], pairs[a], protocol))}


def _score(protocol: Evaluate, workspace: Workspace) -> dict[str, Any]:
    """The content of evaluation.json."""
    truths, matched = load_truths(workspace), read_json(workspace / "matching.json")
    held_out = any(own["test"] for own in matched.values())
    results, cases, recordings = {}, {}, 0
    by_epoch: dict[int, dict[int, list[ActivityScores]]] = defaultdict(lambda: defaultdict(list))
    for activity, trials in load_trials(workspace / "decoded"):
        recordings += len(trials[0].recordings)
        if activity not in truths:
            continue
        result = ActivityResults(matched[activity]["scored"])
        for trial, pairs in zip(trials, map(_pairs, matched[activity]["pairs"]), strict=True):
            case = case_of(activity, truths[activity], trial)
            if trial.epoch is None:
                result.add(trial.seed, case, pairs, protocol)
            elif scores := score_case(case.only(result.scored), pairs, protocol):
                by_epoch[trial.epoch][trial.seed].append(scores)
        if result.seeds:
            results[activity], cases[activity] = result, case

    baseline = _equal_split(cases, matched, protocol)
    seeds = next(iter(results.values())).seeds if results else {}
    by_seed = {seed: overall(r.seeds[seed] for r in results.values()) for seed in seeds}
    summary: dict[str, Any] = mean_of(list(by_seed.values())) if results else {}
    if len(seeds) > 1:
        summary |= {"seeds": len(seeds), "spread": spread_of(list(by_seed.values()))}
    named = [a for a in results if matched[a]["named_from_labels"] and not held_out]
    summary |= {
        "data": read_json(workspace / "dataset.json")["name"],
        "scored_recordings": sum(len(result.scored) for result in results.values()),
        "used_for_naming": sum(len(results[activity].scored) for activity in named),
    }
    if any(own["examples"] for own in matched.values()):
        summary["supervision"] = _supervision(matched, truths, recordings)
    scored = {a: cases[a].only(result.scored).truth for a, result in results.items()}
    details = {
        "summary": summary,
        "activities": {
            a: result.to_json(protocol.jsd_bin) | {"equal_split": mean_of([baseline[a].scores])}
            for a, result in results.items()
        },
        "seeds": {seed: mean_of([scores]) for seed, scores in by_seed.items()},
        "by_seed": [
            (a, seed, *mean_of([own.scores]).values())
            for a, result in results.items()
            for seed, own in result.seeds.items()
        ],
        "by_recording": [(a, *row) for a, result in results.items() for row in result.recordings],
        "epochs": [mean_of([overall(s) for s in own.values()]) for own in by_epoch.values()],
        "lengths": histogram([result.first for result in results.values()], protocol.jsd_bin),
        "jsd_bin": protocol.jsd_bin,
        # Runs that agree in this were scored on the same labels of the same recordings.
        "truth": digest([(a, n, s.to_json()) for a in scored for n, s in scored[a].items()]),
    }
    if results:
        details["equal_split"] = mean_of([overall(baseline.values())])
        summary["protocol"] = describe(protocol, held_out, "supervision" in summary)
        if steps_recur(own for truth in scored.values() for own in truth.values()):
            summary["caveat"] = CAVEAT
    elif truths:
        note("There are no scores: no labelled recording is left to test on.")
    return details


def evaluate(config: Config, workspace: Workspace, log: Log) -> None:
    details = _score(config.evaluate, workspace)
    write_json(workspace / "evaluation.json", details, None)
    write_json(workspace.metrics / "scores.json", details["summary"])
    long_tables = {
        "seed_scores.csv": (("activity", "seed", *KEYS), details["by_seed"]),
        "recording_scores.csv": (("activity", *RECORDING_COLUMNS), details["by_recording"]),
    }
    for name, table in long_tables.items():
        write_text(workspace / name, csv_text(*table))
    spread = [f"{key}_spread" for key in details["summary"].get("spread", {})]
    per_activity = [
        (a, d["recordings"], d["frames"], *d["scores"].values(), *d.get("spread", {}).values())
        for a, d in details["activities"].items()
    ]
    epochs = [(n, *scores.values()) for n, scores in enumerate(details["epochs"], 1)]
    log.artifacts += [
        workspace.metrics / "scores.json",
        *(workspace / name for name in long_tables),
        workspace.write_table(
            "activities.csv", ("activity", "recordings", "frames", *KEYS, *spread), per_activity
        ),
        workspace.write_table("lengths.csv", ("frames", "true", "predicted"), details["lengths"]),
        workspace.write_table("epochs.csv", ("epoch", *KEYS), epochs),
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
        log.metrics |= {
            f"per_activity/{activity}/spread/{k}": v for k, v in result.get("spread", {}).items()
        }
    if len(seeds := details.get("seeds", {})) > 1:
        log.metrics |= {f"per_seed/{n}/{k}": own[k] for n, own in seeds.items() for k in KEYS}
    if details["epochs"]:
        log.curves |= {
            f"per_epoch/{key}": [scores[key] for scores in details["epochs"]] for key in KEYS
        }


STAGE = Stage("evaluate", ("evaluate",), evaluate)
