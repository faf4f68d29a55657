"""A table of labels with a header: which column is which, and the rows of each recording."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np

from pipeline.data.config import TIME_UNITS
from pipeline.data.labels.formats.annotation import DECIMAL, Choice, read_time
from pipeline.data.rows import Header, as_header, find_header, plain_name
from pipeline.data.text_layout import NUMBER, check_commas, split_line
from pipeline.support.errors import UserError
from pipeline.support.files import from_text_cell

UNITS = {  # what may follow "start" or "stop" in a column's name; ELAN writes "Time - ss.msec"
    "": ("",),
    "_frames": ("frame", "frames", "frameidx", "frameindex", "index", "idx", "sample"),
    "_seconds": (
        *("s", "seconds", "sec", "secs", "times", "timesec", "timeseconds"),
        *("timessmsec", "timehhmmssms"),
    ),
    "_ms": ("ms", "msec", "timems", "timemsec"),
    "_us": ("us", "timeus"),
    "_ns": ("ns", "timens"),
    "_min": ("min", "minutes", "timemin"),
    "_time": ("time", "timestamp"),
}
ENDS = {
    "start": ("start", "begin", "onset", "from", "first"),
    "stop": ("stop", "end", "offset", "to", "last"),
    "duration": ("duration", "length"),
}
ROLES = {  # each role's names, the preferred one first
    end + unit: tuple(
        dict.fromkeys(
            [word + suffix for word, suffix in product(words, suffixes)]
            + [suffix + word for word, suffix in product(words, suffixes) if len(suffix) > 2]
        )
    )
    for (end, words), (unit, suffixes) in product(ENDS.items(), UNITS.items())
}
ROLES["start_time"] += ("tstart", "tmin", "xmin")
ROLES["stop_time"] += ("tend", "tmax", "xmax")
ROLES |= {
    "at_frames": (
        *("frame", "frames", "frameidx", "frameindex", "frameid", "frameno", "framenumber"),
        *("framenum", "sample", "index", "idx"),
    ),
    "at_seconds": ("times", "timesec", "timeseconds", "seconds", "sec", "timestamps"),
    "at_ms": ("timems", "timemsec", "timestampms", "ms"),
    "at_ns": ("timens", "timestampns"),
    "at_time": ("time", "timestamp", "t", "datetime"),
    "label": (
        *("label", "labels", "behavior", "behaviour", "step", "class", "action", "verb"),
        *("phase", "gesture", "stage", "annotation", "event", "state", "steps"),
        *("syllable", "motif"),
    ),
    "recording": (
        *("recording", "observationid", "video", "videoid", "videoname", "clip", "clipid"),
        *("recordingid", "filename", "file", "episode", "episodeindex", "episodeid"),
    ),
    "media": ("mediafilename", "mediafile", "mediafilepath", "filepath"),
    "activity": ("activity",),
    "subject": ("subject", "subjectid", "participant", "participantid", "user"),
    "status": ("status", "behaviortype", "behaviourtype"),
    "category": ("behavioralcategory",),
    "offset": ("timeoffsets", "timeoffset"),
    "tier": ("tier", "tiername"),
}
POSITIONS = tuple(role for role in ROLES if role.startswith(("start", "stop", "at_")))
Row = tuple[int, tuple[str, ...]]  # the line's number, and its cells


def _heads_rows_of_frames(header: Header, lines: list[str]) -> bool:
    """For a first line of unknown names, such as those of a 0/1 column for each behaviour."""
    if len(header.titles) < 2 or all(NUMBER.fullmatch(own) for own in header.titles if own):
        return False
    last = split_line(lines[-1], header.separator)
    if len(last) != len(header.titles) or lines.count(lines[0]) > 1:
        return False
    flags = len(last) > 2 and {*last[1:]} <= {"0", "1", "0.0", "1.0", "-1"}
    return flags or 2 * len(set(lines)) < len(lines)


@dataclass(frozen=True)
class LabelTable:
    header: Header
    rows: list[Row]
    preamble: list[str]  # the lines above the header

    @classmethod
    def find(cls, lines: list[str]) -> Self | None:
        header = find_header(lines, ROLES, "label", *POSITIONS)
        if not header or (len(header.titles) == 1 and "label" not in header.positions):
            header = as_header(1, lines[0], ROLES)
            if not _heads_rows_of_frames(header, lines):
                return None
        if not (rows := list(header.cells(lines))):
            raise UserError("has a header and no rows; remove it or add the labels")
        return cls(header, rows, lines[: header.line - 1])

    def has(self, *roles: str) -> bool:
        return all(role in self.header.positions for role in roles)

    def cells(self, column: str | int) -> list[str]:
        """By role or position. A role that the table lacks is empty."""
        at = column if isinstance(column, int) else self.header.positions.get(column)
        if at is None:
            return [""] * len(self.rows)
        texts = [cells[at] for _, cells in self.rows]
        return [from_text_cell(text) if text[:1] == "'" else text for text in texts]

    def times(self, role: str) -> list[float]:
        """In frames or seconds."""
        cells, scale = self.cells(role), 1 / TIME_UNITS.get(role.partition("_")[2], 1)
        with suppress(ValueError):  # plain numbers, as in most tables, need no closer look
            if np.isfinite(plain := np.array(cells, float)).all():
                return (plain / scale).tolist()
        if role in ("start", "stop") or role.endswith(("_frames", "_ms")):
            check_commas(cells)
        times = list(map(read_time, cells))
        if None in times:
            at = times.index(None)
            raise UserError(
                f"line {self.rows[at][0]} has {cells[at]!r} as "
                f"{self.header.titles[self.header.positions[role]]}; give a number or hh:mm:ss"
            )
        return [(time or 0) / scale for time in times]

    def is_clocked(self, role: str) -> bool:
        """Whether a column holds hh:mm:ss or dates, which need no unit."""
        return not DECIMAL.fullmatch(self.rows[0][1][self.header.positions[role]].replace("−", "-"))

    def other_columns(self) -> list[int]:
        """The positions of the named columns that have no role."""
        taken = {name for known in ROLES.values() for name in known}
        names = self.header.names[: len(self.header.titles)]
        return [at for at, name in enumerate(names) if name and name not in taken]

    def label_column(self, choice: Choice) -> int:
        """The one that data.tier names, one named like labels, or the only one that is left."""
        names, positions = self.header.names, self.header.positions
        if choice.tier and plain_name(choice.tier) in names and not self.has("tier"):
            return names.index(plain_name(choice.tier))
        if {"step", "name"} <= set(names) and "label" not in names:  # as `hvq export` writes it
            return names.index("name")
        if "label" in positions:
            return positions["label"]
        others = [at for at in self.other_columns() if any(self.cells(at))]
        worded = [at for at in others if not all(map(NUMBER.fullmatch, self.cells(at)))]
        if "activity" in positions and len(set(self.cells("activity"))) > 1:
            worded.append(positions["activity"])
        if len(found := worded or others) == 1:
            return found[0]
        if not found:
            raise UserError("has no column named label or step; add one")
        titles = ", ".join(self.header.titles[at] for at in found)
        raise UserError(f"set data.tier to the column that holds the labels ({titles})")

    def where(self, role: str, wanted: str) -> Self:
        pairs = zip(self.rows, self.cells(role), strict=True)
        return replace(
            self, rows=[row for row, own in pairs if own.casefold() == wanted.casefold()]
        )

    def by_recording(self, *roles: str) -> Iterator[tuple[list[str], Self]]:
        """The rows for each combination of cells in these roles."""
        if not any(map(self.has, roles)):
            yield [""] * len(roles), self
            return
        groups: dict[tuple[str, ...], list[Row]] = defaultdict(list)
        for row, *key in zip(self.rows, *map(self.cells, roles), strict=True):
            groups[tuple(key)].append(row)
        for cells, rows in groups.items():
            if self.has("recording") and not rows[0][1][self.header.positions["recording"]]:
                raise UserError(f"line {rows[0][0]} names no recording; fill in the cell")
            yield list(cells), replace(self, rows=rows)
