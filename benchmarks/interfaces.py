"""Time and peak memory of every interface on features, with synthetic inputs of five shapes."""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.corpus import invented_segments, write_corpus
from benchmarks.timing import HVQ, ROOT, cell, opening, print_columns
from stages.common import borrow_compiled_kernels

SHAPES = {  # recordings, frames, steps, width
    "5 short recordings": (5, 200, 4, 16),
    "2,048 features": (40, 1500, 8, 2048),
    "1,000,000 frames": (1, 1_000_000, 9, 64),
    "10,000 recordings": (10_000, 200, 6, 16),
    "50 steps": (40, 5000, 50, 64),
}
API = """
import sys, numpy, pathlib, pipeline
recordings = [numpy.load(path) for path in sorted(pathlib.Path(sys.argv[1]).glob("features/*/*"))]
pipeline.Segmenter(int(sys.argv[2])).fit(recordings).predict(recordings[0])
"""


def repro(project, *changes):
    """`dvc repro` after pairs of old and new text were exchanged in its parameters."""
    params = project / "params.yaml"
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        params.write_text(params.read_text().replace(old, new, 1))
    return cell("dvc", "repro", cwd=project)


def segmentation(work, data, segments):
    hvq, project = partial(cell, *HVQ, cwd=work), work / "project"
    (work / "names.txt").write_text("0 first\n")
    return {
        "`hvq check`": hvq("check", data),
        "`hvq run`": hvq("run", data, "--out", "out"),
        "`hvq run`, `data.steps=auto`": hvq("run", data, "--out", "auto", "-Sdata.steps=auto"),
        "`hvq predict`, one recording": hvq(
            "predict", "out/models/a0", min(data.glob("features/*/*")), "--out", "new"
        ),
        "`hvq predict`, all": hvq("predict", "out/models/a0", data / "features/a0", "--out", "all"),
        "`hvq evaluate`": hvq("evaluate", data, "out"),
        "`hvq name`": hvq("name", "out", "names.txt"),
        "`hvq export`": hvq("export", "out"),
        "`hvq export --format elan`": hvq("export", "out", "--format", "elan", "--fps", 15),
        "`hvq plot`": hvq("plot", "out", "--out", "bars.png"),
        "`Segmenter.fit`": cell(
            sys.executable, "-c", API, data, segments.label.nunique(), cwd=work
        ),
        "Opening the report": opening(work / "out" / "report.html"),
        "`dvc repro`": repro(project, "root: .none", f"root: {data}"),
        "`dvc repro`, nothing to do": repro(project),
        "`dvc repro`, another decoder": repro(project, "method: fifa", "method: viterbi"),
    }


def localisation(work, data, segments):
    hvq, tags = partial(cell, *HVQ, "localize", cwd=work), work / "tags.csv"
    segments[["recording", "label"]].to_csv(tags, index=False)
    paths = "train: .none", f"train: {data}", "tags: .none", f"tags: {tags}"
    rate = "fps: null", "fps: 15"
    return {
        "`hvq localize train`": hvq(
            "train", data, "--tags", tags, "--out", "cmcs", "-Sdata.fps=15"
        ),
        "`hvq localize predict`": hvq("predict", "cmcs", data, "--out", "found"),
        "`hvq localize evaluate`": hvq("evaluate", data, "found", "--fps", 15),
        "Opening its timelines": opening(work / "found" / "timeline.html"),
        "`dvc repro` in `stages/localize`": repro(work / "project/stages/localize", *paths, *rate),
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
    changes = "root: .none", f"root: {clips}", "fps: null", "fps: 15"
    return {
        "`hvq states fit`": hvq(*fit),
        "`hvq states predict`": hvq("predict", "states", clips, "--out", "more"),
        "`hvq states evaluate`": hvq("evaluate", "thirds.csv", "states"),
        "Opening its report": opening(work / "states" / "report.html"),
        "`dvc repro` in `stages/states`": repro(work / "project/stages/states", *changes),
    }


FEATURES = {"segmentation": segmentation, "localize": localisation, "states": object_states}


def measure(data, segments, features):
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        subprocess.run(["git", "clone", "--quiet", ROOT, work / "project"], check=True)
        borrow_compiled_kernels(ROOT, work / "project")
        return {k: v for name in features for k, v in FEATURES[name](work, data, segments).items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, help="keep the generated data here (about 1 GB)")
    parser.add_argument("--only", type=int, nargs="*", help="the columns to measure, from 0")
    parser.add_argument("--features", nargs="*", choices=FEATURES, default=FEATURES)
    arguments = parser.parse_args()
    columns = {}
    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.work or Path(scratch)).resolve()
        for number, (title, (count, frames, steps, width)) in enumerate(SHAPES.items()):
            if not arguments.only or number in arguments.only:
                segments = invented_segments(1, count, frames, steps, seed=1)
                data = write_corpus(work / f"shape{number}", segments, width)
                columns[title] = measure(data, segments, arguments.features)
    print_columns(columns)


if __name__ == "__main__":
    main()
