"""ActivityNet's JSON: annotations under `database`, predictions under `results`."""

import json
import math
from typing import Any, NamedTuple

from pipeline.data.labels.formats.annotation import Annotation
from pipeline.support.errors import UserError
from pipeline.support.files import json_text

Detection = tuple[float, float, str, float]  # start and end in seconds, label, score


class Video(NamedTuple):
    subset: str  # empty for predictions
    found: list[Detection]  # an annotation has the score 1


def read_videos(text: str) -> tuple[dict[str, Video], bool]:
    """Each video by name, and whether these are predictions."""
    document = json.loads(text)
    if "database" in document:
        return {
            name: Video(str(video.get("subset", "")), _detections(video["annotations"], False))
            for name, video in document["database"].items()
        }, False
    if "results" in document:
        results = document["results"].items()
        return {name: Video("", _detections(found, True)) for name, found in results}, True
    raise UserError("has neither 'database' nor 'results'; use ActivityNet's layout")


def _detections(entries: list[dict[str, Any]], scored: bool) -> list[Detection]:
    return [
        (
            float(entry["segment"][0]),
            float(entry["segment"][1]),
            str(entry["label"]),
            float(entry.get("score", math.nan)) if scored else 1,
        )
        for entry in entries
    ]


def read(text: str) -> list[Annotation]:
    return [
        Annotation([found[:3] for found in video.found], in_seconds=True, recordings=(name,))
        for name, video in read_videos(text)[0].items()
    ]


def write(detections: dict[str, list[Detection]]) -> str:
    results = {
        recording: [
            {"segment": [start, end], "label": label, "score": score}
            for start, end, label, score in found
        ]
        for recording, found in detections.items()
    }
    document = {"version": "VERSION 1.3", "results": results, "external_data": {"used": False}}
    return json_text(document, None)
