"""`Segmenter.fit` beside `hmmlearn` on the real sets, and with many steps on synthetic features."""

import argparse
import logging
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from benchmarks.corpus import generate, invented_segments
from benchmarks.labelled_sets import SETS, label_count, read_labelled
from benchmarks.timing import header, row, seconds_of
from pipeline import Segmenter

COMPONENTS, ROUNDS = 20, 20


def by_hmmlearn(features, steps):
    """Diagonal Gaussians on principal components. Like `fit`, it ends with each frame's step."""
    from hmmlearn.hmm import GaussianHMM

    frames, lengths = scale(np.concatenate(features, dtype=float)), list(map(len, features))
    frames = PCA(min(COMPONENTS, frames.shape[1]), random_state=0).fit_transform(frames)
    model = GaussianHMM(steps, "diag", n_iter=ROUNDS, random_state=0)
    return model.fit(frames, lengths).predict(frames, lengths)


def by_segmenter(features, steps):
    return Segmenter(steps, device="cpu").fit(features).labels_


def synthetic(recordings, frames, steps):
    segments = invented_segments(1, recordings, frames, steps, seed=1)
    return [features for _, _, features, _ in generate(segments)]


def hmmlearn_rows(data, names):
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    by_hmmlearn(synthetic(4, 300, 3), 3)
    header("Seconds", "`hmmlearn`", "`Segmenter.fit`", "Ratio")
    totals = np.zeros(2)
    for name in names:
        features, truths = read_labelled(data / name)
        steps = label_count(truths)
        times = [seconds_of(partial(fit, features, steps)) for fit in (by_hmmlearn, by_segmenter)]
        row(name, *(f"{time:.2f}" for time in times), f"{times[0] / times[1]:.1f}×")
        totals += times
    row("All", *(f"{time:.2f}" for time in totals), f"{totals[0] / totals[1]:.1f}×")


def step_rows(recordings, counts):
    header(f"{recordings} recordings, 100 frames a step", "Seconds", "Against the first")
    times = []
    for steps in counts:
        features = synthetic(recordings, 100 * steps, steps)
        times.append(seconds_of(partial(by_segmenter, features, steps)))
        row(f"{steps} steps", times[-1], f"{times[-1] / times[0]:.1f}×")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(dest="part", required=True)
    real = parts.add_parser("hmmlearn")
    real.add_argument("data", type=Path, help="the folder that holds the real sets")
    real.add_argument("--sets", nargs="+", default=SETS)
    many = parts.add_parser("steps")
    many.add_argument("counts", type=int, nargs="*", default=(50, 200))
    many.add_argument("--recordings", type=int, default=40)
    arguments = parser.parse_args()

    by_segmenter(synthetic(4, 300, 3), 3)  # loads the libraries and kernels
    if arguments.part == "hmmlearn":
        hmmlearn_rows(arguments.data, arguments.sets)
    else:
        step_rows(arguments.recordings, arguments.counts)


if __name__ == "__main__":
    main()
