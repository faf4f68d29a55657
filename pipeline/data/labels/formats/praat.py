"""Praat's TextGrid, in its long or its short text form."""

import re

from pipeline.data.labels.formats.annotation import Annotation, Choice, Span, choose_tier
from pipeline.support.errors import UserError

# Praat reads only the quoted texts and the free-standing numbers; all else is comment.
TOKEN = re.compile(r'"((?:[^"]|"")*)"|(?<!\S)(-?\d[\d.eE+-]*)(?!\S)')


def read(text: str, choice: Choice) -> list[Annotation]:
    tokens = (number or quoted.replace('""', '"') for quoted, number in TOKEN.findall(text))
    if (next(tokens, ""), next(tokens, ""))[1] != "TextGrid":
        raise UserError("is no TextGrid in text form; in Praat, use Save as text file")
    _start, _stop, count = (next(tokens) for _ in range(3))
    tiers: dict[str, list[Span]] = {}
    for _ in range(int(count)):
        kind, name, _start, _stop, size = (next(tokens) for _ in range(5))
        spans = []
        for _ in range(int(size)):
            start = float(next(tokens))
            stop = float(next(tokens)) if kind == "IntervalTier" else start
            spans.append((start, stop, next(tokens).strip()))
        if any(label for _, _, label in spans):
            tiers[name] = spans
    return [Annotation(tiers[choose_tier(tiers, choice.tier)], in_seconds=True)]
