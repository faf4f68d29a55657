"""`hvq extract`, with the real pretrained weights."""

import json
import shutil
import tracemalloc

import numpy as np
import pytest
from helpers import contents
from huggingface_hub import hf_hub_download
from video_samples import encode, sliding, texture

from pipeline.data.layout import find_layout
from pipeline.video.backbones import load_backbone
from pipeline.video.config import IMAGE_WEIGHTS, Extract
from pipeline.video.features import Extractor

QUICK = "-S", "extract.backbone=resnet18", "-S", "extract.size=64", "-S", "run.jobs=1"
MOTION = "-S", "extract.backbone=none", "-S", "run.jobs=1"


def index(folder):
    return json.loads((folder / "extraction.json").read_text())


def test_the_default_gives_a_row_per_frame_in_a_folder_that_can_be_read(hvq, tmp_path):
    videos, data = tmp_path / "videos", tmp_path / "data"
    encode(videos / "tea" / "a.MP4", sliding(10, dx=0) + sliding(10))
    encode(videos / "tea" / "single.avi", sliding(1))
    for name in ("labels/a.txt", "mapping.txt", "tea/groundTruth/single", "tea/._a.mp4"):
        (videos / name).parent.mkdir(exist_ok=True)
        (videos / name).write_text("text")
    hvq("extract", videos, "--out", data, "-S", "run.jobs=1")

    features, motion = (np.load(data / kind / "tea/a.npy") for kind in ("features", "motion"))
    assert features.shape == (20, 96 + 116) and np.isfinite(features).all()
    assert motion[:7].max() < 0.01 and motion[14:] == pytest.approx(2 * 25 / 96, rel=0.15)
    assert np.load(data / "features/tea/single.npy").shape == (1, 212)
    assert index(data)["settings"] == Extract().flat()
    assert index(data)["recordings"]["tea/a"]["fps"] == 25
    layout = find_layout(data, "mapping.txt")
    assert layout.recordings["tea"].keys() == {"a", "single"}
    assert len(layout.label_files) == 2 and layout.mapping


def test_it_goes_past_a_corrupt_video_and_resumes(hvq, tmp_path):
    videos, data = tmp_path / "videos", tmp_path / "data"
    for name in "ac":
        encode(videos / f"{name}.mp4", sliding(6))
    (videos / "b.mp4").write_bytes(b"no video")
    assert "b.mp4" in hvq("extract", videos, "--out", data, *QUICK, status=1).stderr
    assert index(data)["recordings"].keys() == {"a", "c"}

    written = (data / "features/a.npy").stat().st_mtime_ns
    encode(videos / "b.mp4", sliding(6))
    encode(videos / "c.mp4", sliding(9))
    assert "1 of 3" in hvq("extract", videos, "--out", data, *QUICK).stderr
    assert (data / "features/a.npy").stat().st_mtime_ns == written
    assert len(np.load(data / "features/c.npy")) == 9

    (videos / "b.mp4").unlink()
    hvq(
        "extract",
        videos,
        "--out",
        data,
        *QUICK,
        "-S",
        "extract.stride=2",
        "-S",
        "extract.flow=none",
    )
    assert [np.load(p).shape for p in sorted(data.rglob("*.npy"))] == [(3, 96), (5, 96)]
    assert index(data)["recordings"]["c"]["fps"] == 12.5


def test_workers_give_the_same_files(hvq, tmp_path):
    for seed in range(2):
        encode(tmp_path / "videos" / f"{seed}.mp4", sliding(30, seed=seed))
    every_frame = "-S", "extract.rate=25"
    hvq("extract", "videos", "--out", "one", *QUICK, *every_frame)
    hvq("extract", "videos", "--out", "two", *QUICK, *every_frame, "-S", "run.jobs=4")
    assert contents(tmp_path / "one/features") == contents(tmp_path / "two/features")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["missing"], "does not exist"),
        (["data"], "holds no videos"),
        (["other"], "would be lost"),
        (["videos", *MOTION, "-S", "extract.flow=none"], "no features"),
        (["videos", "-S", "extract.weights=./nowhere"], "is not a folder"),
        (["videos", "-S", "extract.weights=other"], "model.safetensors"),
        (["videos", "-S", "extract.weights=other", "-S", "extract.backbone=i3d"], "not a model"),
        (["videos", "-S", "extract.weights=timm/resnet18.a1_in1k"], "as resnet50"),
    ],
)
def test_a_wrong_command_loses_nothing(hvq, tmp_path, arguments, words):
    encode(tmp_path / "videos/a.mp4", sliding(3))
    encode(tmp_path / "other/b.mp4", sliding(3))
    hvq("extract", "videos", "--out", "data", *MOTION)
    before = contents(tmp_path / "data")
    error = hvq("extract", *arguments, "--out", "data", status=1).stderr
    assert words in error and len(error.splitlines()) == 1
    assert contents(tmp_path / "data") == before


