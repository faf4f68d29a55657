"""Folders with one subfolder of clips for each class."""

import hashlib
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from pipeline.data.features.headings import words
from pipeline.support.errors import UserError, some
from pipeline.video.files import require_videos

SIDES = {"left", "right", "clockwise", "anticlockwise", "counterclockwise", "cw", "ccw"}


def _matches(video: Path, pattern: str) -> bool:
    names = video.name, video.stem, f"{video.parent.name}/{video.name}"
    return any(fnmatchcase(name, pattern) for name in names)


def labelled_clips(folder: Path, patterns: Sequence[str], wanted: bool) -> dict[Path, str]:
    """Each clip's class. If there are patterns, only the clips that match one, or only the rest."""
    clips = {}
    for name, video in require_videos(folder).items():
        if "/" not in name:
            raise UserError(
                f"{video} has no class; put each clip in a subfolder named after its class"
            )
        clips[video] = video.parent.name
    for pattern in patterns:  # a misspelt one would let test clips into training
        if not any(_matches(video, pattern) for video in clips):
            examples = some([video.name for video in clips])
            raise UserError(f"no clip in {folder} matches {pattern}; their names are {examples}")
    if patterns:
        clips = {v: c for v, c in clips.items() if any(_matches(v, p) for p in patterns) == wanted}
    if not clips:
        raise UserError(f"--exclude leaves no clip of {folder}; narrow it")
    return clips


def sided_classes(classes: Iterable[str]) -> list[str]:
    """Those whose name says that a mirrored clip is of another class."""
    return [name for name in classes if SIDES & set(words(name).split())]


def _by_class(clips: dict[Path, str], seed: int) -> dict[str, list[Path]]:
    """Each class's clips, shuffled."""
    rng, groups = np.random.default_rng(seed), {}
    for label in sorted(set(clips.values())):
        videos = [video for video in clips if clips[video] == label]
        groups[label] = [videos[index] for index in rng.permutation(len(videos))]
    return groups


def for_validation(clips: dict[Path, str], share: float, seed: int) -> list[Path]:
    """`share` of each class, rounded, so that a class of very few clips keeps them all."""
    groups = _by_class(clips, seed).values()
    return [v for own in groups for v in own[: min(len(own) - 1, int(share * len(own) + 0.5))]]


def for_svm(clips: dict[Path, str], share: float, seed: int) -> list[Path]:
    """About `share` of each class: at least one clip, and never all."""
    chosen = []
    for label, videos in _by_class(clips, seed).items() if share else []:
        if len(videos) < 2:
            raise UserError(f"train.svm_share needs two clips of each class, and {label} has one")
        chosen += videos[: max(1, int(share * len(videos)))]
    return chosen


def fingerprint(video: Path) -> str:
    with video.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
