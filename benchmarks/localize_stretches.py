"""Cut labelled recordings into stretches of a few actions, and part them by person.

    python -m benchmarks.localize_stretches DATA/hapt OUT

writes OUT/train/ and OUT/tags.csv for `hvq localize`, and the other people's stretches and whole
recordings to OUT/test/ and OUT/whole/, with their truth in test.csv and whole.csv.
"""

import re
import sys
import tempfile
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from pipeline.config import Config
from pipeline.data.dataset import read_dataset
from pipeline.data.layout import find_layout
from pipeline.data.time_axis import TimeAxis
from pipeline.localization.examples import RecordingFeatures
from pipeline.localization.intervals import Interval
from pipeline.segments import NONE
from pipeline.support.files import csv_text

FEWEST, MOST = 3, 5  # actions in a stretch
# Frames a second, or None where the set does not say.
FPS = {"hapt": 5, "salads-cnn": 3, "salads-accel": 3, "suturing": 10, "gesture-phase": None}
FPS |= {"mad": None, "cnc": 10, "finch": 100, "chest": None, "swim": None, "sleep": None}


@dataclass
class Stretch:
    recording: RecordingFeatures
    person: int
    truth: list[Interval]  # in seconds, or in frames without a rate

    @property
    def tags(self):
        return sorted({interval.label for interval in self.truth})


def _groups(actions, rng):
    """Runs of consecutive actions, none shorter than FEWEST."""
    while len(actions) > MOST:
        count = rng.integers(FEWEST, min(MOST, len(actions) - FEWEST) + 1)
        yield actions[:count]
        actions = actions[count:]
    yield actions


def _person(name, number):
    """Where the names do not tell, each recording stands for a person."""
    if surgeon := re.match(r"Suturing_(\w)", name):
        return ord(surgeon[1]) - ord("A")
    numbered = re.search(r"(?:user|salad_|sb)(\d+)", name)
    return int(numbered[1]) if numbered else number


def _stretch(name, person, features, actions, first, fps):
    rate = fps or 1
    truth = [Interval(name, (a - first) / rate, (b - first) / rate, c) for a, b, c in actions]
    return Stretch(
        RecordingFeatures(name, np.array(features), fps and TimeAxis(fps)), person, truth
    )


def _cut(name, person, features, actions, fps, rng):
    """Each cut lies midway between two actions."""
    groups = list(_groups(actions, rng))
    cuts = [0, *((a[-1][1] + b[0][0]) // 2 for a, b in pairwise(groups)), len(features)]
    for number, (group, (first, last)) in enumerate(zip(groups, pairwise(cuts), strict=True)):
        yield _stretch(f"{name}_{number}", person, features[first:last], group, first, fps)


def read_stretches(root):
    """The stretches, and the whole recordings."""
    rng, stretches, wholes, fps = np.random.default_rng(0), [], [], FPS[root.name]
    with tempfile.TemporaryDirectory() as scratch:
        layout = find_layout(root, "mapping.txt")
        dataset = read_dataset(layout, Config(), Path(scratch, "stores"), Path(scratch, "stamps"))
        (store,), (truth,) = dataset.stores.values(), dataset.truth.values()
        for name, features in zip(store.recordings, store.sequences(), strict=True):
            rows = truth.recordings[name].rows()
            actions = [(a, b, truth.names[value]) for a, b, value in rows if value != NONE]
            person = _person(name, len(wholes) + 1)
            stretches += _cut(name, person, features, actions, fps, rng)
            wholes.append(_stretch(name, person, features, actions, 0, fps))
    return stretches, wholes


def split(stretches, validation=False):
    """Every third person is tested. For validation they are dropped, and others stand in."""
    train = [s for s in stretches if s.person % 3]
    if validation:
        return [s for s in train if s.person % 6 != 1], [s for s in train if s.person % 6 == 1]
    return train, [s for s in stretches if not s.person % 3]


def write_folders(root, out):
    (train, test), (_, wholes) = map(split, read_stretches(root))
    for part, stretches in (("train", train), ("test", test), ("whole", wholes)):
        (out / part).mkdir(parents=True)
        for stretch in stretches:
            np.save(out / part / f"{stretch.recording.name}.npy", stretch.recording.features)
    tags = [(s.recording.name, label) for s in train for label in s.tags]
    (out / "tags.csv").write_text(csv_text(["recording", "label"], tags))
    for part, stretches in (("test", test), ("whole", wholes)):
        truth = [interval[:4] for s in stretches for interval in s.truth]
        (out / f"{part}.csv").write_text(csv_text(Interval._fields[:4], truth))


if __name__ == "__main__":
    write_folders(*map(Path, sys.argv[1:]))
