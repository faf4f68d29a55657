"""Time and peak memory of every interface on features, with synthetic inputs of six shapes."""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv

from benchmarks.corpus import invented_segments, write_corpus
from benchmarks.timing import HVQ, ROOT, cell, opening, print_columns
from stages.common import borrow_compiled_kernels

SHAPES = {  # activities, recordings of each, frames, steps, width
    "5 short recordings": (1, 5, 200, 4, 16),
    "2,048 features": (1, 20, 1500, 8, 2048),
    "1,000,000 frames": (1, 1, 1_000_000, 9, 64),
    "3,000 recordings": (1, 3000, 200, 6, 16),
    "50 steps": (1, 20, 5000, 50, 64),
    "20 activities": (20, 8, 200, 4, 64),
}
API = """
import sys, numpy, pathlib, pipeline
recordings = [numpy.load(path) for path in sorted(pathlib.Path(sys.argv[1]).iterdir())]
pipeline.Segmenter(int(sys.argv[2])).fit(recordings).predict(recordings[0])
"""


def as_csv(data):
    """The same features in tables with a header, and without labels. Reused if whole."""
    root = data.with_name(f"{data.name}-csv")
    if not (root / "README").exists():
        for path in data.glob("features/*/*.npy"):
            table = pyarrow.table({f"x{n}": own for n, own in enumerate(np.load(path).T.round(3))})
            (root / path.parent.name).mkdir(parents=True, exist_ok=True)
            pyarrow.csv.write_csv(table, root / path.parent.name / f"{path.stem}.csv")
        (root / "README").write_text("Synthetic features.\n")
    return root


def several_recordings(work, run, segments):
    """The parameters that mean nothing for a single one."""
    groups = segments[["activity", "recording"]].drop_duplicates()
    if len(groups) == 1:
        return {}
    groups.assign(group=np.resize(["a", "b"], len(groups))).to_csv(work / "groups.csv", index=False)
    return {
        "again, with `data.groups`": run("-Sdata.groups=groups.csv"),
        "again, with `train.examples=2`": run("-Strain.examples=2"),
    }


def segmentation(work, data, segments):
    hvq, first = partial(cell, *HVQ, cwd=work), data / "features/a0"
    run, predict = (
        partial(hvq, "run", data, "--out", "out"),
        partial(hvq, "predict", "out/models/a0"),
    )
    (work / "names.csv").write_text("activity,step,name\na0,0,first\n")
    return {
        "`hvq check`": hvq("check", data),
        "`hvq check`, CSV files": hvq("check", as_csv(data)),
        "`hvq run`": run(),
        "Opening the report": opening(work / "out" / "report.html"),
        "`hvq predict`, an activity": predict(first, "--out", "new"),
        "`hvq evaluate`": hvq("evaluate", data, "out"),
        "`hvq compare`": hvq("compare", "out"),
        "`hvq name`": hvq("name", "out", "names.csv"),
        "`hvq export --format elan`": hvq("export", "out", "--format", "elan", "--fps", 15),
        "`hvq plot`": hvq("plot", "out", "--out", "bars.png"),
        "`hvq run` again, with `data.steps=auto`": run("-Sdata.steps=auto"),
        **several_recordings(work, run, segments),
        "`Segmenter.fit`, an activity": cell(
            sys.executable, "-c", API, first, segments.label.nunique(), cwd=work
        ),
    }


def pipeline(work, data, segments):
    """The side pipelines are left out: they add to their commands what this one does."""
    project = work / "project"
    subprocess.run(["git", "clone", "--quiet", ROOT, project], check=True)
    borrow_compiled_kernels(ROOT, project)
    params = project / "params.yaml"
    params.write_text(params.read_text().replace("root: .none", f"root: {data}"))
    titles = "`dvc repro`", "`dvc repro`, nothing to do"
    return {title: cell("dvc", "repro", cwd=project) for title in titles}


def localisation(work, data, segments):
    hvq, tags = partial(cell, *HVQ, "localize", cwd=work), work / "tags.csv"
    segments[["recording", "label"]].to_csv(tags, index=False)
    return {
        "`hvq localize train`": hvq(
            "train", data, "--tags", tags, "--out", "cmcs", "-Sdata.fps=15"
        ),
        "`hvq localize predict`": hvq("predict", "cmcs", data, "--out", "found"),
        "`hvq localize evaluate`": hvq("evaluate", data, "found", "--fps", 15),
        "Opening its timelines": opening(work / "found" / "timeline.html"),
    }


def object_states(work, data, segments):
    hvq, clips = partial(cell, *HVQ, "states", cwd=work), data / "features/a0"
    fit = "fit", clips, "--out", "states", "-Sdata.fps=15"
    if segments.stop.max() >= 1_000_000:
        return {"`hvq states fit`": f"refused in {hvq(*fit, status=1)}"}
    last = segments.groupby("recording").stop.max() / 15
    thirds = (
        pd.DataFrame({"start": last * n / 3, "stop": last * (n + 1) / 3, "label": label})
        for n, label in enumerate(("before", "action", "after"))
    )
    pd.concat(thirds).to_csv(work / "thirds.csv")
    return {
        "`hvq states fit`": hvq(*fit),
        "`hvq states predict`": hvq("predict", "states", clips, "--out", "more"),
        "`hvq states evaluate`": hvq("evaluate", "thirds.csv", "states"),
        "Opening its report": opening(work / "states" / "report.html"),
    }


FEATURES = {
    "segmentation": segmentation,
    "dvc": pipeline,
    "localize": localisation,
    "states": object_states,
}


def measure(data, segments, features):
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        if segments.activity.nunique() > 1:  # the other features know of no activities
            features = [name for name in features if name == "segmentation"]
        return {k: v for name in features for k, v in FEATURES[name](work, data, segments).items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, help="keep the generated data here (about 2 GB)")
    parser.add_argument("--only", type=int, nargs="*", help="the columns to measure, from 0")
    parser.add_argument("--features", nargs="*", choices=FEATURES, default=FEATURES)
    arguments = parser.parse_args()
    columns = {}
    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.work or Path(scratch)).resolve()
        for number, (title, (*shape, width)) in enumerate(SHAPES.items()):
            if not arguments.only or number in arguments.only:
                segments = invented_segments(*shape, seed=1)
                data = write_corpus(work / f"shape{number}", segments, width)
                columns[title] = measure(data, segments, arguments.features)
    print_columns(columns)


if __name__ == "__main__":
    main()
