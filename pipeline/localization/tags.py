"""Read which actions each recording holds, and check that against the data."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path
from string import digits

from pipeline.data.labels.labelled import Vocabulary
from pipeline.data.recording_names import resolve
from pipeline.data.rows import find_header, limited_text, tidy
from pipeline.localization.config import Tags
from pipeline.localization.interval_files import COLUMNS
from pipeline.localization.true_intervals import AMBIGUOUS, choose_subset, read_truth
from pipeline.segments import NONE
from pipeline.support.console import note, note_names
from pipeline.support.errors import UserError, reading, some
from pipeline.support.files import from_text_cell

MAX_LABELS = 2000
CURE = "give a UTF-8 table with the columns recording and label"
TAG_NAMES = ("tags", "tag", *COLUMNS["label"], "classes", "actions")  # the preferred one first
ROLES = {
    "recording": COLUMNS["recording"],
    "tags": [name + number for name in TAG_NAMES for number in ("", "0", "1", "01")],
}
Pairs = list[tuple[str, str]]  # recording and label, as written


def _from_table(lines: list[str]) -> Pairs:
    """Rows may differ in length: tags are in the label columns and any cells that follow them."""
    header = find_header(lines, ROLES, "recording")
    if header is None or "tags" not in header.positions:
        raise UserError(f"has no header that names recordings and labels; {CURE}")
    names, name_at = [name.rstrip(digits) for name in header.names], header.positions["recording"]
    named = [index for index, name in enumerate(names) if name == names[header.positions["tags"]]]
    width, pairs = max(index for index, name in enumerate(names) if name) + 1, []
    for line, row in header.cells(lines):
        cells = [*row, *[""] * width]
        if not cells[name_at]:
            raise UserError(f"line {line} names no recording; fill in the cell")
        if any(cells[width:]) and named[-1] + 1 != width:
            raise UserError(f"line {line} has more cells than the header; quote its labels")
        written = ";".join([cells[index] for index in named] + cells[width:])
        labels = (from_text_cell(tidy(label)) for label in re.split(r"[;,|\n]", written))
        pairs += [(from_text_cell(cells[name_at]), label) for label in labels]
    return pairs


def _read(path: Path, subset: str | None, recordings: Collection[str]) -> tuple[Pairs, list[str]]:
    """The tags, and the classes that the file lists besides."""
    if not path.is_dir() and path.suffix.lower() != ".json":
        with reading(path, CURE):
            lines = limited_text(path).splitlines()
            if subset:
                raise UserError("has no subsets; leave out tags.subset")
            return _from_table(lines), []
    subsets = read_truth(path)
    with reading(path, CURE):
        truth = choose_subset(subsets, subset, recordings, "tags.subset")
    pairs = [(i.recording, i.label) for i in truth.intervals if i.label.casefold() != AMBIGUOUS]
    return pairs + [(name, "") for name in sorted(truth.recordings)], list(truth.classes.values())


def _report(tags: dict[str, set[str]], recordings: Collection[str], classes: Iterable[str]) -> None:
    counts = Counter(label for labels in tags.values() for label in labels)
    learnt = {label.casefold() for label in counts}
    findings = {
        "Not in the tags, so not trained on": [name for name in recordings if name not in tags],
        "Classes with no example, which are never detected": [
            label for label in set(classes) if label.casefold() not in learnt
        ],
        "Classes with a single example": [label for label, n in counts.items() if n == 1],
        "Classes in every recording, which tags alone cannot place": [
            label for label, n in counts.items() if n == len(tags)
        ],
    }
    note_names(findings)


def read_tags(
    path: Path, settings: Tags, recordings: Collection[str], classes: Iterable[str] = ()
) -> dict[str, set[str]]:
    """The labels of each listed recording; none for one that is all background."""
    pairs, listed = _read(path, settings.subset, recordings)
    written = {name for name, _ in pairs}
    resolved = resolve(written, recordings)
    if unknown := sorted(written - resolved.keys()):
        if settings.unknown == "stop":
            raise UserError(
                f"{path}: {some(unknown)}: no such recording in the data, which has "
                f"{some(list(recordings))}; correct the name, or set tags.unknown=skip"
            )
        note(f"Skipped the tags of {len(unknown)} unknown recording(s): {some(unknown)}")

    vocabulary = Vocabulary(None)
    labels: dict[int, str] = {}  # each as it is first spelled
    tags: dict[str, set[str]] = {name: set() for name in resolved.values()}
    for name, label in pairs:
        if (number := vocabulary.number(label)) != NONE:
            labels.setdefault(number, label)
            if name in resolved:
                tags[resolved[name]].add(labels[number])
    if len(labels) > MAX_LABELS:
        raise UserError(f"{path}: has {len(labels):,} labels; use at most {MAX_LABELS:,}")
    if not any(tags.values()):
        raise UserError(f"{path}: tags no recording of the data with an action; add some")
    _report(tags, recordings, [*labels.values(), *listed, *classes])
    return tags
