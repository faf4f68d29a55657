"""Read a truth and anyone's predictions, each a folder or one segment table, for scoring."""

from collections import defaultdict
from pathlib import Path

from pipeline.data.config import Data
from pipeline.data.labels.labelled import (
    Found,
    Labelled,
    Vocabulary,
    check_length,
    closest,
    collect,
    read_mapping,
    to_segments,
)
from pipeline.data.layout import (
    LabelFile,
    breakfast_activity,
    child,
    find_layout,
    find_mapping,
    label_files_in,
)
from pipeline.segments import Segments
from pipeline.support.errors import UserError, reading

ONE_ACTIVITY = "all"


def _annotations(files: list[LabelFile], tier: str | None) -> dict[str, list[Found]]:
    problems: list[str] = []
    found = collect(files, tier, problems)
    if problems:
        raise UserError(problems[0])
    return found


def _files(path: Path) -> list[LabelFile]:
    if not path.exists():
        raise UserError(f"{path} does not exist; give a folder or a segment table")
    return (
        label_files_in(child(path, "segments") or path)
        if path.is_dir()
        else [LabelFile(path, None)]
    )


def _truth(path: Path, data: Data) -> tuple[list[LabelFile], Path | None, dict[str, str]]:
    """The label files, their mapping, and each recording's activity if a data folder gives it."""
    if not path.is_dir():
        return _files(path), None, {}
    path = path.resolve()
    is_label_folder = path.name.lower() in ("groundtruth", "labels")
    if not is_label_folder and not (layout := find_layout(path, data.mapping)).label_files:
        return _files(path), find_mapping(path, data.mapping), {}
    if is_label_folder:
        layout = find_layout(path.parent, data.mapping)
    # Beside a label folder there may be anything; only features/ is known to hold recordings.
    trusted = child(layout.root, "features") or not is_label_folder
    activities = {name: a for a, files in layout.recordings.items() for name in files if trusted}
    return (
        label_files_in(path) if is_label_folder else layout.label_files,
        layout.mapping,
        activities,
    )


def read_pairs(
    truth_path: Path, predicted_path: Path, data: Data
) -> tuple[dict[str, tuple[Labelled, Labelled]], int]:
    """Truth and prediction by activity, and the number of labelled recordings."""
    files, mapping_file, activities = _truth(truth_path, data)
    mapping = read_mapping(mapping_file) if mapping_file else None
    truths = _annotations(files, data.tier)
    predictions = _annotations(_files(predicted_path), data.tier)

    vocabularies: dict[str, tuple[Vocabulary, Vocabulary]] = {}
    pairs: dict[str, dict[str, tuple[Segments, Segments]]] = defaultdict(dict)
    for name in sorted(predictions.keys() & truths.keys()):
        for home in dict.fromkeys(found.activity for found in predictions[name]):
            guess = closest([found for found in predictions[name] if found.activity == home], 0)
            # Recordings of different activities may share a name.
            candidates = [found for found in truths[name] if found.activity == home] or truths[name]
            true = closest(candidates + truths.get(f"{name}_idt", []), guess.annotation.length or 0)
            activity = (
                true.activity
                or activities.get(name)
                or home
                or breakfast_activity(name)
                or ONE_ACTIVITY
            )
            labels, steps = vocabularies.setdefault(
                activity, (Vocabulary(mapping), Vocabulary(_background(mapping), strict=False))
            )
            with reading(true.path, "check its starts and stops"):
                truth = to_segments(true.annotation, labels, guess.annotation.length, data.fps)
            with reading(guess.path, "check its starts and stops"):
                predicted = to_segments(guess.annotation, steps, truth.frames, data.fps)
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
    labelled = sum(
        len({found.activity for found in founds})
        for name, founds in truths.items()
        if name.removesuffix("_idt") == name
    )
    return paired, labelled


def _background(mapping: dict[str, str | None] | None) -> dict[str, str | None]:
    """A predicted step is not a label's id, but a predicted background name is unassigned."""
    return {name: None for name, label in (mapping or {}).items() if label is None}
