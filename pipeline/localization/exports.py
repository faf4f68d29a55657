"""Detections as a table, as ActivityNet's JSON and as a page of timelines."""

from collections.abc import Sequence
from typing import Any

from pipeline.data.labels.formats import activitynet
from pipeline.localization.intervals import Interval
from pipeline.localization.localizer import Recording
from pipeline.report.colours import style
from pipeline.report.page import render
from pipeline.support.files import csv_text

FILES = ("detections.csv", "detections.json", "timeline.html")
Detections = dict[str, list[Interval]]  # by recording


def unit_of(recordings: Sequence[Recording]) -> str:
    return "seconds" if recordings[0].fps else "frames"


def _page(recordings: Sequence[Recording], found: Detections, labels: list[str]) -> str:
    numbers = {label: number for number, label in enumerate(labels)}
    content: dict[str, Any] = {
        "unit": unit_of(recordings),
        "labels": [{"name": label, "style": style(number)} for label, number in numbers.items()],
        "recordings": [
            {
                "name": r.name,
                "length": len(r.features) / (r.fps or 1),
                "detections": [
                    (i.start, i.end, numbers[i.label], i.confidence) for i in found[r.name]
                ],
            }
            for r in recordings
        ],
    }
    return render("localize.html", content)


def exported(
    recordings: Sequence[Recording], detections: Detections, labels: list[str]
) -> dict[str, bytes]:
    """The content of each of `FILES`."""
    found = {
        name: [
            Interval(name, round(i.start, 6), round(i.end, 6), i.label, round(i.confidence, 6))
            for i in intervals
        ]
        for name, intervals in detections.items()
    }
    table = csv_text(Interval._fields, (row for rows in found.values() for row in rows))
    results = activitynet.write({name: [i[1:] for i in rows] for name, rows in found.items()})

    contents = table.encode(), results.encode(), _page(recordings, found, labels).encode()
    return dict(zip(FILES, contents, strict=True))