def test_a_variable_rate_keeps_its_frames_and_their_times_or_is_evened_out(hvq, tmp_path):
    times = [*range(0, 1000, 20), *range(1000, 3001, 100)]
    image = texture()
    encode(tmp_path / "v/a.mp4", [np.roll(image, t // 20, 1) for t in times], times=times)
    hvq("extract", "v", "--out", "all", *MOTION)
    (tmp_path / "all/labels.csv").write_text("recording,start_s,stop_s,label\na,0,1,fast\n")
    (read,) = json.loads(hvq("check", "all", "--json", "-Sdata.steps=2").stdout)["recordings"]
    assert read["labels"] == [[0, 50, "fast"]]  # at the mean rate, a second has 23 frames
    motion = np.load(tmp_path / "all/motion/a.npy")
    assert motion == pytest.approx(np.full(len(times), 50 / 96), rel=0.15)  # the speed is constant

    hvq("extract", "v", "--out", "even", *MOTION, "-S", "extract.fps=10")
    assert len(np.load(tmp_path / "even/features/a.npy")) == 30


def test_memory_does_not_grow_with_the_frames(tmp_path):
    extractor, peaks = Extractor(Extract(backbone="resnet18", size=32), "cpu"), []
    for count in (50, 250):
        video = encode(tmp_path / f"{count}/a.mp4", sliding(count), preset="ultrafast")
        tracemalloc.start()
        extractor.write(video, video.parent)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 20 * 160 * 213 * 3  # a tenth of the added frames


@pytest.mark.parametrize("family", ["two-stream", "i3d"])
def test_video_networks_without_weights_say_what_stands_in(hvq, tmp_path, family):
    encode(tmp_path / "short.mp4", sliding(3))
    done = hvq("extract", "short.mp4", "--out", "data", *QUICK, "-S", f"extract.backbone={family}")
    assert "ImageNet" in done.stderr
    assert np.load(tmp_path / "data/features/short.npy").shape == (3, 1024)


@pytest.mark.parametrize(("name", "columns"), [("resnet18", 512), ("dinov2", 384)])
def test_a_local_folder_gives_the_hubs_network(tmp_path, name, columns):
    for file in ("config.json", "model.safetensors"):
        shutil.copy(hf_hub_download(IMAGE_WEIGHTS[name], file), tmp_path)
    images = [texture(), np.roll(texture(), 2, 1), np.zeros((9, 5, 3), np.uint8)]
    local = load_backbone(Extract(backbone=name, size=70, weights=str(tmp_path))).embed(images)
    assert local.shape == (3, columns)
    assert np.array_equal(local, load_backbone(Extract(backbone=name, size=70)).embed(images))
    assert np.linalg.norm(local[0] - local[1]) < np.linalg.norm(local[0] - local[2])


def test_real_clips(hvq, shared, tmp_path):
    for video, rows in (("kth_running.avi", 345), ("weizmann-rgb/bend/bend_3.mp4", 63)):
        hvq("extract", shared / "video" / video, "--out", f"data{rows}", *QUICK)
        (file,) = (tmp_path / f"data{rows}/features").iterdir()
        assert len(np.load(file)) == rows and np.load(file).std(axis=0).mean() > 0


def test_features_that_were_cut_short_do_not_pass_for_extracted(hvq, tmp_path):
    encode(tmp_path / "videos/a.mp4", sliding(6))
    command = "extract", "videos", "--out", "data", "-Sextract.backbone=none"
    hvq(*command)
    file = tmp_path / "data/features/a.npy"
    whole = file.read_bytes()
    file.write_bytes(whole[:-9])
    assert "a.npy is not as hvq wrote it" in hvq(*command, status=1).stderr
    file.unlink()
    hvq(*command)
    assert file.read_bytes() == whole
