"""Stage 5: pair steps with labels by the Hungarian method, and name the steps."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pipeline.config import Config, Evaluate
from pipeline.data.labels.labelled import Labelled
from pipeline.segmentation.evaluation.protocols import EVERY, Case, Pairs, match_cases
from pipeline.segmentation.evaluation.results import equally_split
from pipeline.segmentation.lessons import every_name
from pipeline.segments import NONE, Segments
from pipeline.support.console import note
from pipeline.support.errors import some
from pipeline.support.files import csv_text, write_json, write_text
from pipeline.tracking import Log
from pipeline.workflow.decoded import Trial, load_trials
from pipeline.workflow.naming import given_names, models_of, names_from_labels
from pipeline.workflow.split import Split, load_splits, load_truths
from pipeline.workflow.workspace import Stage, Workspace

HEADER = ("activity", "seed", "step", "label", "shared_frames", "step_frames", "label_frames")


def case_of(activity: str, truth: Labelled, trial: Trial) -> Case:
    steps = [(activity, step) for step in range(trial.steps)]
    return Case(truth.names, steps, truth.recordings, trial.segments)


def _names_from_truth(case: Case, truth: Labelled) -> dict[int, str]:
    """Frames that nobody marked say nothing of a step, but marked background does."""
    marked = {}
    for name, own in case.truth.items():
        labels = np.where(own.values == NONE, len(case.labels), own.values)
        frames = np.where(truth.marks(name), np.repeat(labels, own.lengths), NONE)
        marked[name] = Segments.from_frames(frames)
    return names_from_labels(replace(case, truth=marked).overlap(Evaluate()), truth.names)


def _rows(case: Case, pairs: Pairs, protocol: Evaluate) -> Iterator[tuple[object, ...]]:
    labels = [*case.labels, "background"]
    for recording, own in pairs.items():
        overlap = (case if recording == EVERY else case.only([recording])).overlap(protocol)
        for step, label in own.items():
            frames = overlap[step, label], overlap[step].sum(), overlap[:, label].sum()
            yield step, labels[label], *frames, *([] if recording == EVERY else [recording])


def _pair(
    protocol: Evaluate,
    trials: Mapping[str, list[Trial]],
    truths: Mapping[str, Labelled],
    splits: Mapping[str, Split],
) -> tuple[dict[str, list[Pairs]], list[tuple[object, ...]]]:
    """The pairs of each trial by activity, and the rows of matching.csv."""
    pairs: dict[str, list[Pairs]] = {activity: [] for activity in trials}
    rounds: dict[tuple[int, int | None], dict[str, Case]] = defaultdict(dict)
    for activity, truth in truths.items():
        if not splits[activity].examples:
            test = splits[activity].test if protocol.matching != "recording" else []
            for trial in trials[activity]:
                case = case_of(activity, truth, trial).only(truth.recordings.keys() - test)
                rounds[trial.seed, trial.epoch][activity] = case
    found = {key: match_cases(cases, protocol) for key, cases in rounds.items()}
    table: list[tuple[object, ...]] = []
    for activity, truth in truths.items():
        if splits[activity].examples:
            same = {step: truth.names.index(n) for step, n in enumerate(splits[activity].labels)}
            pairs[activity] = [{EVERY: same}] * len(trials[activity])
            continue
        for trial in trials[activity]:
            key = trial.seed, trial.epoch
            pairs[activity].append(own := dict(sorted(found[key][activity].items())))
            if trial.epoch is None:
                rows = _rows(rounds[key][activity], own, protocol)
                table += [(activity, trial.seed, *row) for row in rows]
    return pairs, table


def _scored(truths: Mapping[str, Labelled], splits: Mapping[str, Split]) -> dict[str, list[str]]:
    """The labelled test recordings, or without a test set those that are no examples."""
    held_out, scored = any(split.test for split in splits.values()), {}
    for activity, truth in truths.items():
        labelled, split = set(truth.recordings), splits[activity]
        counted = labelled & set(split.test) if held_out else labelled - set(split.examples)
        scored[activity] = sorted(counted)
    return scored


def match(config: Config, workspace: Workspace, log: Log) -> None:
    truths, splits = load_truths(workspace), load_splits(workspace)
    trials = dict(load_trials(workspace / "decoded"))
    pairs, table = _pair(config.evaluate, trials, truths, splits)
    scored = _scored(truths, splits)
    # The baseline gets the best matching that the scored recordings allow.
    equal = {a: equally_split(case_of(a, truths[a], trials[a][0]).only(scored[a])) for a in scored}
    equal_pairs = match_cases(equal, config.evaluate)
    given, models = given_names(config, workspace), models_of(workspace)
    matched: dict[str, dict[str, Any]] = {}
    log.metrics["matched_steps"] = 0
    for activity, (first, *_) in trials.items():
        split, from_labels = splits[activity], {}
        if activity in truths and not split.examples:
            case = case_of(activity, truths[activity], first)
            from_labels = _names_from_truth(
                case.only(case.truth.keys() - split.test), truths[activity]
            )
        own = given.for_steps(activity, models[activity], first, len(split.labels))
        names = every_name(dict(enumerate(split.labels)) | from_labels | own, first.steps)
        if lost := [name for name in given.chosen(activity) if name not in names]:
            note(
                f"{activity}: the steps are no longer those that you named, and none is clearly "
                f"{some(lost, 5)}. Those names return with the old steps; or name the new ones."
            )
        matched[activity] = {
            "pairs": pairs[activity],
            "equal_pairs": equal_pairs.get(activity, {}),
            "scored": scored.get(activity, []),
            "names": names,
            "named_from_labels": bool(from_labels.keys() - own.keys()),
            "examples": split.examples,
            "test": split.test,
        }
        log.metrics["matched_steps"] += len(from_labels)

    header = (*HEADER, "recording") if config.evaluate.matching == "recording" else HEADER
    named = [(a, step, name) for a in matched for step, name in enumerate(matched[a]["names"])]
    write_json(workspace / "matching.json", matched, None)
    write_text(workspace / "matching.csv", csv_text(header, table))
    write_text(workspace / "names.csv", csv_text(("activity", "step", "name"), named))
    log.artifacts += [workspace / "matching.csv", workspace / "names.csv"]


STAGE = Stage("match", ("match", "evaluate.matching", "evaluate.background"), match)
