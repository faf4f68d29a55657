"""Read which actions each recording holds, and check that against the data."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from pipeline.console import note
from pipeline.data.activity import some
from pipeline.data.annotations.tables import find_table
from pipeline.data.labels import Vocabulary
from pipeline.data.text_table import split_line
from pipeline.errors import UserError, reading
from pipeline.files import from_text_cell
from pipeline.localization.config import Tags
from pipeline.localization.interval_files import COLUMNS, limited_text
from pipeline.localization.names import resolve
from pipeline.localization.truth import AMBIGUOUS, choose_subset, read_truth
from pipeline.segments import NONE

MAX_LABELS = 2000
CURE = "give a UTF-8 table with the columns recording and label"
TAG_COLUMN = re.compile(r"(label|tag|class|action|behaviou?r|step)(s|es)?[ _.]?\d*")
Pairs = list[tuple[str, str]]  # recording and label, as written


def _from_table(lines: list[str]) -> Pairs:
    """A row's tags are in its label columns, and in any cells that follow without a name."""
    table = find_table(lines, {"recording": COLUMNS["recording"]}, "recording")
    if not table:
        raise UserError(f"has no rows under a header that names the recording; {CURE}")
    header = next(line for line in reversed(lines[: min(table) - 1]) if line.strip(' \t,;|"'))
    separator = max("\t;,| ", key=lambda mark: header.count(mark) if mark != " " else 0.5)
    names = [name.lower() for name in split_line(header, separator)]
    named = [index for index, name in enumerate(names) if TAG_COLUMN.fullmatch(name)]
    if not named:
        raise UserError(f"has no column of labels; {CURE}")
    unnamed = max(index for index, name in enumerate(names) if name) + 1
    pairs = []
    for line, row in table.items():
        if not row["recording"]:
            raise UserError(f"line {line} names no recording; fill in the cell")
        cells = split_line(lines[line - 1], separator)
        if any(cells[unnamed:]) and named[-1] + 1 != unnamed:
            raise UserError(f"line {line} has more cells than the header; quote its labels")
        written = ";".join(c for index, c in enumerate(cells) if index in named or index >= unnamed)
        labels = (from_text_cell(label.strip()) for label in re.split(r"[;,|]", written))
        pairs += [(row["recording"], label) for label in labels]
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
    for finding, names in findings.items():
        if names:
            note(f"{finding}: {some(sorted(names), 10)}")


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
