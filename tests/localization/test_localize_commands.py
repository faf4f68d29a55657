"""`hvq localize train` and `predict`, with the tags they read and the files they write."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import contents

from benchmarks import localize_accuracy
from pipeline.localization.config import LocalizeConfig, Tags
from pipeline.localization.demo import WIDTH, write_demo
from pipeline.localization.tags import read_tags
from pipeline.support.errors import UserError

TAGS = {"a": {"run", "high jump"}, "b": {"run"}, "c": set()}


@pytest.fixture
def demo(tmp_path):
    write_demo(tmp_path)
    return tmp_path


@pytest.fixture
def localize(hvq):
    def run(*arguments, settings=(), status=0):
        options = [part for setting in settings for part in ("-S", setting)]
        return hvq("localize", *arguments, *options, "--no-tracking", status=status)

    return run


@pytest.fixture
def train(localize, demo):
    def run(*settings, data="train", tags="tags.csv", status=0):
        arguments = "train", data, "--tags", tags, "--out", "model"
        return localize(*arguments, settings=["train.updates=40", *settings], status=status)

    return run


def test_train_predict_and_evaluate(train, localize, demo):
    train("data.fps=2", "train.hard_negatives=true", "model.fusion=late", "model.split=16")
    assert "in seconds" in localize("predict", "model", "test", "--out", "found").stdout
    table = pd.read_csv("found/detections.csv")
    assert list(table) == ["recording", "start", "end", "label", "confidence"]
    outputs = [
        localize("evaluate", "annotations.csv", f"found/{name}", "--fps", 2, "--json").stdout
        for name in ("detections.csv", "detections.json")
    ]
    assert outputs[0] == outputs[1] and json.loads(outputs[0])["map@0.3"] > 90
    assert "mAP" in localize("evaluate", "annotations.csv", "found", "--fps", 2).stdout

    tags, scores = pd.read_csv("found/tag_probabilities.csv"), pd.read_csv("found/frame_scores.csv")
    truth = pd.read_csv("annotations.csv").set_index("recording")
    likeliest = tags.sort_values("probability").groupby("recording").label.last()
    assert likeliest.to_dict() == truth.label.to_dict()
    assert list(scores) == ["recording", "frame", "time", "jump", "throw"]
    assert (scores.time == scores.frame / 2).all()
    peaks = scores.groupby("recording")[["jump", "throw"]].max().stack()
    assert peaks.tolist() == pytest.approx(tags.probability.tolist(), abs=1e-4)

    for path in (demo / "test").iterdir():  # the same recordings, at five times the rate
        np.save(path, np.load(path).repeat(5, axis=0))
    localize("predict", "model", "test", "--out", "fast", settings=["data.fps=10"])
    pd.testing.assert_frame_equal(pd.read_csv("fast/detections.csv"), table)


def test_one_short_file_and_no_detection_at_all(train, localize, demo):
    train()
    np.save("short.npy", np.load("train/recording_00.npy")[20:23].T)
    assert "in frames" in localize("predict", "model", "short.npy", "--out", "found").stdout
    assert pd.read_csv("found/detections.csv")["end"].max() <= 3
    done = localize(
        "predict", "model", "short.npy", "--out", "found", settings=["detect.presence=1"]
    )
    assert "No detection in: short" in done.stderr
    assert pd.read_csv("found/detections.csv").empty
    assert json.loads((demo / "found/detections.json").read_text())["results"] == {"short": []}


def test_labels_and_tags_in_the_data_folder_change_nothing(train, demo):
    train()
    first = contents(demo / "model")["model.safetensors"]
    shutil.copy("tags.csv", "train/my tags.csv")
    (demo / "train/labels.txt").write_text("not, a label; file")
    (demo / "train/mapping.txt").write_text("0 jump\n1 swim\n")
    assert "never detected: swim" in train(tags="train/my tags.csv").stderr
    assert contents(demo / "model")["model.safetensors"] == first


def test_stored_motion_decides_the_hard_negatives(train, demo):
    for folder in ("features", "motion"):
        shutil.copytree("train", f"data/{folder}/sport")
    for index, path in enumerate(sorted((demo / "data/motion/sport").iterdir())):
        frames = len(np.load(path))
        np.save(path, np.arange(frames) * float(index < 5))
    done = train("train.hard_negatives=true", data="data")
    assert "Hard negatives in 5 recording(s), by optical flow" in done.stderr
    np.save(path, np.ones(3))
    assert "has 3 values" in train("train.hard_negatives=true", data="data", status=1).stderr


def test_extracted_features_bring_their_rate_and_settings(train, localize, demo):
    for part, size in (("train", 160), ("test", 224)):
        shutil.copytree(part, f"video/{part}/features")
        entries = {
            path.stem: {"fps": 2, "frames": len(np.load(path)), "video": ""}
            for path in (demo / part).iterdir()
        }
        index = {"settings": {"backbone": "resnet50", "size": size}, "recordings": entries}
        (demo / "video" / part / "extraction.json").write_text(json.dumps(index))
    train(data="video/train")
    done = localize("predict", "model", "video/test", "--out", "found")
    assert "in seconds" in done.stdout and "differ in: extract.size" in done.stderr
    index["settings"]["backbone"] = "dinov2"
    (demo / "video/test/extraction.json").write_text(json.dumps(index))
    done = localize("predict", "model", "video/test", "--out", "found", status=1)
    assert "trained with resnet50" in done.stderr


def test_bad_input_gives_one_line_and_loses_nothing(train, localize, demo):
    train()
    before = contents(demo / "model")
    (demo / "more.csv").write_text((demo / "tags.csv").read_text() + "gone,swim\n")
    np.save("narrow.npy", np.ones((100, WIDTH - 1)))
    (demo / "mine").mkdir()
    (demo / "mine/detections.csv").write_text("mine")

    def predict(data, out="found", *settings):
        return localize("predict", "model", data, "--out", out, settings=settings, status=1)

    for done, message in [
        (train(tags="more.csv", status=1), "gone: no such recording"),
        (train(tags="absent.csv", status=1), "absent.csv does not exist"),
        (train(data="absent", status=1), "absent is not a folder"),
        (train("model.fusion=late", status=1), "set model.split"),
        (predict("narrow.npy"), "31 features a frame where the model takes 32"),
        (predict("test", "found", "model.branches=2"), "model.branches is fixed by training"),
        (predict("test", "test"), "is the input folder itself"),
        (predict("test", "mine"), "would be lost"),
    ]:
        (line,) = done.stderr.splitlines()
        assert message in line
    assert contents(demo / "model") == before
    notes = train("tags.unknown=skip", tags="more.csv").stderr
    assert "1 unknown recording(s): gone" in notes and "never detected: swim" in notes


@pytest.mark.parametrize(
    "text",
    [
        "recording,label\na,run\na,high jump\nb,run\nc,\n",
        "\ufeffTags\r\n\r\nVideo;Tags\r\nA.mp4;run;high jump\r\n;\r\nb; Run\r\nc;background\r\n",
        'tags,recording,note\n"run, high jump",a,"x\ny"\nrun|run,clips/b.npy,y\n,c,z\n',
        "recording\ttag 1\ttag 2\na\trun\thigh jump\nb\t\trun\nc\t\t\n",
        "recording,start,stop,label\na,0,5,run\na,5,9,high jump\nb,0,9,run\nc,0,9,background\n",
    ],
)
def test_tags_as_people_save_them(tmp_path, capsys, text):
    (tmp_path / "tags.csv").write_bytes(text.encode())
    assert read_tags(tmp_path / "tags.csv", Tags(), [*TAGS, "d"]) == TAGS
    assert "not trained on: d" in capsys.readouterr().err


def test_tags_from_activitynet(tmp_path):
    videos = {
        name: {"subset": "training", "annotations": [{"segment": [0, 1], "label": x} for x in tags]}
        for name, tags in TAGS.items()
    }
    videos["e"] = videos["a"] | {"subset": "validation"}
    (tmp_path / "tags.json").write_text(json.dumps({"database": videos}))
    found = read_tags(tmp_path / "tags.json", Tags(), ["v_a", "v_b", "v_c"])
    assert found == {f"v_{name}": tags for name, tags in TAGS.items()}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,run\nb,run\n", "header"),
        ("recording,run,jump\na,1,0\n", "no header"),
        ("recording,label\n,run\n", "line 2 names no recording"),
        ("recording,label,note\na,run,jump,x\n", "line 2 has more cells"),
        ("recording,label\na,\n", "tags no recording"),
        ("recording,label\ntwin,run\n", "twin: no such recording"),
        ("recording,label\nz/twin,run\n", "z/twin: no such recording"),
        ("recording,label\na.cam2,run\n", "a.cam2: no such recording"),
    ],
)
def test_unclear_tags_are_refused(tmp_path, text, message):
    (tmp_path / "tags.csv").write_text(text)
    with pytest.raises(UserError, match=message):
        read_tags(tmp_path / "tags.csv", Tags(), ["a", "b", "x/twin", "y/twin"])


def test_the_page_draws_searches_and_keeps_names_as_text(train, localize, demo, open_page):
    label = "=<img src=x onerror=alert(1)>"
    (demo / "tags.csv").write_text((demo / "tags.csv").read_text().replace("jump", label))
    train()
    localize("predict", "model", "test", "--out", "found")
    table = pd.read_csv("found/detections.csv")
    assert set(table["label"]) == {f"'{label}", "throw"}
    page = open_page("found/timeline.html")
    assert label in page.inner_text("#actions") and not page.locator("img").count()
    assert page.inner_text("h1") == "Detected actions in test (synthetic)"
    assert label in page.locator("#timeline .title").all_text_contents()
    page.fill("#search", "throw")
    throws = table[table.recording.isin(table.query("label == 'throw'").recording)]
    assert page.inner_text("#page").endswith(f"of {throws.recording.nunique()}")
    bars = page.locator("#timeline .lane:not(.thin) .segment")
    assert f"{throws.confidence.iloc[0]:.2f}" in bars.all_text_contents()
    page.fill("#hidden-share", "95")
    kept = table.confidence.nlargest(int(np.ceil(len(table) / 20)))
    assert page.inner_text("#shown") == (
        f"showing {len(kept)} of {len(table)} detections, "
        f"with a confidence of {kept.min():.2f} or more"
    )
    assert bars.count() <= len(kept)


def test_detections_keep_the_times_of_the_file(train, localize, demo):
    train("data.fps=2")
    table = pd.DataFrame(np.load("test/recording_30.npy")).add_prefix("x")
    for start in (0, 100):
        table.set_index(start + table.index / 2).to_csv(f"{start}.csv", index_label="seconds")
        localize("predict", "model", f"{start}.csv", "--out", start)
    early, late = (pd.read_csv(f"{n}/detections.csv")[["start", "end"]] for n in (0, 100))
    assert len(early) and np.allclose(late - early, 100)


@pytest.mark.parametrize("name", ["salads-cnn", "suturing"])
def test_on_people_left_out_it_doubles_the_baseline_on_stretches_and_uncut(shared, name):
    config = LocalizeConfig().updated({"train.updates": 200})
    baseline, _, stretches, _, uncut = localize_accuracy.compare(shared / name, config)
    assert stretches[0] > 2 * baseline[0] and uncut[0] > stretches[0] - 6
    assert stretches[1] < 3


def test_where_the_same_tags_keep_occurring_together_it_still_beats_the_baseline(shared):
    config = LocalizeConfig().updated({"train.updates": 100})
    baseline, _, stretches, _, _ = localize_accuracy.compare(shared / "mad", config)
    assert stretches[0] > 1.4 * baseline[0]
