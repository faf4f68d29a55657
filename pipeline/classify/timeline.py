"""Classify a clip as a whole, or a long video stretch by stretch."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pipeline.classify.config import Classify
from pipeline.classify.scoring import Logits, class_scores, clip_logits
from pipeline.classify.testing import load_for_testing, opened_video, task_classes
from pipeline.segments import Floats, Ints, Segments
from pipeline.support.console import note, track
from pipeline.support.errors import UserError
from pipeline.support.files import csv_text
from pipeline.video.reading import rough_seconds
from pipeline.video.streams.model import Classifier

LONG = 2  # times the longest training clip
ASSUMED_SECONDS = [5.0, 10.0]  # a usual and the longest clip, of a model that does not say
SWITCH_SHARE = 0.2  # of a usual training clip: a change must gain the evidence of so many windows
DOUBT = 0.01  # added to the probabilities, so that no single window can force a change


class Stretch(NamedTuple):
    start: float  # in seconds
    end: float
    scores: Floats  # (classes,)


def steady_classes(probabilities: Floats, switch_windows: float) -> Ints:
    """The Viterbi path through (windows, classes), where every change of class costs the same.

    The cost counts in the usual lead of a window's best class, so it suits a timid model too.
    """
    totals = np.log(probabilities + DOUBT)
    switch_cost = switch_windows * np.ptp(np.sort(totals, axis=1)[:, -2:], axis=1).mean()
    for t in range(1, len(totals)):
        totals[t] += np.maximum(totals[t - 1], totals[t - 1].max() - switch_cost)
    path = totals.argmax(axis=1)
    for t in range(len(totals) - 2, -1, -1):
        if totals[t, path[t + 1]] >= totals[t].max() - switch_cost:
            path[t] = path[t + 1]
    return path


def _fused(logits: Logits, windows: slice, family: str, svm: Floats | None) -> Floats:
    *_, scores = class_scores({k: x[windows] for k, x in logits.items()}, family, svm).values()
    return scores


def classify_video(
    classifier: Classifier, video: Path, config: Classify, task: int, timeline: bool | None
) -> list[Stretch]:
    """One stretch, or with `timeline` one for each change of class. None decides by the length."""
    design, (usual, longest) = classifier.design, classifier.clip_seconds or ASSUMED_SECONDS
    if timeline is None:
        timeline = rough_seconds(video) > LONG * longest
    testing = config.test
    with opened_video(video, design, None if timeline else testing, config.run.workers) as clip:
        if timeline:
            covering = -(-clip.frames // design.frames)
            testing = replace(testing, positions=testing.positions or covering)
        logits, seconds = clip_logits(classifier, clip, testing, task), clip.frames / design.fps
    count = len(next(iter(logits.values())))
    path: Ints = np.zeros(count, np.int64)
    pace = seconds / count
    if timeline:
        each = [_fused(logits, slice(n, n + 1), design.family, None) for n in range(count)]
        path = steady_classes(np.array(each), SWITCH_SHARE * usual / pace)
    svm = None if task else classifier.svm
    return [
        Stretch(start * pace, stop * pace, _fused(logits, slice(start, stop), design.family, svm))
        for start, stop, _ in Segments.from_frames(path).rows()
    ]


def classes_table(
    model: Path,
    videos: Sequence[Path],
    config: Classify,
    task: str | None,
    top: int,
    timeline: bool | None,
) -> tuple[str, int]:
    """A CSV with the `top` classes of each stretch, and how many videos could not be read."""
    classifier = load_for_testing(model, config)
    head, classes = task_classes(classifier, task)
    places = range(2, min(top, len(classes)) + 1)
    header = ["video", "class", "score", "start", "end"]
    header += [f"{column}{place}" for place in places for column in ("class", "score")]
    rows, unread = [], 0
    for video in track(videos, "Classifying"):
        try:
            for start, end, scores in classify_video(classifier, video, config, head, timeline):
                ranked = (-scores).argsort(kind="stable")[:top]
                cells = [x for n in ranked for x in (classes[n], round(float(scores[n]), 4))]
                rows.append([str(video), *cells[:2], round(start, 3), round(end, 3), *cells[2:]])
        except UserError as error:
            note(str(error))
            unread += 1
    return csv_text(header, rows), unread
