"""Render synthetic videos of a glass being filled, with a detector's boxes and the truth.

    python -m benchmarks.states_scene OUT [--clips 20]
    hvq states fit OUT --out RESULTS
    python -m benchmarks.states_scene OUT --score RESULTS

Three boxes a frame are given: on the glass, on a toy, and on nothing. Some on the glass are
missing. A ball crosses the scene at a random time, as a decoy action. `--score` labels each
tracklet by whether its box lies on the glass, and by its time.
"""

import argparse
import csv
from pathlib import Path

import av
import cv2
import numpy as np

from pipeline.states.linking import overlaps
from pipeline.states.results import BOX, score_folder
from pipeline.support.files import csv_text, write_text

FPS, WIDTH, HEIGHT = 10, 192, 128
POURING = 10  # frames
LIQUID = (235, 140, 30)


def render(rng, seconds):
    """The frames, the boxes as (frame, x1, y1, x2, y2), the glass, and the start of pouring."""
    count = int(rng.integers(seconds * FPS * 0.8, seconds * FPS * 1.2))
    start, rolling = rng.integers(FPS, count - POURING - FPS), rng.integers(count - POURING)
    wall = cv2.resize(rng.integers(70, 130, (6, 9, 3), np.uint8), (WIDTH, HEIGHT))
    x, y, toy_x = int(rng.integers(75, 110)), int(rng.integers(55, 70)), int(rng.integers(20, 40))
    glass, toy = np.array([x - 4, y - 4, x + 36, y + 48]), np.array([-16, 80, 16, 112])
    toy[[0, 2]] += toy_x
    colour = rng.integers(0, 256, 3).tolist()
    frames, boxes = [], []
    for index in range(count):
        image = wall.copy()
        cv2.circle(image, (toy_x, 96), 13, colour, -1)
        progress = np.clip((index - start + 1) / POURING, 0, 1)
        if progress:
            cv2.rectangle(image, (x, int(y + 44 - 38 * progress)), (x + 32, y + 44), LIQUID, -1)
        if start <= index < start + POURING:
            lip = int(8 + 22 * np.sin(np.pi * progress))
            cv2.rectangle(image, (x + 14, lip), (x + 18, y + 40), LIQUID, -1)
            cv2.rectangle(image, (x + 12, lip - 30), (x + 60, lip), (30, 40, 150), -1)
        outline = np.array([[x, y], [x, y + 44], [x + 32, y + 44], [x + 32, y]])
        cv2.polylines(image, [outline], False, (240, 240, 240), 2)
        if 0 <= index - rolling < POURING:
            cv2.circle(image, (int(index - rolling) * WIDTH // POURING, 122), 6, (20, 20, 20), -1)
        frames.append((image + rng.normal(0, 3, image.shape)).clip(0, 255).astype(np.uint8))

        if index % 6 == 0:
            nothing = np.tile([rng.integers(WIDTH - 40), rng.integers(20)], 2) + np.repeat(
                [0, 30], 2
            )
        seen = [toy, nothing] + [glass] * (rng.random() > 0.1)
        boxes += [(index, *(box + rng.normal(0, 1, 4)).round(1)) for box in seen]
    return frames, boxes, glass, start


def encode(path, frames):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", FPS, {"preset": "ultrafast", "threads": "1"})
        stream.width, stream.height = WIDTH, HEIGHT
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())


def write_scene(out, clips=20, seconds=7, seed=0):
    out.mkdir(parents=True, exist_ok=True)
    rng, detections, truth = np.random.default_rng(seed), [], []
    for name in (f"pour{index:02d}" for index in range(clips)):
        frames, boxes, glass, start = render(rng, seconds)
        encode(out / f"{name}.mp4", frames)
        detections += [(name, *box) for box in boxes]
        truth.append((name, start / FPS, (start + POURING) / FPS, *glass))
    write_text(out / "boxes.csv", csv_text(("clip", "frame", *BOX), detections))
    write_text(out / "scene.csv", csv_text(("clip", "start", "stop", *BOX), truth))
    return out


def _table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def score(scene, results):
    facts = {row["clip"]: row for row in _table(scene / "scene.csv")}
    rows = [(name, fact["start"], fact["stop"], "action", "") for name, fact in facts.items()]
    for row in _table(results / "tracklets.csv"):
        fact, label = facts[row["clip"]], "none"
        if overlaps(*(np.array([[each[key] for key in BOX]], float) for each in (row, fact))) > 0.5:
            if float(row["stop"]) <= float(fact["start"]):
                label = "before"
            elif float(row["start"]) >= float(fact["stop"]):
                label = "after"
        rows.append((row["clip"], row["start"], row["stop"], label, row["tracklet"]))
    write_text(scene / "labels.csv", csv_text(("clip", "start", "stop", "label", "tracklet"), rows))
    return score_folder(scene / "labels.csv", results)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--clips", type=int, default=20)
    parser.add_argument("--score", type=Path, metavar="RESULTS")
    options = parser.parse_args()
    if options.score:
        print(score(options.out, options.score))
    else:
        write_scene(options.out, options.clips)


if __name__ == "__main__":
    main()
