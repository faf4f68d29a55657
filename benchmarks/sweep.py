"""Run methods × data sets × seeds as `hvq run` does, and print the table of `hvq compare`."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from pipeline.commands.finished_run import private_workspace
from pipeline.commands.run import STAGES
from pipeline.comparison.formats import render
from pipeline.comparison.runs import ScoredRun
from pipeline.comparison.table import compare_runs
from pipeline.config import Config
from pipeline.support.files import read_json


def sweep(folders, variants, scratch, shared=None):
    """One Run for each data folder and each variant, a map from a row's title to its parameters.

    `shared` has parameters for all, such as run.seeds. Models are cached in `scratch`.
    """
    runs = []
    for folder in map(Path, folders):
        workspace = private_workspace(Path(scratch, folder.name))
        for title, params in variants.items():
            config = Config().updated({**(shared or {}), **params, "data.root": str(folder)})
            for stage in STAGES[:-1]:  # all but the report
                stage.run(config, workspace, None)
            evaluation = read_json(workspace / "evaluation.json")
            evaluation["measures"] = read_json(workspace / "measures.json")
            runs.append(ScoredRun(f"{title} on {folder.name}", evaluation, config.flat(), title))
    return runs


def print_comparison(runs, scores=("mof", "f1@50")):
    print(render(compare_runs(runs, scores), "markdown"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", help="labelled data folders")
    parser.add_argument("--methods", nargs="+", default=["hvq", "kmeans", "equal"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--matching", default="activity")
    arguments = parser.parse_args()
    variants = {method: {"train.method": method} for method in arguments.methods}
    shared = {"run.seeds": arguments.seeds, "evaluate.matching": arguments.matching}
    with TemporaryDirectory() as scratch:
        print_comparison(sweep(arguments.folders, variants, scratch, shared))


if __name__ == "__main__":
    main()
