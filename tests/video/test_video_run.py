"""A folder of videos through `hvq run` and `predict`."""

import json
from pathlib import Path

import numpy as np
import pytest

from pipeline.video.writing import write_video

MOVES = {"right": (0, 1), "down": (1, 0), "left": (0, -1)}
QUICK = ["--no-tracking", "-S", "extract.backbone=none", "-S", "run.jobs=1"]


@pytest.fixture
def videos(tmp_path):
    """Synthetic: a texture slides right, then down, then left."""
    rng = np.random.default_rng(0)
    texture = np.kron(rng.integers(0, 255, (16, 16, 3)), np.ones((4, 4, 1))).astype(np.uint8)
    (tmp_path / "films/labels").mkdir(parents=True)
    for number in range(4):
        labels = np.repeat(list(MOVES), rng.integers(30, 70, 3))
        shifts = np.cumsum([MOVES[label] for label in labels], axis=0)
        write_video(
            tmp_path / f"films/v{number}.mp4", (np.roll(texture, s, (0, 1)) for s in shifts)
        )
        (tmp_path / f"films/labels/v{number}.txt").write_text("\n".join(labels))
    return tmp_path / "films"


@pytest.mark.parametrize("stride", [1, 3])
def test_videos_are_extracted_once_and_labels_line_up(hvq, videos, stride):
    command = "run", videos, "--out", "out", *QUICK, "-S", f"extract.stride={stride}"
    assert "4 videos" in hvq("check", videos).stdout
    hvq(*command)
    assert json.loads(Path("out/scores.json").read_text())["mof"] > 90
    assert "4 of 4 videos are already extracted" in hvq(*command).stderr
    hvq("predict", "out/models/films", videos / "v2.mp4", "--out", "new")
    assert Path("new/v2.csv").read_text() == Path("out/segments/films/v2.csv").read_text()
    hvq("export", "new", "--format", "audacity")  # in seconds, at the video's own rate
    seconds = len((videos / "labels/v2.txt").read_text().split()) / 25
    end = Path("new/export/audacity/v2.txt").read_text().splitlines()[-1].split("\t")[1]
    assert float(end) == pytest.approx(seconds, abs=0.1)
    slid = (np.roll(np.eye(64, dtype=np.uint8)[..., None].repeat(3, 2), n, 0) for n in range(120))
    write_video(Path("fast.mp4"), slid, fps=50)
    assert "frame rate" not in hvq("predict", "out/models/films", "fast.mp4", "--out", "new").stderr
    assert Path("new/fast.csv").read_text().split()[-1].split(",")[1] == str(60 // stride)
    (videos / "v9.mp4").write_bytes(b"junk")
    assert "v9.mp4" in hvq(*command, status=1).stderr
    assert "v9.mp4" in hvq("check", videos, status=1).stdout
