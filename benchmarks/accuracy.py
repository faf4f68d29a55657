"""Accuracy of every method on the real sets, and what each ingredient of the default adds."""

import argparse
import tempfile
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from benchmarks.corpus import breakfast_segments, generate
from benchmarks.timing import header, row
from pipeline import Segmenter
from pipeline.config import Config
from pipeline.data.dataset import read_dataset
from pipeline.data.layout import find_layout
from pipeline.segmentation.evaluation.matching import compare, match_steps
from pipeline.segmentation.evaluation.scoring import match_and_score
from pipeline.segmentation.measures import label_free_measures
from pipeline.segmentation.methods.hvq.step_count import choose_steps
from pipeline.segments import NONE, Segments

REAL = ("mad", "hapt", "salads-accel", "salads-cnn")
GENERATED = ("coffee", "friedegg", "juice")  # Breakfast's real segments, synthetic features
SEEDS = (0, 1, 2)
DEFAULT = "`hvq` + `fifa` (default)"


def pair(method, decoder, **others):
    return {"train.method": method, "decode.method": decoder, **others}


METHODS = {
    "`equal`": pair("equal", "argmax"),
    "`kmeans` + `argmax`": pair("kmeans", "argmax"),
    "`kmeans` + `fifa`": pair("kmeans", "fifa"),
    "`cte` + `viterbi`": pair("cte", "viterbi"),
    "`hvq-paper` + `fifa-paper`": pair("hvq-paper", "fifa-paper"),
    "`asot` + `asot`": pair("asot", "asot"),
    "the same, `asot.preset=breakfast`": pair("asot", "asot") | {"asot.preset": "breakfast"},
    DEFAULT: {},
}
ABLATIONS = {
    DEFAULT: {},
    "One level, `[K]`": {"vq.codebooks": ["K"]},
    "Three levels, `[4K,2K,K]`": {"vq.codebooks": ["4K", "2K", "K"]},
    "No transcript: `argmax`": {"decode.method": "argmax"},
    "`decode.order=free`": {"decode.order": "free"},
    "`decode.order=fixed`": {"decode.order": "fixed"},
}


@cache
def load(data, name):
    """The recordings and their true segments."""
    if name in GENERATED:
        made = list(generate(breakfast_segments(data).query("activity == @name")))
        return [m[2] for m in made], [Segments.from_frames(m[3]) for m in made]
    with tempfile.TemporaryDirectory() as scratch:
        folders = Path(scratch, "stores"), Path(scratch, "stamps")
        dataset = read_dataset(find_layout(data / name, "mapping.txt"), Config(), *folders)
        (store,), (truth,) = dataset.stores.values(), dataset.truth.values()
        return list(map(np.array, store.sequences())), [
            truth.recordings[n] for n in store.recordings
        ]


def label_count(truths):
    return len({label for truth in truths for label in truth.values.tolist()} - {NONE})


def named(items):
    return {f"{index:05}": item for index, item in enumerate(items)}


def confidence_auroc(truths, decoded):
    """How well confidence ranks the segments that are mostly right above the others."""
    matching = match_steps(compare(named(truths), named(d.steps for d in decoded)).overlap())
    right, confidence = [], []
    for truth, result in zip(truths, decoded, strict=True):
        frames = truth.to_frames()
        for (start, stop, step), sure in zip(result.steps.rows(), result.confidence, strict=True):
            if len(labels := frames[start:stop][frames[start:stop] != NONE]):
                right.append((labels == matching.get(step)).mean() > 0.5)
                confidence.append(sure)
    return roc_auc_score(right, confidence) if 0 < sum(right) < len(right) else np.nan


def trial(data, name, settings, seed, count=None):
    """The scores of one fit, on all recordings or on a draw of `count`."""
    recordings, truths = load(data, name)
    if count:
        drawn = np.sort(np.random.default_rng(seed).permutation(len(truths))[:count])
        recordings, truths = [recordings[i] for i in drawn], [truths[i] for i in drawn]
    segmenter = Segmenter(label_count(truths), seed=seed, params=settings).fit(recordings)
    decoded = list(map(segmenter.segment, recordings))
    steps = [d.steps for d in decoded]
    unassigned, background = (
        np.concatenate([s.to_frames() == NONE for s in side]) for side in (steps, truths)
    )
    return (
        match_and_score(named(truths), named(steps)).scores
        | label_free_measures(recordings, steps)
        | {
            "auroc": confidence_auroc(truths, decoded),
            "precision": 100 * background[unassigned].mean() if unassigned.any() else np.nan,
            "recall": 100 * unassigned[background].mean() if background.any() else np.nan,
        }
    )


