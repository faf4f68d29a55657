"""The findings as tidy tables, for R and pandas. docs/report.md explains the columns."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from pipeline.analysis.groups import LEVEL
from pipeline.analysis.sentences import deviation_reason, other_procedure_reason
from pipeline.analysis.study import SegmentedRecording, Study
from pipeline.analysis.visits import Visits
from pipeline.data.result_tables import GROUP_TABLE, TABLES
from pipeline.segments import NONE
from pipeline.support.files import csv_text

Row = tuple[Any, ...]
WHO = "activity recording group subject"
GROUP_COLUMNS = (
    "activity measure step name to_step to_name unit group_a group_b tested_over paired n_a n_b "
    "mean_a mean_b difference ci_low ci_high effect_size p p_adjusted significant few_subjects"
)


def _each(study: Study) -> Iterator[tuple[Row, str, SegmentedRecording]]:
    for name, recording in study.recordings.items():
        member = recording.member
        group = (member.group, member.subject) if member else (None, None)
        yield (study.activity, name, *group), name, recording


def _seconds(recording: SegmentedRecording, frames: int) -> float | None:
    return round(frames / recording.axis.fps, 6) if recording.axis else None


def _recordings(study: Study) -> Iterator[Row]:
    for who, name, recording in _each(study):
        frames, count = recording.segments.frames, len(study.deviations[name])
        other = bool(recording.failed_checks)
        size = frames, _seconds(recording, frames), len(study.visits[name])
        yield *who, *size, recording.mean_confidence, other or count > 0, count, other


def _durations(study: Study) -> Iterator[Row]:
    """With a row of zeros for a step that a recording lacks, so that means come out right."""
    names = study.names
    steps = [step for step, name in enumerate(names) if names.index(name) == step]
    for who, _, recording in _each(study):
        visits = Visits.of(recording.segments)
        counts, frames = visits.counts(len(names)).tolist(), visits.times(len(names)).tolist()
        for step in steps:
            own, share = int(frames[step]), round(frames[step] / recording.segments.frames, 6)
            yield *who, step, names[step], counts[step], own, _seconds(recording, own), share


def _transitions(study: Study) -> Iterator[Row]:
    for who, name, _ in _each(study):
        for (source, target), count in sorted(study.visits[name].transitions().items()):
            yield *who, source, study.names[source], target, study.names[target], count


def _span(recording: SegmentedRecording, start: int, stop: int) -> Row:
    if (axis := recording.axis) is None:
        return start, stop, None, None
    begins = axis.seconds(start)
    ends = axis.stop_seconds(stop) if stop > start else begins
    return start, stop, round(float(begins), 6), round(float(ends), 6)


def _deviations(study: Study) -> Iterator[Row]:
    for who, name, recording in _each(study):
        if recording.failed_checks:
            whole = _span(recording, 0, recording.segments.frames)
            reason = other_procedure_reason(recording.failed_checks)
            yield *who, "other_procedure", None, None, *whole, reason
        for found in study.deviations[name]:
            span, reason = _span(recording, found.start, found.stop), deviation_reason(found, study)
            step = (None, None) if found.step == NONE else (found.step, study.names[found.step])
            yield *who, found.kind, *step, *span, reason


def group_rows(study: Study) -> Iterator[Row]:
    if (groups := study.groups) is None:
        return
    tested_over = "subjects" if groups.by_subject else "recordings"
    for pair in groups.pairs:
        if (found := pair.contrast) is None:
            continue
        design = pair.first, pair.second, tested_over, pair.paired, *pair.sizes
        means = found.first, found.second, found.second - found.first
        figures = np.transpose(
            [*means, found.low, found.high, found.effect, found.p, found.p_adjusted]
        )
        for measure, numbers in zip(groups.measures, figures, strict=True):
            steps = measure.step, measure.target
            named = [cell for s in steps for cell in (s, None if s is None else study.names[s])]
            unit = study.unit if measure.kind in ("length", "time") else "count"
            cells = [None if np.isnan(n) else float(f"{round(n, 9):.6g}") for n in numbers]
            verdict = bool(numbers[-1] <= LEVEL), any(step in groups.holders for step in steps)
            yield study.activity, measure.kind, *named, unit, *design, *cells, *verdict


LAYOUTS: list[tuple[str, Callable[[Study], Iterator[Row]]]] = [  # in the order of the files' names
    (f"{WHO} frames seconds visits confidence unusual deviations other_procedure", _recordings),
    (f"{WHO} step name count frames seconds share", _durations),
    (f"{WHO} from_step from_name to_step to_name count", _transitions),
    (f"{WHO} kind step name start stop start_seconds stop_seconds reason", _deviations),
    (GROUP_COLUMNS, group_rows),
]


def result_tables(studies: Sequence[Study]) -> dict[str, str]:
    """The text of each table, by file name."""
    return {
        file: csv_text(columns.split(), (row for study in studies for row in rows(study)))
        for file, (columns, rows) in zip((*TABLES, GROUP_TABLE), LAYOUTS, strict=True)
    }
