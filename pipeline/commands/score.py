"""Score anyone's predictions against labels."""

from pathlib import Path
from typing import Any

from pipeline.commands.finished_run import finished_workspace, predicted_times
from pipeline.config import Config
from pipeline.data.labels.predictions import read_pairs
from pipeline.data.time_axis import run_times
from pipeline.segmentation.evaluation.metrics import overall
from pipeline.segmentation.evaluation.protocols import Case, describe, match_cases, score_case
from pipeline.segmentation.evaluation.results import CAVEAT, steps_recur
from pipeline.segmentation.evaluation.scoring import mean_of
from pipeline.support.errors import UserError
from pipeline.support.files import read_json


def _examples(run: Path | None) -> dict[str, set[str]]:
    """The recordings that a run learned from, by activity."""
    workspace = finished_workspace(run) if run else None
    matched = read_json(workspace / "matching.json") if workspace else {}
    return {activity: set(own.get("examples", [])) for activity, own in matched.items()}


def score_predictions(truth: Path, predictions: Path, config: Config) -> dict[str, Any]:
    homes = predictions, *predictions.parents[:1]
    run = next((home for home in homes if (home / "run.json").exists()), None)
    times = run_times(read_json(run / "run.json")) if run else {"": predicted_times(predictions)}
    read, labelled = read_pairs(truth, predictions, config.data, times)
    examples, protocol = _examples(run), config.evaluate
    anywhere = set[str]().union(*examples.values())  # for a truth that names other activities
    cases = {
        # A run numbers each activity's steps from 0. Elsewhere, a name is one step everywhere.
        activity: Case(
            true.names,
            [(activity if run else "", name) for name in guessed.names],
            true.recordings,
            guessed.recordings,
        ).only(sorted(kept))
        for activity, (true, guessed) in read.items()
        if (kept := true.recordings.keys() - examples.get(activity, anywhere))
    }
    pairs = match_cases(cases, protocol)
    scored = {a: own for a in cases if (own := score_case(cases[a], pairs[a], protocol))}
    if not scored:
        raise UserError(f"{predictions} learned from all of these labels; score it on others")
    summary: dict[str, Any] = mean_of([overall(scored.values())])
    summary["scored_recordings"] = sum(own.recordings for own in scored.values())
    summary |= {"labelled_recordings": labelled, "protocol": describe(protocol)}
    if count := sum(map(len, examples.values())):
        summary["supervision"] = f"Supervised: its {count} examples are left out."
    if steps_recur(own for case in cases.values() for own in case.truth.values()):
        summary["caveat"] = CAVEAT
    summary["activities"] = {
        activity: {"recordings": own.recordings, "frames": own.frames} | mean_of([own.scores])
        for activity, own in scored.items()
    }
    return summary
