"""Detections as a table, as ActivityNet's JSON and as a page of timelines; and the scores."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pipeline.data.labels.formats import activitynet
from pipeline.localization.examples import RecordingFeatures
from pipeline.localization.intervals import Interval
from pipeline.localization.snippets import snippet_frames
from pipeline.report.colours import colour
from pipeline.report.page import render
from pipeline.segments import Floats
from pipeline.support.files import csv_text

TABLE, PAGE, TAGS = "detections.csv", "timeline.html", "tag_probabilities.csv"
RESULTS, SCORES = "detections.json", "frame_scores.csv"
FILES = (TABLE, RESULTS, PAGE, TAGS, SCORES)
Detections = dict[str, list[Interval]]  # by recording


def unit_of(recordings: Sequence[RecordingFeatures]) -> str:
    return "seconds" if recordings[0].fps else "frames"


def score_header(labels: list[str]) -> str:
    return csv_text(["recording", "frame", "time", *labels], [])


def score_rows(recording: RecordingFeatures, scores: Floats, stride: int) -> str:
    """A line for the middle frame of each snippet, from (labels, snippets)."""
    frames = np.arange(len(recording.features))[snippet_frames(len(recording.features), stride)]
    rows = np.column_stack([frames, recording.axis.seconds(frames).round(6), scores.T])
    # One format for all the numbers is several times as fast as the csv module.
    name = csv_text([recording.name], []).strip("\n").replace("%", "%%")
    line = f"{name},%d,%.15g{',%.4f' * len(scores)}\n"
    return (line * len(rows)) % tuple(rows.ravel().tolist())


def _page(
    recordings: Sequence[RecordingFeatures], found: Detections, labels: list[str], title: str
) -> str:
    numbers = {label: number for number, label in enumerate(labels)}
    content: dict[str, Any] = {
        "data": title,
        "unit": unit_of(recordings),
        "labels": [{"name": name, "colour": colour(n), "order": n} for name, n in numbers.items()],
        "recordings": [
            {
                "name": r.name,
                "start": r.axis.times[0],
                "end": float(r.axis.stop_seconds(len(r.features))),
                "detections": [
                    (i.start, i.end, numbers[i.label], i.confidence) for i in found[r.name]
                ],
            }
            for r in recordings
        ],
    }
    return render("localize.html", content)


def exported(
    recordings: Sequence[RecordingFeatures],
    detections: Detections,
    presences: dict[str, Floats],
    labels: list[str],
    title: str,
) -> dict[str, bytes]:
    """The content of each of `FILES` but the scores, which are too many to hold."""
    found = {
        name: [
            Interval(name, round(i.start, 6), round(i.end, 6), i.label, round(i.confidence, 6))
            for i in intervals
        ]
        for name, intervals in detections.items()
    }
    tags = (
        (name, label, probability)
        for name, own in presences.items()
        for label, probability in zip(labels, own.round(4).tolist(), strict=True)
    )
    texts = {
        TABLE: csv_text(Interval._fields, (row for rows in found.values() for row in rows)),
        RESULTS: activitynet.write({name: [i[1:] for i in rows] for name, rows in found.items()}),
        PAGE: _page(recordings, found, labels, title),
        TAGS: csv_text(("recording", "label", "probability"), tags),
    }
    return {name: text.encode() for name, text in texts.items()}
