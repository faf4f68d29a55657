"""How often `hvq predict` flags a recording as another procedure, rightly and wrongly.

python -m benchmarks.other_procedures DATA/hapt DATA/mad DATA/suturing …

Each column is the share of held-out recordings that are flagged. Those named "Own" should be near
0, and the others near 1. In `suturing`, swapping the halves of the channels swaps the hands' work.
For "Other steps" the model learns half of the labels, and gets the frames of the other half: the
same people and sensors, doing something else.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.labelled_sets import folds, read_labelled
from benchmarks.timing import header, row
from pipeline import Segmenter
from pipeline.analysis.expectation import Expectation
from pipeline.segments import NONE, Segments


def swapped(x):
    """Each channel moves as one of the other half did, but keeps its own mean and deviation."""
    standard = (x - x.mean(axis=0)) / (x.std(axis=0) + 1e-9)
    return np.roll(standard, x.shape[1] // 2, axis=1) * x.std(axis=0) + x.mean(axis=0)


CHANGES = {
    "Own": lambda x, rng: x,
    "Own, first half only": lambda x, rng: x[: len(x) // 2],
    "Own, middle third only": lambda x, rng: x[len(x) // 3 : 2 * len(x) // 3],
    "Own, twice over": lambda x, rng: np.tile(x, (2, 1)),
    "Backwards": lambda x, rng: x[::-1],
    "Halves of the channels swapped": lambda x, rng: swapped(x),
    "Channels permuted": lambda x, rng: x[:, rng.permutation(x.shape[1])],
    "Frames shuffled": lambda x, rng: rng.permutation(x),
    "Noise": lambda x, rng: rng.normal(x.mean(axis=0), x.std(axis=0), x.shape),
}


def flagger(recordings, steps, method):
    model = Segmenter(steps, method=method, params={"run.jobs": 1}).fit(recordings)
    segments = [Segments.from_frames(labels) for labels in model.labels_]
    expectation, _ = Expectation.fit(recordings, segments, steps)
    return lambda x: bool(expectation.judge(x, model.segment(x).steps).failed_checks)


def measure(folder, method):
    features, truths = read_labelled(folder)
    frames = [truth.to_frames() for truth in truths]
    labels = list(dict.fromkeys(label for t in truths for label in t.values if label != NONE))
    halves = labels[: len(labels) // 2], labels[len(labels) // 2 :]
    rng, flags = np.random.default_rng(0), defaultdict(list)

    def parts(indices, half):
        found = (features[at][np.isin(frames[at], half)] for at in indices)
        return [part for part in found if len(part) > 20]

    for training, held_out in folds(len(features), 0):
        flagged = flagger([features[at] for at in training], len(labels), method)
        for title, change in CHANGES.items():
            flags[title] += [flagged(change(features[at], rng)) for at in held_out]
        flagged = flagger(parts(training, halves[0]), max(2, len(halves[0])), method)
        flags["Own half of the steps"] += map(flagged, parts(held_out, halves[0]))
        flags["Other steps"] += map(flagged, parts(held_out, halves[1]))
    return len(features), *(f"{np.mean(found):.2f}" for found in flags.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--method", default="hvq")
    arguments = parser.parse_args()
    header("Set", "Recordings", *CHANGES, "Own half of the steps", "Other steps")
    for folder in arguments.folders:
        row(f"`{folder.name}`", *measure(folder, arguments.method))


if __name__ == "__main__":
    main()
