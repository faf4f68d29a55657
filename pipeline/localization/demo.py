"""Synthetic recordings with the two troubles that CMCS is for: an action whose second part is
faint, and a motionless context that gives its class away."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pipeline.localization.intervals import Interval
from pipeline.report.data_title import SYNTHETIC
from pipeline.segments import Floats, Ints
from pipeline.support.files import csv_text, write_text

SEED = 20190616
WIDTH = 32
LABELS = ("jump", "throw")
PARTS = OTHER, CONTEXT, CLEAR, FAINT = range(4)
ORDER = np.array([OTHER, CONTEXT, CLEAR, FAINT, OTHER])
USUAL_FRAMES = np.array([5, 12, 12, 12])  # of each part
STRENGTHS = np.array([0, 0.3, 1, 0.6])  # of the pattern that shows the class
NOISE = np.array([0.3, 0.06, 0.3, 0.3])
TRAIN, TEST = 24, 16


@dataclass(frozen=True)
class Synthetic:
    name: str
    features: Floats
    parts: Ints  # of each frame
    truth: Interval

    @property
    def label(self) -> str:
        return self.truth.label


def synthetic_recordings(count: int, seed: int = SEED) -> list[Synthetic]:
    rng = np.random.default_rng(seed)
    patterns = rng.normal(size=(len(LABELS), len(PARTS), WIDTH)) * STRENGTHS[:, None]
    patterns[:, [CLEAR, FAINT]] += rng.normal(size=WIDTH)  # what all actions share
    patterns[:, OTHER] += rng.normal(size=WIDTH)
    made = []
    for index in range(count):
        number, name = index % len(LABELS), f"recording_{index:02}"
        lengths = USUAL_FRAMES[ORDER] * rng.uniform(0.7, 1.3, len(ORDER))
        parts = np.repeat(ORDER, lengths.astype(int))
        noise = rng.normal(size=(len(parts), WIDTH)) * NOISE[parts, None]
        action = np.flatnonzero((parts == CLEAR) | (parts == FAINT)).tolist()
        truth = Interval(name, action[0], action[-1] + 1, LABELS[number])
        features = (patterns[number, parts] + noise).astype(np.float32)
        made.append(Synthetic(name, features, parts, truth))
    return made


def write_demo(root: Path) -> None:
    """train/ with tags.csv, and test/ with annotations.csv, which counts in frames."""
    made = synthetic_recordings(TRAIN + TEST)
    train, test = made[:TRAIN], made[TRAIN:]
    for part, items in (("train", train), ("test", test)):
        (root / part).mkdir(parents=True)
        for item in items:
            np.save(root / part / f"{item.name}.npy", item.features)
    (root / SYNTHETIC).touch()
    tags = [(item.name, item.label) for item in train]
    write_text(root / "tags.csv", csv_text(["recording", "label"], tags))
    truth = [item.truth[:-1] for item in test]
    write_text(root / "annotations.csv", csv_text(Interval._fields[:-1], truth))
