"""Audacity's label tracks: start, end and text, tab-separated, in seconds."""

import re

from pipeline.data.labels.formats.annotation import Annotation, Span, from_numbers
from pipeline.support.errors import UserError

LINE = re.compile(r"(\d+(?:[.,]\d+)?)\t(\d+(?:[.,]\d+)?)\t([^\t]*)\t*")


def read(lines: list[str]) -> list[Annotation] | None:
    # A line that begins with a backslash holds the frequency range of the label above it.
    if not (LINE.fullmatch(lines[-1]) or lines[-1].startswith("\\\t")):
        return None
    spans: list[Span] = []
    for line in lines:
        if match := LINE.fullmatch(line):
            start, stop = (float(text.replace(",", ".")) for text in match.groups()[:2])
            spans.append((start, stop, match[3].strip()))
        elif line.strip() and not line.startswith("\\"):
            raise UserError(f"has the line {line!r}; write each as start, end and text with tabs")
    # Audacity always writes decimals, so whole numbers were typed, and may count frames.
    typed = all(re.match(r"\d+\t\d+\t", line) for line in lines if LINE.fullmatch(line))
    return [from_numbers(spans) if typed else Annotation(spans, in_seconds=True)]


def write(spans: list[Span]) -> str:
    return "".join(f"{start:.6f}\t{stop:.6f}\t{label}\n" for start, stop, label in spans)
