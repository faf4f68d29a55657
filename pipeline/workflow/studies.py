"""Study each activity of a run, from the files in its workspace."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from pipeline.analysis.groups import count_pairs
from pipeline.analysis.study import SegmentedRecording, Study, study_activity
from pipeline.data.time_axis import run_times
from pipeline.support.files import read_json
from pipeline.workflow.decoded import Trial, load_trials
from pipeline.workflow.group_table import members_of
from pipeline.workflow.workspace import Workspace


@dataclass(frozen=True)
class StudiedRun:
    studies: list[Study]
    trials: Mapping[str, Trial]  # the first seed's, by activity


def study_run(workspace: Workspace, groups: Path | None = None) -> StudiedRun:
    trials = {activity: first for activity, (first, *_) in load_trials(workspace / "decoded")}
    times = run_times(read_json(workspace / "dataset.json"))
    matched = read_json(workspace / "matching.json")
    members = members_of(groups, {a: t.recordings for a, t in trials.items()}) if groups else {}
    families = sum(map(count_pairs, members.values()))
    studies = []
    for activity, trial in trials.items():
        recordings = {
            name: replace(
                SegmentedRecording.from_json(stored, times[activity].get(name)),
                member=members.get(activity, {}).get(name),
            )
            for name, stored in trial.recordings.items()
        }
        names = matched[activity]["names"]
        studies.append(study_activity(activity, names, recordings, families=families))
    return StudiedRun(studies, trials)
