"""Accuracy on the Weizmann clips of people left out of training, in three folds of three people.

    python -m benchmarks.video_weizmann weizmann-silhouettes [ROW...]

All rows take about 20 minutes on one thread.
"""

import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from pipeline.classify.config import Classify
from pipeline.classify.testing import evaluate_classifier
from pipeline.classify.workflow import train_classifier
from pipeline.tracking import Log
from pipeline.video.files import find_videos

PAPER = "train.validation_share=0 test.positions=25 test.views=all"
SMALL = "model.size=64 model.width=0.25"
CNN_M = f"{SMALL} {PAPER} model.rgb_network=cnn-m model.flow_network=cnn-m model.batch_norm=true"
TEMPORAL = f"{CNN_M} model.streams=flow train.steps=600"
ROWS = {
    "two-stream": f"{CNN_M} train.steps=1200 train.svm_share=0.2",
    "i3d": f"{SMALL} model.family=i3d train.steps=500 train.batch=8 train.validation_share=0",
    "flow-stacking": TEMPORAL,
    "one-field": f"{TEMPORAL} model.frames=1",
    "no-mean-subtraction": f"{TEMPORAL} model.subtract_mean=false",
    "trajectories": f"{TEMPORAL} model.stacking=trajectory",
    "bidirectional": f"{TEMPORAL} model.bidirectional=true",
    "dis": f"{TEMPORAL} model.flow=dis",
}


def cross_validate(clips: Path, config: Classify, cache: Path) -> dict[str, float]:
    people = sorted({video.stem.split("_")[0] for video in find_videos(clips).values()})
    right, total = Counter(), 0
    for start in range(0, len(people), 3):
        left_out = [f"{person}_*" for person in people[start : start + 3]]
        classifier = train_classifier([clips], left_out, config, cache, Log())
        result = evaluate_classifier(classifier, clips, left_out, config, None, Log())
        assert result["seen_in_training"] == 0
        right.update({way: value * result["clips"] for way, value in result["accuracy"].items()})
        total += result["clips"]
    return {way: round(value / total, 1) for way, value in right.items()}


if __name__ == "__main__":
    with TemporaryDirectory() as cache:
        for row in sys.argv[2:] or ROWS:
            started, config = time.process_time(), Classify.load(None, ROWS[row].split())
            accuracy = cross_validate(Path(sys.argv[1]), config, Path(cache))
            print(row, accuracy, f"{time.process_time() - started:.0f} s", flush=True)
