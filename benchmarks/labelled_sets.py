"""Real data sets as arrays, for the benchmarks of the report's analysis."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from pipeline.config import Config
from pipeline.data.dataset import read_dataset
from pipeline.data.layout import find_layout

FOLDS = 3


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
