"""`hvq classify`, on synthetic clips."""

import json
import shutil
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from video_samples import encode, sliding

from pipeline.classify import testing
from pipeline.classify.config import Classify
from pipeline.classify.demo import write_demo
from pipeline.video.clip_features import Window
from pipeline.video.reading import read_frames
from pipeline.video.streams import moments
from pipeline.video.streams.inputs import stream_input, views
from pipeline.video.streams.model import load_classifier

TINY = "model.size=64 model.width=0.06 model.flow=dis train.steps=2 train.batch=4"
CNN_M = "model.rgb_network=cnn-m model.flow_network=cnn-m"


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shapes")
    write_demo(folder, training=1, testing=1)
    return folder


@pytest.fixture
def train(hvq, clips, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")

    def run(out, settings, *more, status=0):
        options = [part for value in f"{TINY} {settings}".split() for part in ("-S", value)]
        command = "classify", "train", clips, *more, "--out", out, "--no-tracking", *options
        return hvq(*command, status=status)

    return run


def test_i3d_learns_and_predicts_past_a_corrupt_clip(hvq, train, clips, tmp_path):
    train(
        "model",
        "model.family=i3d model.streams=rgb model.frames=9 train.steps=25 train.lr=0.01",
        "--exclude",
        "*-right/*",
    )
    done = hvq(
        "classify", "evaluate", "model", clips, "--only", "*-left/*", "--json", "--no-tracking"
    )
    assert json.loads(done.stdout)["confusion"] == [[2, 0], [0, 2]]
    assert "4 of 4 clips were used in training" in done.stderr
    assert not load_classifier(tmp_path / "model").design.flip  # its classes are named "…-left"
    assert (
        "no such class"
        in hvq("classify", "evaluate", "model", clips, "--no-tracking", status=1).stderr
    )

    (tmp_path / "bad.mp4").write_bytes(b"no video")
    done = hvq(
        "classify", "predict", "model", "bad.mp4", clips / "red-disc-left/test_0.mp4", status=1
    )
    assert done.stdout.splitlines()[1].split(",")[1] == "red-disc-left" and "bad.mp4" in done.stderr


def test_validation_is_reported_as_training_goes_and_a_long_video_gets_a_timeline(hvq):
    write_demo(Path("clips"), training=5, testing=1)
    settings = f"{TINY} {CNN_M} model.streams=rgb model.frames=4 train.steps=40 run.jobs=1".split()
    left_out = "--exclude", "*-right/*", "--exclude", "test_*", "--no-tracking"
    done = hvq("classify", "train", "clips", "--out", "m", *left_out, *(f"-S{s}" for s in settings))
    assert "Training on 8 clips, and validating on 2" in done.stderr
    assert done.stderr.count("validation accuracy") == 5 and "100% of the 2" in done.stderr

    classes = ["red-disc-left", "blue-square-left", "red-disc-left"]
    images = [f.image for name in classes for f in read_frames(Path(f"clips/{name}/test_0.mp4"))]
    video = encode(Path("long.mp4"), images)

    def predicted(*options):
        return pd.read_csv(StringIO(hvq("classify", "predict", "m", video, *options).stdout))

    table = predicted()
    assert table["class"].tolist() == classes and table.class2[0] == classes[1]
    assert table.end.tolist() == pytest.approx([0.48, 0.96, 1.44]) and table.start[1] == 0.48
    (whole,) = predicted("--no-timeline", "--top", 1).to_dict("records")
    assert list(whole) == ["video", "class", "score", "start", "end"] and whole["end"] == 1.44


def test_the_same_seed_gives_the_same_model(train, tmp_path):
    def weights(seed):
        train("model", f"{CNN_M} seed={seed} train.optimiser=sgd model.stacking=trajectory")
        return (tmp_path / "model/model.safetensors").read_bytes()

    assert weights(0) != weights(1) == weights(1)


def test_fine_tuning_the_head_keeps_the_trunk_and_tasks_keep_their_classes(
    hvq, train, clips, tmp_path
):
    for side in ("left", "right"):
        shutil.copytree(clips / f"red-disc-{side}", tmp_path / "sides" / side)
    train("first", f"{CNN_M} model.batch_norm=true")
    train("second", "train.weights=first train.layers=head", "sides")
    first, second = (load_classifier(tmp_path / name) for name in ("first", "second"))
    assert second.design == first.design and second.tasks["sides"] == ["left", "right"]
    trunks = (model.streams["flow"].trunk.state_dict() for model in (first, second))
    torch.testing.assert_close(*trunks, rtol=0, atol=0)
    done = hvq(
        "classify", "predict", "second", "sides/left", "--task", "sides", "-S", "test.positions=1"
    )
    assert done.stdout.splitlines()[1].split(",")[1] in ("left", "right")


@pytest.mark.parametrize(
    "settings", [f"{CNN_M} model.bidirectional=true", "model.family=i3d model.frames=9", ""]
)
def test_extraction_slides_a_trained_model_over_the_video(hvq, train, tmp_path, settings):
    train("model", settings, "--exclude", "test_*")
    video = encode(tmp_path / "a.mp4", sliding(31, height=128, width=160), crf="10")
    hvq("extract", video, "--out", "data", "-S", "extract.weights=model", "-S", "extract.size=64")
    features, model = np.load(tmp_path / "data/features/a.npy"), load_classifier(tmp_path / "model")
    design = model.design
    stored = json.loads((tmp_path / "data/extraction.json").read_text())["settings"]
    assert stored["backbone"] == design.family

    whole, resampler = Window(100), moments.Resampler(design)
    for frame in read_frames(video, 160):
        for moment in resampler.moments(frame):
            whole.add(moment)
    for row in (0, 15, 30):
        inputs = {n: stream_input(whole, n, row, design.frames, design) for n in model.streams}
        with torch.inference_mode():
            expected = [
                stream.features(torch.from_numpy(views(inputs[name], name, design, False)))[0]
                for name, stream in model.streams.items()
            ]
        np.testing.assert_allclose(features[row], np.concatenate(expected), rtol=2e-3, atol=1e-4)


@pytest.mark.parametrize(
    ("settings", "more", "words"),
    [
        ("model.family=i3d model.frames=8", [], "at least 9"),
        ("model.family=i3d model.rgb_network=cnn-m", [], "is not for"),
        ("model.bidirectional=true model.frames=5", [], "even"),
        (f"{CNN_M} train.layers=head", [], "random weights"),
        (f"{CNN_M} train.svm_share=0.2", ["--exclude", "test_*"], "two clips"),
        ("train.weights=nowhere", [], "not a model"),
        ("", ["--exclude", "tset_*"], "matches tset_*"),
    ],
)
def test_wrong_settings_give_one_line_and_no_model(train, tmp_path, settings, more, words):
    error = train("model", settings, *more, status=1).stderr
    assert words in error and len(error.splitlines()) == 1
    assert not (tmp_path / "model/model.json").exists()


@pytest.mark.parametrize("settings", ["", "model.bidirectional=true", "model.frames=3"])
def test_a_long_video_is_scored_from_only_the_frames_that_are_seen(train, settings, monkeypatch):
    train("model", f"{CNN_M} {settings}")
    video = encode(Path("long.mp4"), sliding(120, height=64, width=64))
    classifier, config = load_classifier(Path("model")), Classify.load(None, ["test.positions=2"])
    fields, to_levels = [], moments.to_levels
    monkeypatch.setattr(moments, "to_levels", lambda f: fields.append(1) or to_levels(f))
    sparse = testing.score_video(classifier, video, config, 0)
    assert len(fields) < 50
    monkeypatch.setattr(testing, "rough_seconds", lambda _: 0)
    np.testing.assert_equal(sparse, testing.score_video(classifier, video, config, 0))
