"""Accuracy on the real sets: every method, the hints, and what each part of the default adds."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.stats import spearmanr

from benchmarks.labelled_sets import DEVELOPMENT, HELD_OUT, SETS, read_labelled
from benchmarks.sweep import sweep
from benchmarks.timing import header, row
from pipeline.support.parameters import parse_settings

ONE_PASS = ("mad", "cnc", "chest", "breakfast-coffee")
METHODS = {
    "Default": {},
    "`asot`": {"train.method": "asot"},
    "`kmeans`": {"train.method": "kmeans"},
    "`equal`": {"train.method": "equal"},
}
PUBLISHED = {"`cte`": {"train.method": "cte"}, "`hvq-paper`": {"train.method": "hvq-paper"}}
ABLATIONS = [
    "vq.codebooks=[K]",
    "vq.codebooks=[3K,K]",
    "vq.codebooks=[5K,K]",
    "hvq.encoder=false",
    "hvq.movement=0",
    "hvq.context=0",
    "decode.method=viterbi",
    "decode.order=free",
]


class Bench:
    def __init__(self, data, scratch, seeds, jobs):
        self.data, self._scratch = data, scratch
        self._shared = {"run.seeds": seeds, "run.jobs": jobs}

    def evaluations(self, params, sets=SETS):
        runs = sweep([self.data / name for name in sets], {"": params}, self._scratch, self._shared)
        return {name: run.evaluation for name, run in zip(sets, runs, strict=True)}


def cell(evaluations, sets):
    mof, f1 = np.mean([[evaluations[s]["summary"][k] for k in ("mof", "f1@50")] for s in sets], 0)
    return f"{mof:.1f} / {f1:.1f}"


def by_set(columns):
    header("MoF / F1@50", *columns)
    groups = {"**The nine**": DEVELOPMENT, "**The four held out**": HELD_OUT, "**All**": SETS}
    for title, sets in ({f"`{name}`": [name] for name in SETS} | groups).items():
        row(title, *(cell(evaluations, sets) for evaluations in columns.values()))
    spreads = (
        np.mean([each["summary"].get("spread", {"mof": np.nan})["mof"] for each in column.values()])
        for column in columns.values()
    )
    row("Spread of MoF over seeds", *spreads)


def methods(bench):
    columns = {title: bench.evaluations(params) for title, params in METHODS.items()}
    by_set(columns)
    header("Rank correlation with MoF over the methods", "Mean", "Lowest")
    for key in ("sequence_gain", "neighbour_agreement"):
        pairs = (
            [
                (each[name]["summary"]["mof"], each[name]["measures"][key])
                for each in columns.values()
            ]
            for name in SETS
        )
        correlations = [spearmanr(table).statistic for table in pairs]
        row(f"`{key}`", f"{np.mean(correlations):.2f}", f"{min(correlations):.2f}")


def published(bench):
    by_set({title: bench.evaluations(params) for title, params in PUBLISHED.items()})


def hints(bench):
    def median_segment(name):
        truths = read_labelled(bench.data / name)[1]
        return int(np.median(np.concatenate([t.lengths[t.values >= 0] for t in truths])))

    timed = {}
    for name in SETS:
        timed |= bench.evaluations({"data.step_duration": median_segment(name)}, [name])
    counted = bench.evaluations({})
    by_set(
        {
            "None": bench.evaluations({"data.steps": "auto"}),
            "Steps": counted,
            "Steps and duration": timed,
        }
    )
    header("MoF / F1@50", "`auto`", "`fixed`")
    fixed = bench.evaluations({"decode.order": "fixed"}, ONE_PASS)
    for title, sets in ({f"`{name}`": [name] for name in ONE_PASS} | {"All": ONE_PASS}).items():
        row(title, cell(counted, sets), cell(fixed, sets))


def ablations(bench):
    header(
        "MoF / F1@50", "The nine", "The four held out", "`mad`", "`hapt`", "`finch`", "`suturing`"
    )
    for settings in ([], *([setting] for setting in ABLATIONS)):
        evaluations = bench.evaluations(parse_settings(settings))
        groups = DEVELOPMENT, HELD_OUT, ["mad"], ["hapt"], ["finch"], ["suturing"]
        row(f"`{settings[0]}`" if settings else "Default", *(cell(evaluations, g) for g in groups))


def main():
    tables = {table.__name__: table for table in (methods, published, hints, ablations)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"the folder that holds {', '.join(SETS)}")
    parser.add_argument("--only", choices=tables, nargs="*", default=list(tables))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", default="auto")
    parser.add_argument("--work", type=Path, help="keeps the trained models between calls")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        bench = Bench(
            arguments.data.resolve(), arguments.work or scratch, arguments.seeds, arguments.jobs
        )
        for name in arguments.only:
            tables[name](bench)


if __name__ == "__main__":
    main()
