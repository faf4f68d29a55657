"""The names of steps. A user's names stay with the frames that they were given to."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.config import Config
from pipeline.data.labels.step_names import names_for
from pipeline.segmentation.evaluation.matching import compare, match_steps
from pipeline.segments import Ints, Segments
from pipeline.support.errors import UserError, reading
from pipeline.support.files import PRIVATE, digest_files, read_json, write_json
from pipeline.workflow.decoded import Trial, load_trials
from pipeline.workflow.workspace import Workspace

# The least share of a step's frames that a name must cover:
MATCHED = 0.25  # for the label that the step is matched with
CARRIED = 0.8  # for a name that a user gave to another model's step


def names_from_labels(overlap: Ints, labels: list[str]) -> dict[int, str]:
    """`overlap` is (steps, labels + 1), with the marked background last.

    One-to-one matching can leave a step with a label that it hardly holds. Such a step is named
    after the label that fills most of it, and so merges with that label's own step, or not at all.
    """
    names = {}
    for step, label in match_steps(overlap[:, :-1]).items():
        shares = overlap[step, :-1] / overlap[step].sum()
        if shares.max() > 0.5:
            names[step] = labels[shares.argmax()]
        elif shares[label] >= MATCHED:
            names[step] = labels[label]
    return names


@dataclass
class GivenNames:
    """What the user called the steps, with the model and the segments that they were looking at."""

    activities: dict[str, dict[str, Any]] = field(default_factory=dict)
    file: str | None = None  # a hash of the last `match.names` that was taken in
    by_command: bool = False  # they then outlast that parameter

    def for_steps(self, activity: str, model: str, trial: Trial, fixed: int) -> dict[int, str]:
        """The first `fixed` steps are labels, and take over no name from another model."""
        if (given := self.activities.get(activity)) is None:
            return {}
        names = {int(step): name for step, name in given["names"].items()}
        if given["model"] == model:
            return names
        now = trial.segments
        then = {name: Segments.from_json(own) for name, own in given["segments"].items()}
        then = {n: own for n, own in then.items() if n in now and now[n].frames == own.frames}
        if not then:
            return {}
        pieces = compare(now, then)  # whose labels are the new steps
        carried: dict[int, str] = {}
        frames = np.bincount(pieces.labels, pieces.lengths, trial.steps)
        for name in self.chosen(activity):
            inside = np.isin(pieces.steps, [step for step in names if names[step] == name])
            shared = np.bincount(pieces.labels, pieces.lengths * inside, trial.steps)
            steps = np.flatnonzero((shared > 0) & (shared >= CARRIED * frames)).tolist()
            carried |= {step: name for step in steps if step >= fixed}
        return carried

    def chosen(self, activity: str) -> list[str]:
        """Without the placeholders that an edited names.csv still holds."""
        names = dict.fromkeys(self.activities.get(activity, {}).get("names", {}).values())
        return [name for name in names if not re.fullmatch(r"step \d+( \(new\))?", name)]


def _path(workspace: Workspace) -> Path:
    """The pipeline's outputs come and go with each experiment; its cache stays."""
    own_folder = workspace.root.parent.name == PRIVATE
    return (workspace.root.parent if own_folder else workspace.cache) / "given_names.json"


def _load(workspace: Workspace) -> GivenNames:
    path = _path(workspace)
    return GivenNames(**read_json(path, "delete it")) if path.exists() else GivenNames()


def models_of(workspace: Workspace) -> dict[str, str]:
    """A checksum of each activity's first model."""
    index = read_json(workspace / "trained" / "index.json")
    return {activity: entries[0]["checksum"] for activity, entries in index.items()}


def _attached(file: Path, workspace: Workspace) -> dict[str, dict[str, Any]]:
    trials = {activity: first for activity, (first, *_) in load_trials(workspace / "decoded")}
    models = models_of(workspace)
    return {
        activity: {
            "model": models[activity],
            "names": names,
            "segments": {name: s.to_json() for name, s in trials[activity].segments.items()},
        }
        for activity, names in names_for(file, {a: t.steps for a, t in trials.items()}).items()
    }


def give_names(file: Path, workspace: Workspace) -> None:
    """To the steps that are now in the workspace, for this run and later ones."""
    earlier = _load(workspace)
    given = GivenNames(earlier.activities | _attached(file, workspace), earlier.file, True)
    write_json(_path(workspace), vars(given), None)


def given_names(config: Config, workspace: Workspace) -> GivenNames:
    """A `match.names` that was not seen before goes to the steps that are now in the workspace."""
    given = _load(workspace)
    if not config.match.names:
        return given if given.by_command else GivenNames()
    file = Path(config.match.names)
    with reading(file, "give match.names a file of step names"):
        content = digest_files([file])
    if content != given.file:
        given = GivenNames(_attached(file, workspace), content)
        write_json(_path(workspace), vars(given), None)
    return given


def attach_names_to_last_run(config: Config, workspace: Workspace) -> None:
    """A new names file speaks of the steps that the user has seen, if it fits those."""
    with suppress(UserError):
        given_names(config, workspace)
