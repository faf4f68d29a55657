"""ELAN's tab-delimited export without a header: tier, participant, times and the value."""

import math
from collections import defaultdict
from itertools import dropwhile

from pipeline.data.labels.formats.annotation import (
    Annotation,
    Choice,
    Span,
    choose_tier,
    read_time,
)
from pipeline.data.text_layout import split_line


def _seconds(cell: str) -> float:
    """ELAN writes a time as hh:mm:ss.ms, ss.msec or whole milliseconds, or in several of these."""
    time = read_time(cell)
    return math.nan if time is None else time / 1000 if cell.isdigit() else time


def _same(a: float, b: float) -> bool:
    return abs(a - b) < 0.0015


def read(lines: list[str], choice: Choice) -> list[Annotation] | None:
    if lines[-1].count("\t") < 3:
        return None
    below_title = dropwhile(lambda line: line.strip().count("\t") < 2, lines)
    filled = (line for line in below_title if line.strip() and not line.startswith(('"#', "#")))
    rows = [split_line(line, "\t") for line in filled]
    if not rows:
        return None
    times = [[*map(_seconds, cells), *[math.nan] * 12] for cells in rows]

    def fits(begin: int, forms: int, columns: int) -> bool:
        """Whether begin, end and perhaps duration follow one another, each in so many forms."""
        for cells, own in zip(rows, times, strict=True):
            start, stop = own[begin], own[begin + forms]
            wanted = [t for t in (start, stop, stop - start)[:columns] for _ in range(forms)]
            if len(cells) <= begin + len(wanted) or not all(map(_same, own[begin:], wanted)):
                return False
        # Two plain numbers could be any table's, unless a tier and a participant precede them.
        named = begin == 2 and "." in rows[0][begin]
        return columns == 3 or forms > 1 or ":" in rows[0][begin] or named

    layouts = ((b, f, c) for f in (3, 2, 1) for c in (3, 2) for b in (0, 1, 2))
    if not (layout := next((own for own in layouts if fits(*own)), None)):
        return None
    begin, forms, columns = layout
    tiers: dict[str, list[Span]] = defaultdict(list)
    for cells, own in zip(rows, times, strict=True):
        span = own[begin], own[begin + forms], cells[begin + forms * columns]
        tiers[cells[0] if begin else ""].append(span)
    return [Annotation(tiers[choose_tier(tiers, choice.tier if begin else None)], in_seconds=True)]
