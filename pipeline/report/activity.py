"""One activity's part of the report, as plain data in the page's unit of time."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from pipeline.analysis.procedure import typical_segments
from pipeline.analysis.sentences import (
    deviation_reason,
    group_warnings,
    in_unit,
    other_procedure_reason,
)
from pipeline.analysis.study import SegmentedRecording, Study
from pipeline.analysis.tables import GROUP_COLUMNS, group_rows
from pipeline.data.time_axis import TimeAxis
from pipeline.report.colours import colour
from pipeline.segmentation.evaluation.matching import compare
from pipeline.segments import Segments

LONG_PAUSE = 0.01  # of the recorded time; such a pause is drawn as a gap in its segment
SHOWN_COMPARISONS = 300  # of groups, those with the lowest p; groups.csv has them all
Content = dict[str, Any]


def _times(values: Any) -> Any:
    return np.round(values, 3).tolist()


def lane(segments: Segments, axis: TimeAxis, confidence: Sequence[float] | None = None) -> Content:
    resumptions = np.array(axis.starts[1:], np.int64)
    resumptions = resumptions[resumptions < segments.frames]
    pauses = axis.seconds(resumptions) - axis.stop_seconds(resumptions)
    cuts = resumptions[pauses > LONG_PAUSE * axis.duration(segments.frames)]
    stops = np.union1d(segments.stops, cuts)
    owners = np.searchsorted(segments.stops, stops)
    drawn = {"stops": _times(axis.stop_seconds(stops)), "values": segments.values[owners].tolist()}
    if axis.times != (0,):
        drawn["starts"] = _times(axis.seconds(np.append(0, stops[:-1])))
    if confidence is not None:
        drawn["confidence"] = np.round(confidence, 2)[owners].tolist()
    return drawn


def _span(axis: TimeAxis, start: int, stop: int) -> Content:
    end = axis.stop_seconds(stop) if stop > start else axis.seconds(start)
    return {"start": _times(axis.seconds(start)), "stop": _times(end)}


def _recording(name: str, recording: SegmentedRecording, study: Study) -> Content:
    axis = study.axis(recording)
    found = lane(recording.segments, axis, recording.confidence)
    content = {"name": name, "start": axis.times[0], "end": found["stops"][-1], "found": found}
    content["confidence"] = round(recording.mean_confidence, 2)
    if recording.member:
        content["group"] = recording.member.group
    return content


def _marks(name: str, study: Study) -> list[Content]:
    recording = study.recordings[name]
    axis = study.axis(recording)
    if recording.failed_checks:
        text = other_procedure_reason(recording.failed_checks)
        return [_span(axis, 0, recording.segments.frames) | {"text": text, "other": True}]
    return [
        _span(axis, found.start, found.stop) | {"text": deviation_reason(found, study)}
        for found in study.deviations[name]
    ]


def _examples(study: Study) -> list[list[Content]]:
    familiar = {name: r for name, r in study.recordings.items() if not r.failed_checks}
    segments = {name: recording.segments for name, recording in familiar.items()}
    confidence = {name: recording.confidence for name, recording in familiar.items()}
    return [
        [
            _span(study.axis(familiar[e.recording]), e.start, e.stop)
            | {"recording": e.recording, "middle": (e.start + e.stop) // 2}
            for e in examples
        ]
        for examples in typical_segments(segments, confidence, len(study.names))
    ]


def _groups(study: Study) -> Content | None:
    if study.groups is None:
        return None
    columns = GROUP_COLUMNS.split()
    rows = [dict(zip(columns, row, strict=True)) for row in group_rows(study)]
    rows.sort(key=lambda row: (row["p_adjusted"], row["p"], -abs(row["effect_size"] or 0)))
    return {
        "bySubject": study.groups.by_subject,
        "warnings": group_warnings(study),
        "tests": len(rows),
        "significant": sum(row["significant"] for row in rows),
        "columns": columns,
        "rows": [list(row.values()) for row in rows[:SHOWN_COMPARISONS]],
    }


def activity_content(study: Study, warnings: Sequence[str], conclusions: Sequence[str]) -> Content:
    is_run = study.training is study.recordings
    typical = sorted(study.procedure.typical, key=lambda n: is_run and bool(study.deviations[n]))
    return {
        "name": study.activity,
        "unit": study.unit,
        "steps": [
            {"name": name, "colour": colour(study.names.index(name)), "order": step}
            for step, name in enumerate(study.names)
        ],
        "procedure": asdict(study.procedure),
        "judged": study.judged,
        "recordings": [
            _recording(name, recording, study) | {"marks": _marks(name, study)}
            for name, recording in study.recordings.items()
        ],
        # Two, so that the most typical recording has another beside it.
        "typical": [_recording(name, study.training[name], study) for name in typical[:2]],
        "examples": _examples(study),
        "groups": _groups(study),
        "warnings": [in_unit(sentence, study) for sentence in warnings],
        "conclusions": [in_unit(sentence, study) for sentence in conclusions],
    }


def add_truth(
    content: Content, study: Study, labels: Sequence[str], truths: Mapping[str, Segments]
) -> None:
    """A label takes the colour of the step with its name, or else of one that it overlaps."""
    scored = (content["evaluation"] or {}).get("scored") or truths
    found = {name: study.recordings[name].segments for name in scored}
    overlap = compare({name: truths[name] for name in scored}, found).overlap()
    confusion = np.zeros((len(study.names), len(labels)), np.int64)
    confusion[: overlap.shape[0], : overlap.shape[1]] = overlap
    step_of = {at: study.names.index(name) for at, name in enumerate(labels) if name in study.names}
    pairs = sorted(np.argwhere(confusion).tolist(), key=lambda pair: -confusion[*pair])
    for step, label in pairs:
        if label not in step_of and step not in step_of.values():
            step_of[label] = step
    spare = iter(range(len(study.names), len(study.names) + len(labels)))
    places = [step_of[label] if label in step_of else next(spare) for label in range(len(labels))]
    content["labels"] = [
        {"name": name, "colour": colour(at), "order": at}
        for name, at in zip(labels, places, strict=True)
    ]
    content["confusion"] = confusion.tolist()
    for recording in content["recordings"]:
        if (truth := truths.get(recording["name"])) is not None:
            recording["truth"] = lane(truth, study.axis(study.recordings[recording["name"]]))
