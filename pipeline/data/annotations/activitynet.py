"""ActivityNet's JSON: annotations under `database`, predictions under `results`."""

import json

from pipeline.data.annotations.annotation import Annotation
from pipeline.errors import UserError

Detection = tuple[float, float, str, float]  # start and end in seconds, label, score


def read(text: str) -> list[Annotation]:
    document = json.loads(text)
    if "database" in document:
        entries = {name: video["annotations"] for name, video in document["database"].items()}
    elif "results" in document:
        entries = document["results"]
    else:
        raise UserError("has neither 'database' nor 'results'; use ActivityNet's layout")
    return [
        Annotation(
            [(float(e["segment"][0]), float(e["segment"][1]), str(e["label"])) for e in found],
            in_seconds=True,
            recording=name,
        )
        for name, found in entries.items()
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
    return json.dumps(document, indent=1) + "\n"
