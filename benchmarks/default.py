"""The default: its hierarchy and confidence, and how it does on parts, logs and synthetic data."""

import argparse
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.corpus import breakfast_segments, generate
from benchmarks.labelled_sets import (
    DEVELOPMENT,
    HELD_OUT,
    label_count,
    matched_scores,
    named,
    read_labelled,
)
from benchmarks.timing import header, row
from pipeline import Segmenter
from pipeline.segmentation.evaluation.matching import compare, match_steps
from pipeline.segments import NONE, Segments

SEEDS = (0, 1, 2)
CONFIDENCE_EDGES = (0.5, 0.7, 0.85)


def mof(truths, steps):
    return matched_scores(truths, steps)["mof"]


def fine_codes(folder, sizes, seed):
    """The MoF of the finest codes, and of a fit with as many steps."""
    features, truths = read_labelled(folder)
    nested = Segmenter(codebooks=sizes, seed=seed).fit(features)
    codes = [nested.segment(x).codes.to_frames() for x in features]
    return mof(truths, codes), mof(truths, Segmenter(sizes[0], seed=seed).fit_predict(features))


def joined(folder, seed):
    """The MoF of twelve recordings in one file, and in twelve."""
    features, truths = (items[12 * seed :][:12] for items in read_labelled(folder))
    log = Segmenter(label_count(truths), seed=seed).fit_predict(np.concatenate(features))
    pieces = np.split(log, np.cumsum(list(map(len, features)))[:-1])
    separate = Segmenter(label_count(truths), seed=seed).fit_predict(features)
    return mof(truths, pieces), mof(truths, separate)


def in_eighths(segmenter, features):
    return [np.concatenate(segmenter.predict(np.array_split(x, 8))) for x in features]


def predicted_eighths(folder, seed):
    """The MoF of new recordings in eighths, and whole."""
    features, truths = read_labelled(folder)
    known = len(features) * 3 // 4
    segmenter = Segmenter(label_count(truths), seed=seed).fit(features[:known])
    new, truths = features[known:], truths[known:]
    return mof(truths, in_eighths(segmenter, new)), mof(truths, segmenter.predict(new))


def trained_eighths(folder, seed, every, shuffled=False):
    """The MoF when one in `every` training recordings comes in eighths, and when none does."""
    features, truths = read_labelled(folder)
    parts = [np.array_split(x, 1 if n % every else 8) for n, x in enumerate(features)]
    files = [part for own in parts for part in own]
    order = np.random.default_rng(seed).permutation(len(files)) if shuffled else range(len(files))
    segmenter = Segmenter(label_count(truths), seed=seed)
    found = segmenter.fit_predict([files[n] for n in order])
    steps = (found[place] for place in np.argsort(order))
    whole = [np.concatenate([next(steps) for _ in own]) for own in parts]
    return mof(truths, whole), mof(truths, segmenter.fit_predict(features))


def cases(data):
    header("MoF", "Set", "So", "Usual")
    trials = {
        "Fine codes as steps": lambda f, s: fine_codes(
            f, [12, 4] if f.name == "hapt" else [17, 6], s
        ),
        "Twelve recordings joined": joined,
        "New recordings in eighths": predicted_eighths,
        "A quarter of the training set in eighths": lambda f, s: trained_eighths(f, s, 4),
        "All of it in eighths": lambda f, s: trained_eighths(f, s, 1),
        "All of it in eighths, shuffled": lambda f, s: trained_eighths(f, s, 1, shuffled=True),
    }
    for title, trial in trials.items():
        for name in ("hapt", "salads-cnn"):
            row(title, f"`{name}`", *np.mean([trial(data / name, seed) for seed in SEEDS], axis=0))


def boundaries_found(folder, decoder, seed):
    """The percentage of true boundaries that have a found one within a frame."""
    features, truths = read_labelled(folder)
    found = Segmenter(label_count(truths), decoder=decoder, seed=seed).fit_predict(features)
    gaps = [
        np.abs(truth.stops[:-1, None] - Segments.from_frames(steps).stops).min(axis=1)
        for truth, steps in zip(truths, found, strict=True)
    ]
    return 100 * np.mean(np.concatenate(gaps) <= 1)


def boundaries(data):
    names = ("finch", "hapt", "salads-cnn", "suturing")
    header("Boundaries found within a frame, %", *(f"`{name}`" for name in names))
    for decoder in ("fifa", "viterbi"):
        shares = [[boundaries_found(data / n, decoder, seed) for n in names] for seed in SEEDS]
        row(f"`{decoder}`", *np.mean(shares, axis=0))


def synthetic_mof(data, activity, seed):
    made = list(generate(breakfast_segments(data).query("activity == @activity")))
    truths = [Segments.from_frames(labels) for *_, labels in made]
    return mof(truths, Segmenter(label_count(truths), seed=seed).fit_predict([m[2] for m in made]))


def synthetic(data):
    activities = ("coffee", "friedegg", "juice")
    header("MoF, synthetic features", *activities, "Mean")
    scores = [np.mean([synthetic_mof(data, name, seed) for seed in SEEDS]) for name in activities]
    row("Default", *scores, np.mean(scores))


def judged_frames(folder):
    """Each labelled frame's confidence, and whether its step is right."""
    features, truths = read_labelled(folder)
    decoded = list(Segmenter(label_count(truths)).fit(features).segment_each(features))
    matching = match_steps(compare(named(truths), named(d.steps for d in decoded)).overlap())
    labels = np.concatenate([truth.to_frames() for truth in truths])
    found = [[matching.get(step, NONE) for step in d.steps.values] for d in decoded]
    lengths = np.concatenate([d.steps.lengths for d in decoded])
    confidence = np.concatenate([d.confidence for d in decoded]).repeat(lengths)
    return confidence[labels != NONE], (np.concatenate(found).repeat(lengths) == labels)[
        labels != NONE
    ]


def calibration(data):
    """Every set weighs the same."""
    bounds = zip((0, *CONFIDENCE_EDGES), (*CONFIDENCE_EDGES, 1), strict=True)
    header(
        "Frames right, at a confidence of",
        *(f"{a}–{b}" for a, b in bounds),
        "Calibration error",
        "AUROC",
    )
    for title, sets in (("The nine", DEVELOPMENT), ("The four held out", HELD_OUT)):
        judged = [judged_frames(data / name) for name in sets]
        confidence, right = map(np.concatenate, zip(*judged, strict=True))
        weights = np.concatenate([np.full(len(own), 1 / len(own) / len(sets)) for own, _ in judged])
        bins = np.digitize(confidence, CONFIDENCE_EDGES)
        share, sure, hits = (np.bincount(bins, weights * v, 4) for v in (1, confidence, right))
        cells = [
            f"{hit / part:.0%}" if part else "none" for hit, part in zip(hits, share, strict=True)
        ]
        area = roc_auc_score(right, confidence, sample_weight=weights)
        row(title, *cells, f"{np.abs(sure - hits).sum():.2f}", f"{area:.2f}")


def main():
    tables = {table.__name__: table for table in (cases, boundaries, synthetic, calibration)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the real sets")
    parser.add_argument("--only", choices=tables, nargs="*", default=list(tables))
    arguments = parser.parse_args()
    for name in arguments.only:
        tables[name](arguments.data.resolve())


if __name__ == "__main__":
    main()
