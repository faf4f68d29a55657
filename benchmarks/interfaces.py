"""Time and peak memory of every interface, on synthetic inputs that nothing was tuned on."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.corpus import invented_segments, write_corpus
from benchmarks.timing import HVQ, ROOT, header, row, seconds_of, timed_command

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


def copy_of_project(folder):
    shutil.rmtree(folder, ignore_errors=True)
    subprocess.run(["git", "clone", "--quiet", ROOT, folder], check=True)
    return folder


def opening(report):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = browser.new_page()
        return f"{seconds_of(lambda: page.goto(report.as_uri())):.1f}"


def measure(work, data, steps):
    def cell(*command, cwd=work):
        return "{:.1f} / {:.1f}".format(*timed_command(*command, cwd=cwd))

    for folder in ("out", "auto", "new"):
        shutil.rmtree(work / folder, ignore_errors=True)
    project = copy_of_project(work / "project")
    params = project / "params.yaml"

    def repro(old="", new=""):
        params.write_text(params.read_text().replace(old, new, 1))
        return cell("dvc", "repro", cwd=project)

    (work / "names.txt").write_text("0 first\n")
    return {
        "`hvq check`": cell(*HVQ, "check", data),
        "`hvq run`": cell(*HVQ, "run", data, "--out", "out"),
        "`hvq run`, `data.steps=auto`": cell(
            *HVQ, "run", data, "--out", "auto", "-S", "data.steps=auto"
        ),
        "`hvq predict`, one recording": cell(
            *HVQ, "predict", "out/models/a0", min(data.glob("features/*/*")), "--out", "new"
        ),
        "`hvq evaluate`": cell(*HVQ, "evaluate", data, "out"),
        "`hvq name`": cell(*HVQ, "name", "out", "names.txt"),
        "`hvq export`": cell(*HVQ, "export", "out"),
        "`hvq export --format elan`": cell(*HVQ, "export", "out", "--format", "elan", "--fps", 15),
        "`hvq plot`": cell(*HVQ, "plot", "out", "--out", "bars.png"),
        "`Segmenter.fit`": cell(sys.executable, "-c", API, data, steps),
        "Opening the report": opening(work / "out" / "report.html"),
        "`dvc repro`": repro("root: .none", f"root: {data}"),
        "`dvc repro`, nothing to do": repro(),
        "`dvc repro`, another decoder": repro("method: fifa", "method: viterbi"),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, help="keep the generated data here (about 3 GB)")
    parser.add_argument("--only", type=int, nargs="*", help="the columns to measure, from 0")
    arguments = parser.parse_args()
    columns = {}
    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.work or Path(scratch)).resolve()
        for number, (title, (count, frames, steps, width)) in enumerate(SHAPES.items()):
            if not arguments.only or number in arguments.only:
                segments = invented_segments(1, count, frames, steps, seed=1)
                columns[title] = measure(
                    work, write_corpus(work / f"shape{number}", segments, width), steps
                )
    header("Seconds / peak GB", *columns)
    for interface in next(iter(columns.values())):
        row(interface, *(column[interface] for column in columns.values()))


if __name__ == "__main__":
    main()
