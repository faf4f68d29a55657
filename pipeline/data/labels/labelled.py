"""True labels: the mapping, and the labels of one activity."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pipeline.data.rows import tidy, whole_number
from pipeline.segments import NONE, Segments
from pipeline.support.errors import UserError, reading
from pipeline.support.files import check_size, read_text

MAX_MAPPING_BYTES = 2**24
BACKGROUND = ("background", "-1")  # in any letter case
UNMARKED = ("", "?", "NA", "N/A", "NaN", "nan", "<NA>")  # labels that mark nothing


@dataclass(frozen=True)
class Labelled:
    """Segments for some recordings of one activity. Their values index `names`."""

    names: list[str]
    recordings: dict[str, Segments]
    # 1 where the label file speaks of a frame; kept only for recordings with other frames.
    marked: dict[str, Segments] = field(default_factory=dict)

    def marks(self, recording: str) -> NDArray[np.bool_]:
        """Which frames the file really marks. The others are background only by default."""
        if recording in self.marked:
            return self.marked[recording].to_frames() > 0
        return np.ones(self.recordings[recording].frames, bool)

    def to_json(self) -> dict[str, Any]:
        return {
            "names": self.names,
            "recordings": {name: own.to_json() for name, own in self.recordings.items()},
            "marked": {name: own.to_json() for name, own in self.marked.items()},
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        recordings, marked = (
            {name: Segments.from_json(own) for name, own in stored.get(key, {}).items()}
            for key in ("recordings", "marked")
        )
        return cls(stored["names"], recordings, marked)


def _plain(label: str) -> str:
    """3.000e+00, as NumPy and MATLAB write it, is 3."""
    number = whole_number(label)
    return tidy(label) if number is None or label.isdigit() else str(number)


def _key(label: str) -> str:
    """Labels are the same in any letter case."""
    return _plain(label).casefold()


def read_mapping(path: Path) -> dict[str, str | None]:
    """From each name and id to the label it stands for; None is background."""
    with reading(path, "write each line as: id name"):
        check_size(path, MAX_MAPPING_BYTES, "list each label once")
        lines = [line.strip() for line in read_text(path).splitlines() if line.strip(" \t,;")]
        matches = [re.fullmatch(r"(-?\d+)[\s,;]+(.+)", line.replace("−", "-")) for line in lines]
        first = next((index for index, match in enumerate(matches) if match), 0)  # below any header
        if not lines:
            raise UserError("is empty; remove it or add the labels")
        if None in matches[first:]:
            raise UserError(
                f"has the line {lines[matches.index(None, first)]!r}; write each as: id name"
            )
    labels: dict[int, str | None] = {NONE: None}
    by_name = {_key(m[2]): labels.setdefault(int(m[1]), m[2]) for m in matches if m}
    return {str(number): label for number, label in labels.items()} | by_name


class Vocabulary:
    """Numbers the labels of one activity as they are met."""

    def __init__(self, mapping: Mapping[str, str | None] | None, strict: bool = True) -> None:
        self._strict = strict and mapping is not None
        self._known: dict[str, str | None] = dict.fromkeys(("", *BACKGROUND)) | dict(mapping or {})
        self._numbers: dict[str, int] = {}
        self._met: dict[str, int] = {}  # by spelling

    def number(self, label: str) -> int:
        if label not in self._met:
            self._met[label] = self._look_up(label)
        return self._met[label]

    def _look_up(self, label: str) -> int:
        key = _key(label)
        if self._strict and key not in self._known:
            raise UserError(
                f"the label {label!r} is not in the mapping; correct it or add it there"
            )
        name = self._known.setdefault(key, _plain(label))
        return NONE if name is None else self._numbers.setdefault(name, len(self._numbers))

    def sorted(self, recordings: dict[str, Segments]) -> Labelled:
        """Renumber the labels that occur by name, so that numbers do not depend on file order."""
        used = {value for segments in recordings.values() for value in segments.values.tolist()}
        names = [name for name, number in self._numbers.items() if number in used]
        names.sort(key=lambda name: (len(name) if name.isdigit() else math.inf, name))
        renumbered = np.full(len(self._numbers) + 1, NONE)  # NONE indexes the extra, last entry
        renumbered[[self._numbers[name] for name in names]] = range(len(names))
        return Labelled(
            names, {r: Segments(s.stops, renumbered[s.values]) for r, s in recordings.items()}
        )
