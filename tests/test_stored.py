"""Models and runs that earlier versions wrote go on opening. Never write these files again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, clear_recordings

from pipeline import Segmenter, UserError
from pipeline.classify import demo as classify_demo
from pipeline.config import METHODS
from pipeline.localization import demo as localize_demo
from pipeline.states.synthetic import clip_files, planted_clips
from pipeline.support.files import write_files

STORED = ROOT / "tests" / "stored"


@pytest.mark.parametrize("method", METHODS)
def test_a_stored_model_of_each_method_still_predicts(method):
    features, _ = clear_recordings(count=1)
    expected = json.loads((STORED / "stops.json").read_text())[method]
    np.testing.assert_allclose(
        Segmenter.load(STORED / method).segment(features[0]).steps.stops, expected, atol=1
    )


def test_a_stored_default_model_of_format_2_still_predicts(hvq):
    """It was trained on synthetic steps that recur, and differ in their level and their noise."""
    np.save("new.npy", clear_recordings(count=1)[0][0])
    np.save("noise.npy", 8 * np.random.default_rng(1).normal(size=(300, 8)))
    hvq("predict", STORED / "hvq-format-2", "new.npy", "noise.npy", "--out", "found")
    expected = pd.read_csv(STORED / "hvq-format-2.csv")
    pd.testing.assert_frame_equal(pd.read_csv("found/new.csv"), expected, atol=1e-3)
    # Only the stored summary of the training set can tell this.
    assert pd.read_csv("found/recordings.csv", index_col="recording").other_procedure["noise"]


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("model.safetensors", lambda content: content[:-9], "damaged"),
        ("model.json", lambda content: content[:-9], "cannot be read"),
        ("model.json", lambda content: content.replace(b'"format": 1', b'"format": 99'), "upgrade"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(tmp_path, name, change, message):
    path = shutil.copytree(STORED / "kmeans", tmp_path / "model") / name
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(UserError, match=message):
        Segmenter.load(tmp_path / "model")


def test_a_stored_run_is_named_exported_and_plotted(hvq):
    shutil.unpack_archive(STORED / "run.zip")
    Path("names.txt").write_text("1 pour\n")
    hvq("name", "run", "names.txt")
    hvq("export", "run")
    hvq("plot", "run", "--out", "bars.svg")
    table = pd.read_csv("run/export/csv/segments.csv").query("recording == 'r0'")
    assert table.stop.tolist() == [36, 89, 147] and table.name.tolist() == ["s0", "pour", "s2"]
    assert "pour" in Path("run/report.html").read_text() and Path("bars.svg").exists()


def test_a_stored_localiser_still_detects(hvq):
    localize_demo.write_demo(Path())
    hvq("localize", "predict", STORED / "localize", "test", "--out", "found", "--no-tracking")
    found = pd.read_csv("found/detections.csv")
    assert len(found) == 24 and found.label[:3].tolist() == ["jump", "jump", "throw"]
    expected = [[0, 16.4375, 0.831546], [41.5, 49, 0.909609], [16.4375, 30.875, 1.065276]]
    np.testing.assert_allclose(found[["start", "end", "confidence"]][:3], expected, atol=1e-4)


def test_a_stored_model_of_states_still_labels(hvq):
    write_files(Path("clips"), clip_files(*planted_clips(12)))
    hvq("states", "predict", STORED / "states", "clips", "--out", "found", "--no-tracking")
    assert pd.read_csv("found/actions.csv").time[:4].tolist() == [4.6, 10.2, 5.0, 10.2]


def test_a_stored_classifier_still_classifies(hvq):
    classify_demo.write_demo(Path("clips"))
    clips = sorted(Path("clips").glob("*/test_0.mp4"))
    done = hvq("classify", "predict", STORED / "classify", *clips, "-Stest.positions=3")
    _, classes, scores = zip(
        *(line.split(",")[:3] for line in done.stdout.split()[1:]), strict=True
    )
    assert list(classes) == [clip.parent.name for clip in clips]
    np.testing.assert_allclose(np.array(scores, float), [0.80, 0.73, 0.71, 0.78], atol=0.1)
