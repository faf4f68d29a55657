"""Breakfast's `31-150 take_bowl`: frames from 1, both ends included."""

import re

from pipeline.data.labels.formats.annotation import Annotation, Span
from pipeline.support.errors import UserError

LINE = re.compile(r"\s*(\d+)-(\d+)\s+(\S.*?)\s*")


def read(lines: list[str]) -> list[Annotation] | None:
    if not LINE.fullmatch(lines[-1]):
        return None
    spans: list[Span] = []
    for line in filter(str.strip, lines):
        if not (match := LINE.fullmatch(line)):
            raise UserError(f"has the line {line!r}; write each as first-last label")
        spans.append((max(0, int(match[1]) - 1), int(match[2]), match[3]))
    return [Annotation(spans, complete=True, first_frame=1)]
