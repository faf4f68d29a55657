"""Label Studio's JSON and JSON-MIN: labels on a video's timeline, on sound, or on a time series."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from pipeline.data.labels.formats.annotation import (
    Annotation,
    Choice,
    Span,
    choose_tier,
    from_numbers,
    read_time,
)
from pipeline.support.errors import UserError

KINDS = ("timelinelabels", "timeserieslabels", "labels")


def _regions(task: dict[str, Any]) -> dict[str, list[dict[str, Any]]]:
    """By the name of their control. Of several annotators, the ground truth or else the last."""
    if "annotations" not in task:  # JSON-MIN
        return {name: value for name, value in task.items() if isinstance(value, list)}
    done = [own for own in task["annotations"] if not own.get("was_cancelled")]
    regions = defaultdict(list)
    for own in sorted(done, key=lambda own: bool(own.get("ground_truth")))[-1:]:
        for result in own["result"]:
            regions[result.get("from_name", "")].append(result.get("value", {}))
    return regions


def _annotation(regions: list[dict[str, Any]]) -> Annotation:
    kind = next(kind for kind in KINDS if kind in regions[0])
    spans: list[Span] = []
    for region in regions:
        for extent in region.get("ranges", [region]):
            start, stop = (read_time(str(extent[end])) for end in ("start", "end"))
            if start is None or stop is None:
                raise UserError(f"has {extent['start']!r} as a time; use numbers or ISO dates")
            spans += [(start, stop, str(label)) for label in region[kind]]
    if kind == "timelinelabels":  # frames from 1, both ends included
        return Annotation(sorted((a - 1, b, label) for a, b, label in spans), first_frame=1)
    return Annotation(sorted(spans), True) if kind == "labels" else from_numbers(spans)


def _names(task: dict[str, Any]) -> tuple[str, ...]:
    """An upload's name is given a prefix of eight hexadecimal digits."""
    values = (*task.get("data", task).values(), task.get("file_upload"))
    texts = (unquote(value) for value in values if isinstance(value, str))
    files = [match[1] for text in texts if (match := re.search(r"([^/=]+\.\w+)(\?|$)", text))]
    return (*(re.sub(r"^[0-9a-f]{8}-", "", name) for name in files), *files)


def read(tasks: list[dict[str, Any]], choice: Choice) -> list[Annotation]:
    annotations = []
    for task in tasks:
        timed = {
            name: found
            for name, regions in _regions(task).items()
            if (found := [own for own in regions if _is_timed(own)])
        }
        if timed:
            found = timed[choose_tier(timed, choice.tier)]
            annotations.append(replace(_annotation(found), recordings=_names(task)))
    if not annotations:
        raise UserError("holds no Label Studio task with labels in time; export it as JSON")
    return annotations


def _is_timed(region: Any) -> bool:
    keys = set(region) if isinstance(region, dict) else set()
    return bool(keys & set(KINDS) and keys & {"ranges", "start"})
