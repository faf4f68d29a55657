"""Apply a classifier to videos, and measure it on a folder of clips."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from pipeline.classify.clips import StoredClip, write_clip
from pipeline.classify.config import EXPERIMENT, Classify, Testing
from pipeline.classify.folders import fingerprint, labelled_clips
from pipeline.classify.scoring import Logits, class_scores, clip_logits, frames_seen
from pipeline.nn.devices import find_devices
from pipeline.segments import Floats
from pipeline.support.console import note, track
from pipeline.support.errors import UserError
from pipeline.tracking import Log, Tracker, tracked
from pipeline.video.reading import rough_seconds
from pipeline.video.streams.design import Design
from pipeline.video.streams.model import Classifier, load_classifier
from pipeline.video.streams.moments import read_moments


def load_for_testing(model: Path, config: Classify) -> Classifier:
    return load_classifier(model, find_devices(config.train.device)[0])


def stored_logits(classifier: Classifier, file: Path, config: Classify, task: int) -> Logits:
    with StoredClip(file) as clip:
        return clip_logits(classifier, clip, config.test, task)


def task_classes(classifier: Classifier, task: str | None) -> tuple[int, list[str]]:
    """The number of the task's head, and its classes. The first task is the default."""
    names = list(classifier.tasks)
    if task is not None and task not in names:
        raise UserError(f"--task {task}: the model has {', '.join(names)}")
    return names.index(task or names[0]), classifier.tasks[task or names[0]]


@contextmanager
def opened_video(
    video: Path, design: Design, testing: Testing | None, threads: int
) -> Iterator[StoredClip]:
    """With the frames that `testing` looks at, or without it with all of them."""
    rough, wanted = int(rough_seconds(video) * design.fps), None
    if testing and rough > 2 * len(frames_seen(rough, design, testing)):
        # Counting the frames takes less than the flow between those that are never seen.
        frames = sum(1 for _ in read_moments(video, design, threads))
        wanted = frames_seen(frames, design, testing)
    with TemporaryDirectory() as scratch:
        write_clip(video, design, Path(scratch, "clip.zip"), wanted, threads)
        with StoredClip(Path(scratch, "clip.zip")) as clip:
            yield clip


def score_video(
    classifier: Classifier, video: Path, config: Classify, task: int
) -> dict[str, Floats]:
    with opened_video(video, classifier.design, config.test, config.run.workers) as clip:
        logits = clip_logits(classifier, clip, config.test, task)
    return class_scores(logits, classifier.design.family, None if task else classifier.svm)


def evaluate_classifier(
    classifier: Classifier,
    folder: Path,
    only: Sequence[str],
    config: Classify,
    task: str | None,
    log: Log,
) -> dict[str, Any]:
    """Accuracies in percent. Rows of the confusion are true classes."""
    clips = labelled_clips(folder, only, wanted=True)
    head, classes = task_classes(classifier, task)
    if unknown := set(clips.values()) - set(classes):
        raise UserError(
            f"{folder / min(unknown)}: the model has no such class; rename or remove the folder"
        )
    known = set(classifier.seen)
    if seen := sum(fingerprint(video) in known for video in clips):
        note(f"{seen} of {len(clips)} clips were used in training, which flatters the accuracy")
    scores = [score_video(classifier, v, config, head) for v in track(clips, "Testing")]
    truth = np.array([classes.index(label) for label in clips.values()])
    ranked = {way: np.argsort([-s[way] for s in scores], kind="stable") for way in scores[0]}
    hits = {way: order == truth[:, None] for way, order in ranked.items()}
    answer = list(ranked)[-1]
    confusion = np.zeros((len(classes), len(classes)), int)
    np.add.at(confusion, (truth, ranked[answer][:, 0]), 1)
    accuracy = {way: 100 * float(hit[:, 0].mean()) for way, hit in hits.items()}
    counts = {"clips": len(clips), "seen_in_training": seen}
    log.metrics |= counts | {f"accuracy/{way}": value for way, value in accuracy.items()}
    return counts | {
        "accuracy": accuracy,
        "top5": {way: 100 * float(hit[:, :5].any(axis=1).mean()) for way, hit in hits.items()},
        "classes": classes,
        "confusion": confusion.tolist(),
    }


def evaluate_files(
    model: Path,
    folder: Path,
    only: Sequence[str],
    task: str | None,
    config: Classify,
    tracker: Tracker | None,
) -> dict[str, Any]:
    classifier = load_for_testing(model, config)
    params = config.flat("test") | classifier.design.flat(prefix="model.")
    params |= {"model": model, "clips": folder, "only": only}
    with tracked(tracker, EXPERIMENT, "evaluate", params) as log:
        return evaluate_classifier(classifier, folder, only, config, task, log)
