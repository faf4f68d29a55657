"""Test on the held-out clips."""

from pathlib import Path

from pipeline.console import one_line_errors
from pipeline.files import write_json
from pipeline.models.devices import find_devices
from pipeline.tracking import tracked
from pipeline.video.classify.config import EXPERIMENT
from pipeline.video.classify.model import load_classifier
from pipeline.video.classify.testing import evaluate_classifier
from stages.classify.common import MODEL, load
from stages.side import side_tracker

if __name__ == "__main__":
    with one_line_errors():
        config = load()
        classifier = load_classifier(MODEL, find_devices(config.train.device)[0])
        with tracked(side_tracker(), EXPERIMENT, "evaluate", config.flat()) as log:
            result = evaluate_classifier(
                classifier, config.clips, config.data.held_out, config, None, log
            )
        data = config.data.clips or "synthetic"
        write_json(Path("metrics.json"), {"data": data, "accuracy": result["accuracy"]})
