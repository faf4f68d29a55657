"""All that is found out about one activity, for the tables and the report alike."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from typing import Any, Self

from pipeline.analysis.alignment import Panel
from pipeline.analysis.deviations import Deviation, Judge
from pipeline.analysis.groups import GroupComparison, Member, compare_groups
from pipeline.analysis.merging import first_of_name, merge_steps
from pipeline.analysis.procedure import Procedure, describe_procedure
from pipeline.analysis.visits import Visits
from pipeline.data.time_axis import TimeAxis
from pipeline.segments import NONE, Segments

IN_FRAMES = TimeAxis(1)
RATE_TOLERANCE = 0.1  # frame rates that differ by no more than this share count as the same


@dataclass(frozen=True)
class SegmentedRecording:
    segments: Segments
    confidence: Sequence[float]  # of each segment
    axis: TimeAxis | None = None  # None if the frame rate is unknown
    member: Member | None = None
    failed_checks: Sequence[str] = ()  # of familiarity; any means that it is another procedure
    departures: Sequence[Deviation] | None = None  # from the course, in frames; None without one

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], axis: TimeAxis | None) -> Self:
        found = stored.get("departures")
        return cls(
            Segments.from_json(dict(stored)),
            stored["confidence"],
            axis,
            failed_checks=stored.get("failed_checks", ()),
            departures=None if found is None else [Deviation(**own) for own in found],
        )

    def to_json(self) -> dict[str, Any]:
        """Without the axis and the group, which are kept elsewhere."""
        found = self.departures
        return {
            **self.segments.to_json(),
            "confidence": self.confidence,
            "failed_checks": self.failed_checks,
            "departures": None if found is None else [asdict(own) for own in found],
        }

    @property
    def mean_confidence(self) -> float:
        """Over the frames that have a step."""
        weights = self.segments.lengths * (self.segments.values != NONE)
        return round(float(weights @ self.confidence / max(weights.sum(), 1)), 4)


@dataclass(frozen=True)
class Study:
    activity: str
    names: Sequence[str]  # of the steps. Those that share a name have the lowest one's number
    timed: bool  # whether durations are in seconds, or else in frames
    recordings: dict[str, SegmentedRecording]
    training: dict[str, SegmentedRecording]  # to judge them against; in a run, themselves
    visits: dict[str, Visits]
    procedure: Procedure  # of the training recordings
    judged: bool  # whether there were enough of those to find deviations
    deviations: dict[str, list[Deviation]]
    groups: GroupComparison | None

    @property
    def unit(self) -> str:
        return "s" if self.timed else "frames"

    def axis(self, recording: SegmentedRecording) -> TimeAxis:
        """From frames to the unit."""
        return _axis(recording, self.timed)


def _axis(recording: SegmentedRecording, timed: bool) -> TimeAxis:
    return recording.axis if timed and recording.axis else IN_FRAMES


def _merged(
    recordings: Mapping[str, SegmentedRecording], names: Sequence[str]
) -> dict[str, SegmentedRecording]:
    merged = {}
    for name, recording in recordings.items():
        segments, confidence = merge_steps(recording.segments, recording.confidence, names)
        merged[name] = replace(recording, segments=segments, confidence=confidence)
    return merged


def _departures(
    recording: SegmentedRecording, names: Sequence[str], timed: bool
) -> list[Deviation]:
    """In the study's unit, and with its numbers for the steps."""
    rate, number = _axis(recording, timed).fps, [*first_of_name(names), NONE]

    def converted(found: Deviation) -> Deviation:
        after, steps = number[found.after], [number[step] for step in found.steps]
        if found.kind == "missing":  # steps of one name in a row are one visit
            steps = [step for before, step in pairwise([after, *steps]) if step != before]
        found = replace(found, duration=found.duration / rate, usual=found.usual / rate)
        return replace(found, step=number[found.step], after=after, steps=steps)

    return list(map(converted, recording.departures or ()))


def _share_a_course(recordings: Sequence[SegmentedRecording]) -> bool:
    """The course is timed in frames, and so holds at one frame rate only."""
    rates = [recording.axis.fps for recording in recordings if recording.axis] or [1]
    has_course = all(recording.departures is not None for recording in recordings)
    return has_course and max(rates) <= (1 + RATE_TOLERANCE) * min(rates)


def study_activity(
    activity: str,
    names: Sequence[str],
    recordings: Mapping[str, SegmentedRecording],
    training: Mapping[str, SegmentedRecording] | None = None,
    families: int = 1,
) -> Study:
    """Without `training`, each recording is judged against the others.

    `families` counts the pairs of groups that are compared in all activities together.
    """
    own = _merged(recordings, names)
    usual = own if training is None else _merged(training, names)
    everyone = [*own.values(), *usual.values()]
    timed, by_course = all(recording.axis for recording in everyone), _share_a_course(everyone)

    def visits_of(chosen: dict[str, SegmentedRecording]) -> dict[str, Visits]:
        return {name: Visits.of(r.segments, _axis(r, timed).fps) for name, r in chosen.items()}

    def departures_of(chosen: dict[str, SegmentedRecording]) -> dict[str, list[Deviation]]:
        return {name: _departures(r, names, timed) for name, r in chosen.items() if by_course}

    visits, departures = visits_of(own), departures_of(own)
    usual_visits = visits if training is None else visits_of(usual)
    panel = Panel(usual_visits, len(names))
    judge = Judge(usual_visits, panel, departures_of(usual))
    # The steps of another procedure mean nothing, so neither do its deviations and times.
    familiar = [name for name, recording in own.items() if not recording.failed_checks]
    deviations: dict[str, list[Deviation]] = {name: [] for name in own}
    for name in familiar:
        deviations[name] = (
            judge.of_new(visits[name], departures.get(name))
            if training
            else judge.of_training(name)
        )
    members = {name: member for name in familiar if (member := own[name].member)}
    groups = compare_groups(visits, members, len(names), families) if members else None
    procedure = describe_procedure(usual_visits, panel)
    return Study(
        activity, names, timed, own, usual, visits, procedure, judge.able, deviations, groups
    )
