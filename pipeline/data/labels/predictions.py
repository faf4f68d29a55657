"""Read a truth and anyone's predictions, each a folder or one segment table, for scoring."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from pipeline.data.config import Data
from pipeline.data.features.sampling import Sampling
from pipeline.data.labels.files import (
    LABEL_FOLDERS,
    LabelFile,
    find_mappings,
    is_mapping,
    label_files_in,
)
from pipeline.data.labels.fitting import CURE, check_length, paint
from pipeline.data.labels.formats.annotation import Choice
from pipeline.data.labels.labelled import Labelled, Vocabulary, read_mapping
from pipeline.data.labels.pairing import Found, closest, collect, pair
from pipeline.data.labels.scales import place
from pipeline.data.layout import Layout, breakfast_activity, find_layout
from pipeline.data.listing import child
from pipeline.data.result_tables import NOT_SEGMENTS
from pipeline.data.time_axis import TimeAxis, Times
from pipeline.segments import Segments
from pipeline.support.errors import UserError, reading
from pipeline.support.files import PRIVATE

ONE_ACTIVITY = "all"


def _annotations(files: list[LabelFile], data: Data) -> list[Found]:
    problems: list[str] = []
    found = collect(files, Choice(data.tier, data.subject), problems)
    if problems:
        raise UserError(problems[0])
    return found


def _files(path: Path) -> list[LabelFile]:
    if not path.exists():
        raise UserError(f"{path} does not exist; give a folder or a segment table")
    if not path.is_dir():
        return [LabelFile(path, None)]
    beside = {path / name for name in (*NOT_SEGMENTS, "report.html") if (path / PRIVATE).is_dir()}
    files = label_files_in(child(path, "segments") or path)
    return [file for file in files if file.path not in beside and not is_mapping(file.path)]


def _truth(path: Path, data: Data) -> tuple[list[LabelFile], Path | None, dict[str, str]]:
    """The label files, their mapping, and each recording's activity if a data folder gives it."""
    if not path.is_dir():
        return _files(path), None, {}
    path = path.resolve()
    if path.name.lower() in LABEL_FOLDERS:
        layout = find_layout(path.parent, data.mapping)
        # Beside a label folder there may be anything; only features/ is known to hold recordings.
        activities = _activities(layout) if child(path.parent, "features") else {}
        return _files(path), layout.mapping, activities
    layout = find_layout(path, data.mapping, data.labels)
    if layout.label_files:
        return layout.label_files, layout.mapping, _activities(layout)
    return _files(path), next(iter(find_mappings(path, data.mapping)), None), {}


def _activities(layout: Layout) -> dict[str, str]:
    return {name: activity for activity, files in layout.recordings.items() for name in files}


def _frames(found: Found, clock: TimeAxis | None, data: Data) -> int:
    """Where the annotation ends, for want of a recording to tell its length."""
    own = replace(found.annotation, unit_stated=data.label_unit == "auto")
    with reading(found.path, CURE):
        return max(1, int(place(own, Sampling(2**40, clock=clock), data).reach))


def _segments(
    found: Found, vocabulary: Vocabulary, frames: int, clock: TimeAxis | None, data: Data
) -> Segments:
    sampling = Sampling(frames, clock=clock)
    with reading(found.path, CURE):
        return paint(place(found.annotation, sampling, data), sampling, vocabulary).labels


def read_pairs(
    truth_path: Path, predicted_path: Path, data: Data, times: Mapping[str, Times]
) -> tuple[dict[str, tuple[Labelled, Labelled]], int]:
    """Truth and prediction by activity, and the number of labelled recordings.

    `times` holds the clocks that are known of the predicted recordings, by their folder.
    """
    files, mapping_file, activities = _truth(truth_path, data)
    mapping = read_mapping(mapping_file) if mapping_file else None
    truths = _annotations(files, data)
    guesses: dict[str, dict[str, list[Found]]] = defaultdict(lambda: defaultdict(list))
    for found in _annotations(_files(predicted_path), data):
        guesses[found.activity or ""][found.names[0]].append(found)
    pairing = pair(truths, {home: {name: name for name in own} for home, own in guesses.items()})
    if pairing.problems:
        raise UserError(pairing.problems[0])

    as_predicted = replace(data, label_unit="auto", label_fps=None)
    vocabularies: dict[str, tuple[Vocabulary, Vocabulary]] = {}
    pairs: dict[str, dict[str, tuple[Segments, Segments]]] = defaultdict(dict)
    for home, by_name in pairing.candidates.items():
        for name, candidates in sorted(by_name.items()):
            guess = closest(guesses[home][name], 0)
            # Recordings of different activities may share a name.
            own = [found for found in candidates if found.activity == home] or candidates
            true = closest(own, guess.annotation.length or 0)
            known = true.activity or activities.get(name) or home or breakfast_activity(name)
            activity = known or ONE_ACTIVITY
            labels, steps = vocabularies.setdefault(
                activity, (Vocabulary(mapping), Vocabulary(_background(mapping), strict=False))
            )
            clock = TimeAxis(data.fps) if data.fps else times.get(home, {}).get(name)
            frames = guess.annotation.length or _frames(true, clock, data)
            truth = _segments(true, labels, frames, clock, data)
            # A prediction without gaps claims the whole recording.
            whole = bool(guess.annotation.length)
            claim = replace(guess.annotation, complete=whole, unit_stated=True)
            predicted = _segments(
                replace(guess, annotation=claim), steps, truth.frames, clock, as_predicted
            )
            with reading(guess.path, CURE):
                check_length(predicted.frames, truth.frames, f"the truth of {name}")
            pairs[activity][name] = truth, predicted

    paired = {}
    for activity, recordings in sorted(pairs.items()):
        labels, steps = vocabularies[activity]
        true_side = labels.sorted({name: pair[0] for name, pair in recordings.items()})
        if true_side.names:
            paired[activity] = (
                true_side,
                steps.sorted({name: pair[1] for name, pair in recordings.items()}),
            )
    if not paired:
        raise UserError(
            f"no recording in {predicted_path} has labels in {truth_path}; "
            "name them alike on both sides"
        )
    return paired, len({(own.activity, own.names[0].removesuffix("_idt")) for own in truths})


def _background(mapping: dict[str, str | None] | None) -> dict[str, str | None]:
    """A predicted step is not a label's id, but a predicted background name is unassigned."""
    return {name: None for name, label in (mapping or {}).items() if label is None}
