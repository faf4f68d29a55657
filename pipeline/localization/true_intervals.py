"""Read true intervals: from one file, THUMOS14's annotation folder, or a data folder's labels."""

import math
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from pipeline.data.config import Data
from pipeline.data.labels.formats.annotation import Choice
from pipeline.data.labels.labelled import Vocabulary, read_mapping
from pipeline.data.labels.pairing import closest, collect
from pipeline.data.layout import find_layout
from pipeline.data.listing import child, entries
from pipeline.data.recording_names import resolve
from pipeline.data.rows import limited_text
from pipeline.localization.interval_files import (
    ROLES,
    from_rows,
    plain_rows,
    read_intervals,
)
from pipeline.localization.intervals import Annotations, Interval
from pipeline.segments import NONE
from pipeline.support.console import note
from pipeline.support.errors import UserError, reading

AMBIGUOUS = "ambiguous"  # THUMOS14's label for stretches that count neither way
THUMOS_SUBSETS = ("val", "test")


def _thumos_files(folder: Path) -> list[Path]:
    """`<class>_<subset>.txt`, here or in the subfolder that the published archives have."""
    inner = child(folder, "annotation", "annotations")
    endings = tuple(f"_{subset}.txt" for subset in THUMOS_SUBSETS)
    paths = entries(inner if inner and inner.is_dir() else folder)
    return [path for path in paths if path.name.lower().endswith(endings)]


def _from_thumos(files: list[Path]) -> dict[str, Annotations]:
    listing = child(files[0].parent, "detclasslist.txt")
    classes = {key: name for key, name in read_mapping(listing).items() if name} if listing else {}
    subsets: dict[str, Annotations] = defaultdict(lambda: Annotations(classes=classes))
    for path in files:
        label, _, name = path.stem.rpartition("_")
        with reading(path, "write each line as: video start end"):
            rows = plain_rows(limited_text(path).splitlines(), ROLES[:3])
            found = from_rows(
                {line: row | {"label": label} for line, row in rows.items()}, ROLES[:4]
            )
        subsets[name.lower()].intervals += found
        subsets[name.lower()].recordings |= {interval.recording for interval in found}
    return subsets


def _from_labels(folder: Path) -> Annotations:
    layout = find_layout(folder, Data().mapping)
    if not layout.label_files:
        raise UserError(
            f"{folder} holds no annotations; give THUMOS14's folder, ActivityNet's JSON, "
            "a table, or a data folder with labels"
        )
    mapping = read_mapping(layout.mapping) if layout.mapping else {}
    problems: list[str] = []
    truth = Annotations(classes={key: name for key, name in mapping.items() if name})
    vocabulary = Vocabulary(mapping, strict=False)
    by_name = defaultdict(list)
    for found in collect(layout.label_files, Choice(), problems):
        by_name[found.names[0]].append(found)
    for name, candidates in by_name.items():
        annotation = closest(candidates, candidates[0].annotation.length or 0).annotation
        truth.recordings.add(name)
        truth.intervals += [
            Interval(name, start, stop, truth.classes.get(label, label))
            for start, stop, label in annotation.spans
            if vocabulary.number(label) != NONE and start < stop < math.inf
        ]
    if problems:
        raise UserError(problems[0])
    return truth


def read_truth(path: Path) -> dict[str, Annotations]:
    """By subset, which is "" where there are none."""
    if not path.is_dir():
        return read_intervals(path, scored=False)
    files = _thumos_files(path)
    return _from_thumos(files) if files else {"": _from_labels(path)}


def choose_subset(
    subsets: dict[str, Annotations], wanted: str | None, names: Collection[str], option: str
) -> Annotations:
    """The subset asked for, or else the only annotated one that holds any of these recordings."""
    if wanted:
        fitting = [name for name in subsets if name == wanted.lower()]
    elif len(subsets) == 1:
        return next(iter(subsets.values()))
    else:
        fitting = [n for n, s in subsets.items() if s.intervals and resolve(names, s.recordings)]
    if len(fitting) != 1:
        known = ", ".join(sorted(filter(None, subsets)))
        raise UserError(
            f"has the subsets {known}; choose one with {option}"
            if known
            else f"has no subsets; leave out {option}"
        )
    if not wanted:
        note(f"Using the annotations' subset {fitting[0]}")
    return subsets[fitting[0]]
