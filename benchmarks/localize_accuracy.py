"""Mean mAP over IoU 0.1 to 0.7 on people left out, against the published rule and a baseline.

python -m benchmarks.localize_accuracy DATA [SET]… [--seeds 3] [--validation] [--set key=value]…
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.localize_stretches import FPS, read_stretches, split
from pipeline.localization.config import LocalizeConfig
from pipeline.localization.intervals import Interval
from pipeline.localization.localizer import Localizer
from pipeline.localization.precision import average_precisions

COLUMNS = ("Whole stretch", "Published rule", "Default", "Published rule, uncut", "Default, uncut")


def whole_stretch(model, recording):
    """Each predicted tag, from start to end, as confident as the tag is probable."""
    return [
        Interval(recording.name, 0, len(recording.features) / recording.axis.fps, label, presence)
        for label, presence in zip(model.labels, model.scores(recording).presence, strict=True)
        if presence > model.config.detect.presence
    ]


def score(detect, test):
    """The mean mAP, and the detections for each true instance."""
    truth = [interval for stretch in test for interval in stretch.truth]
    found = [interval for stretch in test for interval in detect(stretch.recording)]
    precisions = average_precisions(truth, found, "thumos14")
    return np.mean(list(precisions.values())), len(found) / len(truth)


def compare(root, config, validation=False):
    """A score for each of `COLUMNS`."""
    (train, test), (_, wholes) = (split(part, validation) for part in read_stretches(root))
    model, _ = Localizer.train([s.recording for s in train], [s.tags for s in train], config)
    published = replace(model, config=model.config.updated({"detect.method": "threshold"}))
    rules = [score(rule.detect, part) for part in (test, wholes) for rule in (published, model)]
    return [score(partial(whole_stretch, published), test), *rules]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", default=list(FPS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--validation", action="store_true", help="leave the test people unseen")
    parser.add_argument("--set", action="append", dest="settings")
    arguments = parser.parse_args()
    config = LocalizeConfig.load(None, arguments.settings)
    print(f"| Set | {' | '.join(COLUMNS)} | Detections an instance |")
    print("|---" * (len(COLUMNS) + 2) + "|")
    for name in arguments.sets:
        runs = [
            compare(arguments.data / name, replace(config, seed=seed), arguments.validation)
            for seed in range(arguments.seeds)
        ]
        means, counts = np.mean(runs, axis=0).T
        cells = " | ".join(f"{mean:.1f}" for mean in means)
        print(f"| `{name}` | {cells} | {counts[1]:.1f} → {counts[2]:.1f} |", flush=True)


if __name__ == "__main__":
    main()
