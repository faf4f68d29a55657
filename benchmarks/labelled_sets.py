"""Real data sets as arrays, and scores of arrays against their labels."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from pipeline.config import Config
from pipeline.data.dataset import read_dataset
from pipeline.data.layout import find_layout
from pipeline.segmentation.evaluation.scoring import match_and_score
from pipeline.segments import NONE, Segments

FOLDS = 3
# The default's settings were chosen on the first nine. The other four only confirm them.
DEVELOPMENT = (
    *("mad", "hapt", "salads-cnn", "breakfast-coffee", "cnc", "gait", "sleep", "finch"),
    "suturing",
)
HELD_OUT = ("salads-accel", "chest", "gesture-phase", "swim")
SETS = (*DEVELOPMENT, *HELD_OUT)


@cache
def read_named(folder):
    """The features and the true segments of the folder's one activity, by recording."""
    config = Config()
    with tempfile.TemporaryDirectory() as scratch:
        layout = find_layout(Path(folder), config.data.mapping)
        dataset = read_dataset(layout, config, Path(scratch, "stores"), Path(scratch, "stamps"))
        ((activity, store),) = dataset.stores.items()
        features = dict(
            zip(store.recordings, (np.array(x, np.float32) for x in store.sequences()), strict=True)
        )
    return features, dataset.truth[activity].recordings


def read_labelled(folder):
    features, truths = read_named(folder)
    return list(features.values()), [truths[name] for name in features]


def folds(count, seed):
    """Indices to train on and to hold out. Neighbours, often one person's, mostly stay together."""
    order = np.roll(np.arange(count), seed * count // (3 * FOLDS))
    return [(np.setdiff1d(order, held), held) for held in np.array_split(order, FOLDS)]


def label_count(truths):
    return len({label for truth in truths for label in truth.values.tolist()} - {NONE})


def named(segments):
    return {f"{index:05}": each for index, each in enumerate(segments)}


def matched_scores(truths, steps):
    """Of each frame's step, against true segments."""
    return match_and_score(named(truths), named(map(Segments.from_frames, steps))).scores
