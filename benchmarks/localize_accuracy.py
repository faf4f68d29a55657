"""mAP on people left out, for each ingredient of CMCS and a whole-stretch baseline.

python -m benchmarks.localize_accuracy DATA/hapt [--validation] [--set key=value]…
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.localize_stretches import read_stretches, split
from pipeline.localization.config import Config
from pipeline.localization.intervals import Interval
from pipeline.localization.localizer import Localizer
from pipeline.localization.precision import THRESHOLDS, average_precisions

SEEDS = (0, 1, 2)
DEFAULT = "plus diversity (default)"
VARIANTS = {
    "one branch": {"model.branches": 1},
    "four branches": {"train.diversity": 0, "train.norm": 0},
    DEFAULT: {},
    "plus hard negatives": {"train.hard_negatives": True},
}


def whole_stretch(model, recording):
    """Each predicted tag, from start to end, as confident as the tag is probable."""
    presences, _ = model.scores(recording.features)
    return [
        Interval(recording.name, 0, len(recording.features) / recording.fps, label, presence)
        for label, presence in zip(model.labels, presences, strict=True)
        if presence > model.config.detect.presence
    ]


def score(detect, model, test):
    truth = [interval for stretch in test for interval in stretch.truth]
    found = [interval for stretch in test for interval in detect(model, stretch.recording)]
    return np.mean(list(average_precisions(truth, found, "thumos14").values()), axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--validation", action="store_true", help="leave the test people unseen")
    parser.add_argument("--set", action="append", dest="settings")
    arguments = parser.parse_args()
    train, test = split(read_stretches(arguments.data), arguments.validation)
    print(f"{len(train)} stretches to train on, {len(test)} to test on")

    scores = defaultdict(list)
    for name, variant in VARIANTS.items():
        for seed in SEEDS:
            config = Config.load(None, arguments.settings).updated(variant | {"seed": seed})
            model, _ = Localizer.train(
                [s.recording for s in train], [s.tags for s in train], config
            )
            scores[name].append(score(Localizer.detect, model, test))
            if name == DEFAULT:
                scores["whole stretch"].append(score(whole_stretch, model, test))

    thresholds = THRESHOLDS["thumos14"]
    print(f"| `{arguments.data.name}`, IoU | {' | '.join(map(str, thresholds))} |")
    print("|---" * (len(thresholds) + 1) + "|")
    for name in ("whole stretch", *VARIANTS):
        means, spreads = np.mean(scores[name], axis=0), np.std(scores[name], axis=0, ddof=1)
        cells = (f"{mean:.1f} ± {spread:.1f}" for mean, spread in zip(means, spreads, strict=True))
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
