"""Cut labelled recordings into stretches of a few actions, and part them by person.

    python -m benchmarks.localize_stretches DATA/hapt OUT

writes OUT/train/, OUT/tags.csv, OUT/test/ and OUT/truth.csv for `hvq localize`.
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
from pipeline.localization.intervals import Interval
from pipeline.localization.localizer import Recording
from pipeline.segments import NONE
from pipeline.support.files import csv_text

FEWEST, MOST = 3, 5  # actions in a stretch
FPS = {"hapt": 5, "salads-cnn": 3}


@dataclass
class Stretch:
    recording: Recording
    person: int
    truth: list[Interval]  # in seconds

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


def _cut(name, features, actions, fps, rng):
    """Each cut lies midway between two actions."""
    person = int(re.search(r"(?:user|salad_)(\d+)", name)[1])
    groups = list(_groups(actions, rng))
    cuts = [0, *((a[-1][1] + b[0][0]) // 2 for a, b in pairwise(groups)), len(features)]
    for number, (group, (first, last)) in enumerate(zip(groups, pairwise(cuts), strict=True)):
        part = f"{name}_{number}"
        truth = [Interval(part, (a - first) / fps, (b - first) / fps, c) for a, b, c in group]
        yield Stretch(Recording(part, np.array(features[first:last]), fps), person, truth)


def read_stretches(root):
    rng, stretches = np.random.default_rng(0), []
    with tempfile.TemporaryDirectory() as scratch:
        layout = find_layout(root, "mapping.txt")
        dataset = read_dataset(layout, Config(), Path(scratch, "stores"), Path(scratch, "stamps"))
        (store,), (truth,) = dataset.stores.values(), dataset.truth.values()
        for name, features in zip(store.recordings, store.sequences(), strict=True):
            rows = truth.recordings[name].rows()
            actions = [(a, b, truth.names[value]) for a, b, value in rows if value != NONE]
            stretches += _cut(name, features, actions, FPS[root.name], rng)
    return stretches


def split(stretches, validation=False):
    """Every third person is tested. For validation they are dropped, and others stand in."""
    train = [s for s in stretches if s.person % 3]
    if validation:
        return [s for s in train if s.person % 6 != 1], [s for s in train if s.person % 6 == 1]
    return train, [s for s in stretches if not s.person % 3]


def write_folders(root, out):
    train, test = split(read_stretches(root))
    for part, stretches in (("train", train), ("test", test)):
        (out / part).mkdir(parents=True)
        for stretch in stretches:
            np.save(out / part / f"{stretch.recording.name}.npy", stretch.recording.features)
    tags = [(s.recording.name, label) for s in train for label in s.tags]
    (out / "tags.csv").write_text(csv_text(["recording", "label"], tags))
    truth = [interval[:4] for s in test for interval in s.truth]
    header = ["recording", "start_seconds", "end_seconds", "label"]
    (out / "truth.csv").write_text(csv_text(header, truth))


if __name__ == "__main__":
    write_folders(*map(Path, sys.argv[1:]))