class Bench:
    def __init__(self, data, jobs):
        self.data, self._parallel, self._done = data, Parallel(jobs), {}

    def values(self, settings, key, sets=REAL, count=None):
        """(sets, seeds)"""
        cases = {
            (name, repr(settings), seed, count): (name, settings, seed, count)
            for name in sets
            for seed in SEEDS
        }
        new = [case for case in cases if case not in self._done]
        self._done |= zip(
            new,
            self._parallel(delayed(trial)(self.data, *cases[case]) for case in new),
            strict=True,
        )
        return np.reshape([self._done[case][key] for case in cases], (len(sets), len(SEEDS)))

    def means(self, *arguments, **options):
        return self.values(*arguments, **options).mean(axis=1)

    def cells(self, settings, **options):
        """MoF / F1@50 for each real set, and their mean."""
        mof, f1 = (self.means(settings, key, **options) for key in ("mof", "f1@50"))
        return [
            f"{a:.1f} / {b:.1f}" for a, b in zip([*mof, mof.mean()], [*f1, f1.mean()], strict=True)
        ]


def methods(bench):
    header("MoF / F1@50", *REAL, "Mean", "JSD", "± MoF")
    for title, settings in METHODS.items():
        spread = bench.values(settings, "mof").std(axis=1, ddof=1).mean()
        row(title, *bench.cells(settings), bench.means(settings, "jsd").mean(), spread)
    for title in (DEFAULT, "`asot` + `asot`", "`equal`"):
        row(f"{title}, 8 recordings", *bench.cells(METHODS[title], count=8), "", "")

    header("Rank correlation with MoF over the methods", *REAL)
    mof = np.stack([bench.means(settings, "mof") for settings in METHODS.values()], axis=1)
    for key in ("sequence_gain", "neighbour_agreement"):
        measure = np.stack([bench.means(settings, key) for settings in METHODS.values()], axis=1)
        row(
            f"`{key}`",
            *(f"{spearmanr(a, b).statistic:.2f}" for a, b in zip(mof, measure, strict=True)),
        )

    header("MoF, synthetic features", *GENERATED, "Mean")
    for title in ("`equal`", DEFAULT):
        mof = bench.means(METHODS[title], "mof", GENERATED)
        row(title, *mof, mof.mean())


def ablations(bench):
    sets = (*REAL, "coffee")
    header("MoF / F1@50", *REAL, "Mean", "coffee (synthetic), MoF")
    for title, settings in ABLATIONS.items():
        row(title, *bench.cells(settings), *bench.means(settings, "mof", ["coffee"]))

    mof = np.array([bench.means(settings, "mof", sets) for settings in ABLATIONS.values()])
    header("Left out", "Best row on the other four", "Its MoF", "The default's")
    for index, name in enumerate(sets):
        best = np.delete(mof, index, axis=1).mean(axis=1).argmax()
        row(name, list(ABLATIONS)[best], mof[best, index], mof[0, index])


def extras(bench):
    sets = (*REAL, *GENERATED)
    header("", *sets)
    row("True number of steps", *(label_count(load(bench.data, name)[1]) for name in sets))
    row("`data.steps=auto`", *(choose_steps(load(bench.data, name)[0], None)[0] for name in sets))
    row(
        "Confidence, area under the ROC curve",
        *(f"{value:.2f}" for value in bench.means({}, "auroc", sets)),
    )

    keys = ("mof", "f1@50", "precision", "recall")
    header("`hapt`, 27% background", "MoF", "F1@50", "Precision", "Recall")
    for share in (0.1, 0.27):
        row(
            f"`decode.background={share}`",
            *(bench.means({"decode.background": share}, key, ["hapt"])[0] for key in keys),
        )

    recordings, truths = load(bench.data, "hapt")
    segmenter = Segmenter(label_count(truths)).fit(recordings[:45])
    header("`hapt`, trained on the first 45", "MoF")
    for title, part in (("Those 45", slice(45)), ("The other 16", slice(45, None))):
        steps = [segmenter.segment(x).steps for x in recordings[part]]
        row(title, match_and_score(named(truths[part]), named(steps)).scores["mof"])


def main():
    tables = {table.__name__: table for table in (methods, ablations, extras)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"the folder that holds {', '.join(REAL)}")
    parser.add_argument("--only", choices=tables, nargs="*", default=list(tables))
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    bench = Bench(arguments.data.resolve(), arguments.jobs)
    for name in arguments.only:
        tables[name](bench)


if __name__ == "__main__":
    # Workers find the cached loader only under the module's real name.
    import_module("benchmarks.accuracy").main()
