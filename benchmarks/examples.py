"""Accuracy against the number of labelled examples, beside a random forest given the same ones."""

import argparse
import time
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from scipy.ndimage import uniform_filter1d
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import scale

from benchmarks.labelled_sets import (
    HELD_OUT,
    SETS,
    label_count,
    matched_scores,
    named,
    read_labelled,
)
from benchmarks.timing import header, row
from pipeline import Segmenter
from pipeline.segmentation.evaluation.matching import compare
from pipeline.segmentation.evaluation.metrics import score_activity
from pipeline.segmentation.methods.hvq.scoring import scorer
from pipeline.segmentation.suggestions import label_next
from pipeline.segments import Segments

DRAWS, COUNTS = (0, 1, 2), (1, 3, 10)
ONE_CORE = {"run.jobs": 1}


def scores(truths, predictions, examples):
    """On the other recordings, with no matching."""
    others = [n for n in range(len(truths)) if n not in examples]
    found = named(Segments.from_frames(predictions[n]) for n in others)
    same = {label: label for truth in truths for label in truth.values.tolist() if label >= 0}
    result = score_activity(compare(named(truths[n] for n in others), found), same, 20).scores
    return result["mof"], result["f1@50"]


def timestamps(truth, rng):
    """One frame of each segment, drawn at random."""
    marks = np.full(truth.frames, np.nan)
    marks[rng.integers(truth.starts, truth.stops)] = truth.values
    return marks


def taught(features, labels, seed):
    y = [labels.get(n) for n in range(len(features))]
    segmenter = Segmenter(seed=seed, params=ONE_CORE).fit(features, y)
    return segmenter, segmenter.labels_


def by_forest(features, truths, examples, seed):
    """On standardised frames. Its votes are smoothed over half of the examples' median segment."""
    frames = [scale(x.astype(float)) for x in features]
    x, y = (
        np.concatenate(parts)
        for parts in zip(*((frames[n], truths[n].to_frames()) for n in examples), strict=True)
    )
    forest = RandomForestClassifier(50, min_samples_leaf=3, random_state=seed).fit(x, y)
    window = int(np.median(np.concatenate([truths[n].lengths for n in examples])) / 2) | 1
    votes = (uniform_filter1d(forest.predict_proba(own), window, axis=0) for own in frames)
    return [forest.classes_[each.argmax(axis=1)] for each in votes]


def trial(folder, draw):
    """MoF and F1@50 by column of the table."""
    features, truths = read_labelled(folder)
    rng = np.random.default_rng(draw)
    order = rng.permutation(len(truths)).tolist()

    def full(examples):
        return {n: truths[n].to_frames() for n in examples}

    started = time.process_time()
    steps = Segmenter(label_count(truths), seed=draw, params=ONE_CORE).fit_predict(features)
    seconds = {0: time.process_time() - started}
    matched = matched_scores([truths[n] for n in order[3:]], [steps[n] for n in order[3:]])
    result, models = {"0": (matched["mof"], matched["f1@50"])}, {}
    for count in COUNTS:
        examples = order[: min(count, len(order) - 3)]
        started = time.process_time()
        models[count], found = taught(features, full(examples), draw)
        seconds[count], result[str(count)] = (
            time.process_time() - started,
            scores(truths, found, examples),
        )
    three = order[:3]
    marks = {n: timestamps(truths[n], rng) for n in three}
    result["3, timestamps"] = scores(truths, taught(features, marks, draw)[1], three)
    result["3, random forest"] = scores(truths, by_forest(features, truths, three, draw), three)

    # One random example and two more, suggested or random, scored on the same recordings.
    model = models[1].model_
    ranked = label_next(list(map(scorer(model.weights, "cpu"), features)), model.structure, None)
    suggested = [order[0], *[n for n in ranked if n != order[0]][:2]]
    either = {*suggested, *three}
    result["1 + 2 suggested"] = scores(truths, taught(features, full(suggested), draw)[1], either)
    result["1 + 2 random"] = scores(truths, models[3].labels_, either)
    return result, (seconds[0], seconds[3])


def draw_curve(means, path):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(5.5, 3.2), layout="constrained")
    counts = ["0", *map(str, COUNTS)]
    for column, (name, colour) in enumerate((("MoF", "#0072b2"), ("F1@50", "#d55e00"))):
        axes.plot(counts, [means[n][column] for n in counts], "o-", color=colour, label=name)
        for kind, marker in (("timestamps", "^"), ("random forest", "x")):
            axes.plot(
                ["3"], [means[f"3, {kind}"][column]], marker, color=colour, label=f"{name}, {kind}"
            )
    axes.set(xlabel="Labelled examples", ylabel="Mean of twelve real sets, in percent")
    figure.legend(loc="outside right center", fontsize=8, frameon=False)
    figure.savefig(path, dpi=130)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the real sets")
    parser.add_argument("--picture", type=Path)
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    sets = [name for name in SETS if len(read_labelled(arguments.data / name)[0]) >= 6]
    trials = (delayed(trial)(arguments.data / name, draw) for name in sets for draw in DRAWS)
    results, seconds = zip(*Parallel(arguments.jobs)(trials), strict=True)
    columns = list(results[0])
    table = np.reshape([list(r.values()) for r in results], (len(sets), len(DRAWS), -1, 2)).mean(1)
    header("MoF / F1@50", *columns)
    rows = {f"`{name}`": values for name, values in zip(sets, table, strict=True)}
    held = np.isin(sets, HELD_OUT)
    rows |= {
        "**The eight**": table[~held].mean(0),
        "**The four held out**": table[held].mean(0),
        "**All**": table.mean(0),
    }
    for title, values in rows.items():
        row(title, *(f"{mof:.1f} / {f1:.1f}" for mof, f1 in values))
    without, with_three = np.sum(seconds, axis=0)
    print(f"\nA fit with three examples takes {with_three / without:.2f} times as long as without.")
    if arguments.picture:
        draw_curve(dict(zip(columns, table.mean(0), strict=True)), arguments.picture)


if __name__ == "__main__":
    main()
