"""Plant deviations in real recordings that the model has not seen, and count those found.

python -m benchmarks.deviations DATA/hapt DATA/mad

The labels say where to cut; the model never sees them. Each held-out recording is judged once as it
is, and once with each kind of deviation. One label is cut from all recordings, to serve as the
extra step. A report is right if it lies at the planted place. Every other report counts as wrong,
although the recordings have deviations of their own; "Precision, new" leaves out those that the
untouched recording gets too.
"""

import argparse
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.labelled_sets import folds, read_labelled
from benchmarks.timing import header, row
from pipeline import Segmenter
from pipeline.analysis.alignment import Panel
from pipeline.analysis.deviations import KINDS, Deviation, Judge
from pipeline.analysis.expectation import Expectation
from pipeline.analysis.visits import Visits
from pipeline.segments import NONE, Segments

STRETCH = 3  # an overlong step takes this many times as long
# What `hvq predict` reports in place of all deviations. It lies nowhere, and so is never right.
OTHER_PROCEDURE = Deviation("extra", NONE, -(10**9), -(10**9), 0, 0, 0, NONE)


@dataclass
class Planted:
    kind: str | None
    frames: np.ndarray  # of the original recording, in their new order
    places: list[tuple[int, int]]  # a moved step has two: where it is, and where it was


def main_labels(truths):
    """Those of at least half the median length. Shorter ones are transitions between steps."""
    values = np.concatenate([truth.values for truth in truths])
    lengths = np.concatenate([truth.lengths for truth in truths])
    median = np.median(lengths[values != NONE])
    return [
        v for v in np.unique(values) if v != NONE and np.median(lengths[values == v]) > median / 2
    ]


def plant(kind, truth, labels, withheld, rng):
    """None if the recording has no place for it."""
    parts = [(label, np.arange(start, stop)) for start, stop, label in truth.rows()]
    spare = [frames for label, frames in parts if label == withheld]
    parts = [part for part in parts if part[0] != withheld]
    steps = [at for at, (label, _) in enumerate(parts) if label in labels]
    blocks, marked = [frames for _, frames in parts], []
    if kind is None:
        return Planted(None, np.concatenate(blocks), [])

    def labels_beside(gap, without=None):
        before = [parts[at][0] for at in steps if at < gap and at != without]
        return before[-1:] + [parts[at][0] for at in steps if at >= gap and at != without][:1]

    # One of several bouts in a row cannot go missing or move: the step would still be there.
    single = [at for at in steps if parts[at][0] not in labels_beside(at, at)]
    if not single or (kind == "extra" and not spare):
        return None
    chosen = rng.choice(single)
    label, frames = parts[chosen]
    gaps = [gap for gap in steps if kind == "extra" or label not in labels_beside(gap)]
    if not gaps and kind in ("repeated", "misplaced"):
        return None
    if kind == "overlong":  # forwards, backwards and forwards, at its own speed
        blocks[chosen] = np.concatenate([frames[:: (-1) ** turn] for turn in range(STRETCH)])
    elif kind in ("missing", "misplaced"):
        blocks[chosen] = frames[:0]
    if kind in ("overlong", "missing", "misplaced"):
        marked.append(chosen)
    if kind in ("extra", "repeated", "misplaced"):
        gap = rng.choice(gaps)
        blocks.insert(gap, spare[0] if kind == "extra" else frames)
        marked = [at + (at >= gap) for at in marked] + [gap]
    bounds = np.cumsum([0, *map(len, blocks)])
    return Planted(kind, np.concatenate(blocks), [(bounds[at], bounds[at + 1]) for at in marked])


def count(planted, found, untouched, tolerance, tally):
    there = [
        d
        for d in found
        if any(d.start <= b + tolerance and d.stop >= a - tolerance for a, b in planted.places)
    ]
    tally["reported"] += len(found)
    tally["right"] += len(there)
    new = [d for d in found if (d.kind, d.step) not in untouched]
    tally["new"] += len(new)
    tally["new and right"] += sum(d in there for d in new)
    tally[planted.kind] += 1
    if planted.kind is None:
        tally["untouched flagged"] += bool(found)
    else:
        tally[planted.kind, "found"] += bool(there)
        tally["named"] += any(d.kind == planted.kind for d in there)


def judge_of(recordings, segments, steps, with_features):
    """A function from a recording's features and segments to its deviations."""
    usual = {str(at): Visits.of(own) for at, own in enumerate(segments)}
    if not with_features:
        judge = Judge(usual, Panel(usual, steps))
        return lambda _, own: judge.of_new(Visits.of(own))
    expectation, departures = Expectation.fit(recordings, segments, steps)
    by_name = {name: own for name, own in zip(usual, departures, strict=True) if own is not None}
    judge = Judge(usual, Panel(usual, steps), by_name)

    def deviations(features, own):
        failed_checks, found = expectation.judge(features, own)
        return [OTHER_PROCEDURE] if failed_checks else judge.of_new(Visits.of(own), found)

    return deviations


def measure(folder, seed, from_labels=False):
    """With `from_labels`, only the true steps' visits are compared, and no feature is used."""
    features, truths = read_labelled(folder)
    rng, tally = np.random.default_rng(seed), Counter()
    labels = main_labels(truths)
    withheld = rng.choice(labels)
    steps = len({label for truth in truths for label in truth.values} - {NONE, withheld})
    lengths = np.concatenate([truth.lengths[np.isin(truth.values, labels)] for truth in truths])
    for training, held_out in folds(len(features), seed):
        kept = [plant(None, truths[at], labels, withheld, rng).frames for at in training]
        recordings = [features[at][frames] for at, frames in zip(training, kept, strict=True)]
        model = None
        if from_labels:
            steps = max(truth.values.max() for truth in truths) + 1
        else:
            model = Segmenter(steps, seed=seed, params={"run.jobs": 1}).fit(recordings)

        def decode(at, frames, model=model):
            if model is None:
                return Segments.from_frames(truths[at].at(frames))
            return model.segment(features[at][frames]).steps

        judge = judge_of(recordings, list(map(decode, training, kept)), steps, not from_labels)
        for at in held_out:
            for kind in (None, *KINDS):
                if planted := plant(kind, truths[at], labels, withheld, rng):
                    found = judge(features[at][planted.frames], decode(at, planted.frames))
                    if kind is None:
                        untouched = {(d.kind, d.step) for d in found}
                    count(planted, found, untouched, np.median(lengths) / 2, tally)
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--seeds", nargs="+", type=int, default=[8, 9, 10])  # 0 to 7 set the limits
    arguments = parser.parse_args()
    header(
        "Set",
        "Steps from",
        "Planted",
        "Precision",
        "Precision, new",
        "Recall",
        "Kind right",
        *KINDS,
        "Untouched, flagged",
    )
    for folder in arguments.folders:
        for source in ("the model", "the labels"):
            runs = (measure(folder, seed, source == "the labels") for seed in arguments.seeds)
            tally = sum(runs, Counter())
            planted = sum(tally[kind] for kind in KINDS)
            found = sum(tally[kind, "found"] for kind in KINDS)
            shares = [
                (tally["right"], tally["reported"]),
                (tally["new and right"], tally["new"]),
                (found, planted),
                (tally["named"], found),
                *((tally[kind, "found"], tally[kind]) for kind in KINDS),
                (tally["untouched flagged"], tally[None]),
            ]
            row(f"`{folder.name}`", source, planted, *(f"{a / max(b, 1):.2f}" for a, b in shares))


if __name__ == "__main__":
    main()
