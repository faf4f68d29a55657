"""The part that each recording plays: example, test recording, or plain training recording."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from math import inf
from pathlib import Path

import numpy as np

from pipeline.config import Config
from pipeline.data.labels.labelled import Labelled
from pipeline.data.recording_names import resolve
from pipeline.data.split_file import names_to_test
from pipeline.segmentation.examples import UNKNOWN, Examples
from pipeline.segmentation.lessons import drawn
from pipeline.segments import NONE
from pipeline.support.errors import UserError, some
from pipeline.support.files import read_json
from pipeline.workflow.workspace import Workspace

Recordings = Mapping[str, Sequence[str]]  # their names, by activity


@dataclass(frozen=True)
class Split:
    """Of one activity."""

    examples: list[str] = field(default_factory=list)
    test: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)  # of the examples, and so of the first steps


def _named(key: str, written: Collection[str], recordings: Recordings) -> dict[str, list[str]]:
    """A name without its activity stands for the recording of that name in each activity."""
    found: set[str] = set()
    chosen = {}
    for activity, names in recordings.items():
        own = resolve(written, names)
        # Feature files often lie in a folder per activity, and other folders say nothing.
        own = {w: name for w, name in own.items() if Path(w).parent.name not in recordings} | {
            w: name for w, name in own.items() if Path(w).parent.name == activity
        }
        chosen[activity] = sorted(set(own.values()))
        found |= own.keys()
    if unknown := sorted(set(written) - found):
        known = some([name for names in recordings.values() for name in names])
        raise UserError(f"{key}: there is no recording {some(unknown)}; use names such as {known}")
    return chosen


def _examples(config: Config, labelled: Recordings, recordings: Recordings) -> Recordings:
    asked = config.train.examples
    if asked is None:
        return {}
    if not any(labelled.values()):
        raise UserError("train.examples: no training recording has labels; put some under labels/")
    if isinstance(asked, str):
        return labelled
    if isinstance(asked, int):
        return {a: drawn(own, asked, config.seeds[0], a) for a, own in labelled.items() if own}
    chosen = _named("train.examples", asked, recordings)
    for activity, names in chosen.items():
        if unfit := sorted(set(names) - set(labelled[activity])):
            raise UserError(
                f"train.examples: {some(unfit)} of {activity} has no labels or is in data.test; "
                "name only labelled training recordings"
            )
    return chosen


def plan_splits(
    config: Config, recordings: Recordings, truths: Mapping[str, Labelled]
) -> dict[str, Split]:
    test = _named("data.test", names_to_test(config.data), recordings)
    labelled = {
        activity: sorted(truths[activity].recordings.keys() - set(test[activity]))
        if activity in truths
        else []
        for activity in recordings
    }
    shared_matching = config.evaluate.matching != "recording"
    for activity, names in recordings.items():
        if len(test[activity]) == len(names):
            raise UserError(f"data.test names every recording of {activity}; leave some to train")
        if activity in truths and not labelled[activity] and shared_matching:
            raise UserError(
                "data.test is scored with the training set's matching, but no other recording of "
                f"{activity} has labels; label one, or set evaluate.matching=recording"
            )
    examples = {a: list(own) for a, own in _examples(config, labelled, recordings).items() if own}
    labels = {activity: _labels_of(truths[activity], own) for activity, own in examples.items()}
    return {a: Split(examples.get(a, []), test[a], labels.get(a, [])) for a in recordings}


def _labels_of(truth: Labelled, examples: Sequence[str]) -> list[str]:
    """Those that the examples hold, in an order that no other recording has a say in."""
    held = {value for name in examples for value in truth.recordings[name].values.tolist()}
    labels = [label for number, label in enumerate(truth.names) if number in held]
    return sorted(labels, key=lambda name: (len(name) if name.isdigit() else inf, name.casefold()))


def examples_from(
    truth: Labelled, split: Split, frames: Mapping[str, int], unmarked: str
) -> Examples:
    """`frames` has the length of each training recording, in their order."""
    labels = split.labels
    steps = np.array([*(labels.index(n) if n in labels else UNKNOWN for n in truth.names), NONE])
    marked = {}
    for place, (name, length) in enumerate(frames.items()):
        if name in split.examples:
            own = steps[truth.recordings[name].to_frames()]
            if unmarked == "unknown":
                own[~truth.marks(name)] = UNKNOWN
            marked[place] = np.pad(own, (0, length - len(own)), constant_values=UNKNOWN)
    return Examples(marked, len(labels))


def load_truths(workspace: Workspace) -> dict[str, Labelled]:
    return {a: Labelled.from_json(own) for a, own in read_json(workspace / "truth.json").items()}


def load_splits(workspace: Workspace) -> dict[str, Split]:
    """As they were in training."""
    return {
        activity: Split(*(history.get(part.name, []) for part in fields(Split)))
        for activity, history in workspace.histories().items()
    }
