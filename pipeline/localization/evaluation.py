"""Score a file of detections against annotations, and say what does not line up."""

from collections.abc import Iterable
from pathlib import Path
from statistics import median
from typing import Any

from pipeline.data.recording_names import resolve
from pipeline.localization.config import EXPERIMENT, DetectionScoring
from pipeline.localization.interval_files import read_intervals
from pipeline.localization.intervals import Annotations, Interval
from pipeline.localization.precision import average_precisions, keyed, mean_average_precision
from pipeline.localization.true_intervals import AMBIGUOUS, choose_subset, read_truth
from pipeline.support.console import note, note_names
from pipeline.support.errors import UserError, reading, some
from pipeline.tracking import Tracker, tracked


def _spellings(truth: Annotations) -> dict[str, str]:
    """From a class's id, or its name in any letter case, to its name in the annotations."""
    names = {interval.label.casefold(): interval.label for interval in reversed(truth.intervals)}
    return {key: names.get(name.casefold(), name) for key, name in truth.classes.items()} | names


def _restated(
    intervals: Iterable[Interval], labels: dict[str, str], names: dict[str, str], rate: float
) -> list[Interval]:
    """With the annotations' spellings of labels and recordings, and without background."""
    return [
        Interval(names.get(name, name), start / rate, end / rate, labels.get(key, label), score)
        for name, start, end, label, score in intervals
        if (key := label.casefold()) != "background"
    ]


def _last_ends(intervals: Iterable[Interval]) -> dict[str, float]:
    return {i.recording: i.end for i in sorted(intervals, key=lambda i: i.end) if i.end > 0}


def _report(truth: Annotations, true: list[Interval], found: list[Interval]) -> None:
    named = {interval.label for interval in found} | set(truth.classes.values())
    detected = {interval.recording for interval in found}
    findings = {
        "Classes with no true instance, left out of the mean": named - {i.label for i in true},
        "Recordings not in the annotations, whose detections are false": detected
        - truth.recordings,
        "Recordings with no detection, whose instances are missed": {i.recording for i in true}
        - detected,
    }
    note_names(findings)


def _check_units(true: list[Interval], found: list[Interval], fps: float | None) -> None:
    true_ends, found_ends = _last_ends(true), _last_ends(found)
    ratios = [true_ends[name] / found_ends[name] for name in true_ends.keys() & found_ends.keys()]
    if not ratios or 0.5 < median(ratios) < 2:
        return
    finding = f"The annotations run {median(ratios):.2g} times as long as the detections"
    whole = all(float(time).is_integer() for i in true for time in (i.start, i.end))
    if whole and fps is None and median(ratios) > 1:
        raise UserError(
            f"{finding}, and seem to count frames; pass their rate as --fps, "
            "or --fps 1 if both sides do count alike"
        )
    note(f"{finding}; check that both count in seconds or both in frames (see --fps)")


def evaluate_files(
    annotations: Path, detections: Path, settings: DetectionScoring, tracker: Tracker | None
) -> dict[str, Any]:
    """`map@<IoU>` and their mean `map`, in percent; counts; and each class's scores."""
    subsets = read_truth(annotations)
    detections = detections / "detections.csv" if detections.is_dir() else detections
    given = read_intervals(detections, scored=True)[""]
    with reading(annotations, "give it as published"):
        truth = choose_subset(subsets, settings.subset, given.recordings, "--subset")
    names = resolve(given.recordings, truth.recordings)

    labels = _spellings(truth)
    annotated = _restated(truth.intervals, labels, {}, settings.fps or 1)
    true = [interval for interval in annotated if interval.label.casefold() != AMBIGUOUS]
    ambiguous = [interval for interval in annotated if interval.label.casefold() == AMBIGUOUS]
    found = _restated(given.intervals, labels, names, 1)
    if not true:
        raise UserError(f"{annotations}: holds no true instance; give annotations to score against")
    if found and not names:
        raise UserError(
            f"{detections}: {some(sorted(given.recordings))}: none is in {annotations}, which has "
            f"{some(sorted(truth.recordings))}; check that the two belong together"
        )
    _check_units(true, found, settings.fps)
    _report(truth, true, found)

    protocol = settings.protocol
    precisions = average_precisions(true, found, protocol, ambiguous)
    means = mean_average_precision(precisions, protocol)
    params = settings.flat() | {"annotations": annotations, "detections": detections}
    with tracked(tracker, EXPERIMENT, "evaluate", params) as log:
        log.metrics |= means
    return means | {
        "protocol": protocol,
        "instances": len(true),
        "detections": len(found),
        "classes": {label: keyed(values, protocol, "ap") for label, values in precisions.items()},
    }
