"""Time and peak memory of every interface on video, with synthetic clips of four shapes."""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.timing import HVQ, cell, opening, print_columns
from pipeline.video.writing import write_video

SHAPES = {  # classes, clips of each, frames at 25 a second, width, height
    "6 short clips": (2, 3, 50, 320, 240),
    "2 of 4K, 10 s": (2, 1, 250, 3840, 2160),
    "2 of 5 minutes": (2, 1, 7500, 320, 240),
    "1,000 in 50 classes": (50, 20, 15, 320, 240),
}
STEPS = 10  # of training, whose time does not depend on the clips


def images(frames, width, height, rng):
    """A disc that circles over a texture which drifts."""
    texture = cv2.resize(rng.integers(0, 256, (24, 32, 3), np.uint8), (width, height))
    speed = rng.uniform(0.05, 0.2)
    for index in range(frames):
        image = np.roll(texture, index * width // 320, axis=1)
        turn = np.exp(1j * speed * index) * height / 4 + complex(width, height) / 2
        yield cv2.circle(image, (int(turn.real), int(turn.imag)), height // 8, (250, 40, 40), -1)


def write_clips(root, classes, clips, *shape):
    """A subfolder for each class. Reused if whole."""
    if not (root / "README").exists():
        rng = np.random.default_rng(0)
        for label, number in np.ndindex(classes, clips):
            write_video(root / f"class{label}" / f"c{label}_{number}.mp4", images(*shape, rng))
        (root / "README").write_text("Synthetic clips.\n")
    return root


def measure(clips):
    with tempfile.TemporaryDirectory() as work:
        hvq, first = partial(cell, *HVQ, cwd=work), min(clips.glob("*/*.mp4"))
        return {
            "`hvq check`": hvq("check", clips),
            "`hvq extract`": hvq("extract", clips, "--out", "data"),
            "`hvq extract`, nothing to do": hvq("extract", clips, "--out", "data"),
            "`hvq run` on the features": hvq("run", "data", "--out", "out", "-Sdata.steps=3"),
            "Opening the report": opening(Path(work, "out", "report.html")),
            "`hvq predict`, one video": hvq("predict", "out/models/class0", first, "--out", "new"),
            f"`hvq classify train`, {STEPS} steps": hvq(
                "classify", "train", clips, "--out", "model", f"-Strain.steps={STEPS}"
            ),
            "`hvq classify predict`, one video": hvq("classify", "predict", "model", first),
            "`hvq classify evaluate`, one of each class": hvq(
                "classify", "evaluate", "model", clips, "--only", "*_0"
            ),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, help="keep the generated clips here")
    parser.add_argument("--only", type=int, nargs="*", help="the columns to measure, from 0")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.work or Path(scratch)).resolve()
        print_columns(
            {
                title: measure(write_clips(work / f"clips{number}", *shape))
                for number, (title, shape) in enumerate(SHAPES.items())
                if not arguments.only or number in arguments.only
            }
        )


if __name__ == "__main__":
    main()
