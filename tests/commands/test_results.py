"""Naming, exports and the report."""

import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pympi
import pytest
import webvtt
from helpers import write_data
from PIL import Image

from pipeline.data.labels.formats.registry import read_annotations

HOSTILE = ["=1+1", "<img src=x onerror=alert(1)> & -->", "</script>$\\x$ %{x} é"]


@pytest.fixture
def out(hvq, tmp_path):
    """A finished run whose steps have awkward names."""
    write_data(tmp_path / "data")
    pd.DataFrame({"step": range(3), "name": HOSTILE}).to_csv("names.csv", index=False)
    hvq(
        "run",
        "data",
        "--out",
        "out",
        "--no-tracking",
        "-S",
        "data.fps=25",
        "-S",
        "match.names=names.csv",
    )
    return tmp_path / "out"


def spans(out):
    table = pd.read_csv(out / "segments/data/r0.csv")
    return [(row.start / 25, row.stop / 25, HOSTILE[row.step]) for row in table.itertuples()]


def names(out):
    return pd.read_csv(Path(out, "names.csv")).name.tolist()


def test_a_few_labelled_recordings_name_the_steps_and_are_marked(hvq, tmp_path):
    data = write_data(tmp_path / "data")
    for index in range(2, 6):
        (data / f"labels/r{index}.txt").unlink()
    assert (
        "2 were also used for naming"
        in hvq("run", data, "--out", "out", "--no-tracking", "-S", "data.steps=3").stdout
    )
    assert names("out") == ["s0", "s1", "s2"]
    assert json.loads(Path("out/scores.json").read_text())["used_for_naming"] == 2


def test_editing_the_names_needs_neither_training_nor_the_data(hvq, tmp_path):
    data = write_data(tmp_path / "data", labels=False)
    hvq("run", data, "--out", "out", "--no-tracking", "-S", "data.steps=3")
    model = Path("out/models/data/model.safetensors").read_bytes()
    data.rename("elsewhere")
    edited = "Activity;Step;Name\r\ndata;0;fetch\r\ndata;2;tidy\r\n"
    Path("out/names.csv").write_text(edited, "utf-8-sig", newline="")
    hvq("name", "out")
    hvq("export", "out")
    assert set(pd.read_csv("out/export/csv/segments.csv").name) == {"fetch", "step 1", "tidy"}
    assert '"fetch"' in Path("out/report.html").read_text()
    assert Path("out/models/data/model.safetensors").read_bytes() == model
    Path("out/names.csv").write_text(edited)
    assert "hvq name" in hvq("run", "elsewhere", "--out", "out", "--no-tracking", status=1).stderr


@pytest.mark.parametrize(
    ("name", "content"),
    [("n.yaml", "1: no\n"), ("n.json", '{"data": {"1": "no"}}'), ("n.txt", "1 no\n")],
)
def test_other_forms_of_names(hvq, out, name, content):
    Path(name).write_text(content)
    hvq("name", out, name)
    assert names(out) == ["s0", "no", "s2"]
    Path(name).write_text(content.replace("1", "7"))
    assert "no step 7" in hvq("name", out, name, status=1).stderr


def test_every_export_reads_back(hvq, out):
    for form in ("csv", "mstcn", "elan", "webvtt", "audacity", "activitynet"):
        hvq("export", out, "--format", form)
    expected, folder = spans(out), out / "export"

    table = pd.read_csv(folder / "csv/segments.csv").query("recording == 'r0'")
    assert list(zip(table.start_seconds, table.stop_seconds, strict=True)) == [
        span[:2] for span in expected
    ]
    assert "'=1+1" in set(table.name)
    assert not any(
        cell.startswith("=")
        for row in csv.reader((out / "names.csv").read_text().splitlines())
        for cell in row
    )

    _, line = (folder / "mstcn/data/r0.txt").read_text().splitlines()
    assert len(line.split()) == len(np.load("data/r0.npy"))

    document = pympi.Elan.Eaf(folder / "elan/data/r0.eaf")
    assert list(document.get_tier_names()) == ["steps", "level_1"]
    assert (
        sorted(
            (a / 1000, b / 1000, x) for a, b, x in document.get_annotation_data_for_tier("steps")
        )
        == expected
    )

    cues = webvtt.read(folder / "webvtt/data/r0.vtt").captions
    assert [cue.end for cue in cues] == [f"00:00:{stop:06.3f}" for _, stop, _ in expected]
    assert not any("<" in cue.raw_text or "-->" in cue.raw_text for cue in cues)

    detections = json.loads((folder / "activitynet/segments.json").read_text())["results"]["r0"]
    assert [(*d["segment"], d["label"]) for d in detections] == expected
    for name in (
        "elan/data/r0.eaf",
        "webvtt/data/r0.vtt",
        "audacity/data/r0.txt",
        "activitynet/segments.json",
    ):
        assert read_annotations(folder / name)[0].spans == expected


def test_predictions_export_with_the_runs_names(hvq, out):
    hvq("predict", out / "models/data", "data/r0.npy", "--out", "new")
    for number, options in enumerate([[], ["--fps", 25, "--names", out / "names.csv"]]):
        hvq("export", "new", "--format", "audacity", "--out", number, *options)
        assert read_annotations(next(Path(str(number)).rglob("r0.txt")))[0].spans == spans(out)
    in_seconds = next(Path("0").rglob("r0.txt"))  # which only the prediction's rate can place
    assert json.loads(hvq("evaluate", in_seconds, "new", "--json").stdout)["mof"] == 100


def test_the_figure_for_a_paper(hvq, out):
    hvq("plot", out, "--out", "bars.svg", "--recording", "r3")
    hvq("plot", out, "--out", "bars.png")
    assert all(
        text in Path("bars.svg").read_text() for text in (">r3<", ">truth<", "&lt;/script&gt;$\\x$")
    )
    assert Image.open("bars.png").width == 2400
    assert "r0" in hvq("plot", out, "--out", "bars.png", "--recording", "r9", status=1).stderr
