"""Tracked points: their confidence, and features that ignore an animal's place and heading."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from pipeline.data.config import Reading
from pipeline.data.features.headings import words
from pipeline.data.features.signals import Signal
from pipeline.data.features.table import Columns
from pipeline.segments import Floats
from pipeline.support.errors import UserError

_SURE = r"likelihood|score|conf|confidence|visibility|presence|prob|probability"
POINT_COLUMNS = (  # snout.x and x_snout, x3 and 3_x, and a bare x
    re.compile(rf"(?:(?P<part>.+)[._ -])?(?P<what>[xyz]|{_SURE})", re.IGNORECASE),
    re.compile(r"(?P<part>.+)[._ -](?P<what>[pcv])", re.IGNORECASE),
    re.compile(rf"(?P<what>[xyzcv]|{_SURE})(?:[._ -]|(?=\d))(?P<part>.+)", re.IGNORECASE),
)
CONFIDENCE = re.compile(r"(.* )?(likelihood|confidence|(instance|tracking|detection) score)")
# What Anipose and Lightning Pose say of how well a point was found.
QUALITY = re.compile(r"(?P<part>.+)[._](error|ncams|zscore|nll)")
FRONT = ("nose|snout|beak", "head", "neck")  # the best first
BACK = ("tail.?(base|start|root)|base.*tail", "rump|abdomen|pelvis", "tail", "hip")
FEWEST_PARTS = 3  # two points have no posture but their distance
SKELETON = 10  # among so many points, a v is MediaPipe's visibility and no speed
HEADING_FRAMES = 9  # the body's axis and its speeds are smoothed over this many
Point = dict[str, int]  # the positions of its columns: x, y, perhaps z, and its confidences


@lru_cache(maxsize=16)
def find_points(names: tuple[str, ...]) -> dict[str, Point]:
    """The body parts that have an x and a y among these columns."""
    parts: dict[str, Point] = defaultdict(dict)
    for at, name in enumerate(names):
        if match := next(filter(None, (form.fullmatch(name) for form in POINT_COLUMNS)), None):
            parts[match["part"] or ""][match["what"].lower()] = at
    return {part: point for part, point in parts.items() if "x" in point and "y" in point}


def _is_confidence(what: str, values: Floats, points: int) -> bool:
    """A game's score is not held between 0 and about 1, nor is a speed v one of COCO's flags."""
    if (values < 0).any() or (values > 2).any() or (len(what) == 1 and points < FEWEST_PARTS):
        return False
    return what != "v" or points >= SKELETON or not (values % 1 > 0).any()


def drop_unsure_points(signal: Signal, threshold: float, tracked: bool) -> Signal:
    """Leave out a tracker's confidences, and make gaps of the points that it was not sure of."""
    names, values, left_out = signal.names, signal.stored(), dict(signal.left_out)
    unsure = 0
    points = find_points(tuple(names))
    for point in points.values():
        coordinates = [at for what, at in point.items() if what in ("x", "y", "z")]
        for what, at in point.items():
            if at in coordinates or not _is_confidence(what, values[:, at], len(points)):
                continue
            tracked, left_out[names[at]] = True, "a tracker's confidence"
            if (lost := np.flatnonzero(values[:, at] < threshold)).size:
                values = values if values.dtype.kind == "f" else values.astype(np.float64)
                values[lost[:, None], coordinates] = np.nan
                unsure += len(lost)
    for name in names:
        quality = tracked and QUALITY.fullmatch(name)
        if CONFIDENCE.fullmatch(words(name)) or (quality and quality["part"] in points):
            left_out[name] = "a tracker's confidence"
    notes = [f"made gaps of points below data.min_confidence={threshold:g}"] if unsure else []
    return replace(signal, array=values, left_out=left_out, tracked=tracked, notes=notes)


def as_trained(data: Reading, model: Columns | None) -> Reading:
    """A model of format 1 took confidences for features, and every point as it came."""
    names = (model and not data.columns and model.names) or []
    took = any(name.endswith(("/likelihood", ".score")) for name in names)
    return replace(data, min_confidence=0) if took else data


def _animals(names: list[str]) -> list[dict[str, Point]]:
    """Each animal's points, the one with the most parts first."""
    animals: dict[str, dict[str, Point]] = defaultdict(dict)
    for part, point in find_points(tuple(names)).items():
        animal, _, own = part.rpartition("/")
        animals[animal][own] = point
    # DeepLabCut puts what belongs to no animal, such as the arena's corners, under "single".
    order = sorted(animals, key=lambda animal: (animal == "single", -len(animals[animal])))
    return [animals[animal] for animal in order]


def is_flat_pose(names: list[str]) -> bool:
    """Whether these columns are a body's points in an image, and nothing else."""
    animals = _animals(names)
    points = sum(map(len, animals))
    return 2 * points == len(names) and len(animals[0]) >= FEWEST_PARTS


def _ends(parts: list[str]) -> tuple[int, int]:
    """The front and the back of the body: by name, or else the first and the last part."""

    def best(patterns: tuple[str, ...], among: list[int]) -> int:
        found = (at for own in patterns for at in among if re.search(own, parts[at].lower()))
        return next(found, among[0])

    front = best(FRONT, list(range(len(parts))))
    return front, best(BACK, [at for at in reversed(range(len(parts))) if at != front])


def _steadied(*series: Floats) -> Floats:
    """As columns, without a tracker's jitter and leaps. A median does not blur a real change."""
    from scipy.ndimage import median_filter

    return np.stack([median_filter(own, HEADING_FRAMES, mode="nearest") for own in series], axis=1)


def egocentric(frames: Floats, names: list[str], absent: NDArray[np.bool_]) -> Floats:
    """Each animal's points around its centre, turned so that it faces along x.

    That fixes three of its columns, which hold its forward, sideways and turning speeds instead;
    for further animals, the second is the distance to the first animal. `frames` has no
    gaps, and `absent` marks the columns that had no value at all.
    """
    from scipy.ndimage import uniform_filter1d

    animals = _animals(names)
    if not animals or len(animals[0]) < 2:
        raise UserError("has no two points with an x and a y column; set data.pose=raw")
    features, first = frames.astype(np.float64), None
    for animal in animals:
        xs, ys = ([point[axis] for point in animal.values()] for axis in "xy")
        points = features[:, xs] + 1j * features[:, ys]  # frames × parts
        seen = ~(absent[xs] | absent[ys])
        own_body = len(xs) == len(animals[0]) and seen.any()
        front, back = _ends(list(animal)) if len(xs) > 1 else (0, 0)
        if own_body or first is None:
            centre = points[:, seen].mean(axis=1) if seen.any() else points[:, 0]
            points[:, ~seen] = centre[:, None]
            axis = points[:, front] - points[:, back]
            heading = np.exp(1j * np.angle(uniform_filter1d(axis, HEADING_FRAMES, mode="nearest")))
        else:  # a tracked object, as the first animal sees it
            centre, heading = first
        aligned = np.where(seen, (points - centre[:, None]) / heading[:, None], 0)
        features[:, xs], features[:, ys] = aligned.real, aligned.imag
        if own_body:
            speed = np.diff(centre, prepend=centre[:1]) / heading
            turn = np.angle(heading / np.concatenate([heading[:1], heading[:-1]]))
            sideways = speed.imag if first is None else np.abs(centre - first[0])
            features[:, [xs[back], ys[back], ys[front]]] = _steadied(speed.real, sideways, turn)
        first = first or (centre, heading)
    return features
