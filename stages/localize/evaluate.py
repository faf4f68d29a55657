"""Score the detections, if there are annotations."""

from pathlib import Path

from pipeline.localization.evaluation import evaluate_files
from pipeline.support.console import program
from pipeline.support.files import write_json
from stages.localize.common import OUTPUT, load_config
from stages.side import side_tracker

if __name__ == "__main__":
    with program():
        config, scores = load_config(), {}
        if config.paths.annotations:
            annotations, detections = Path(config.paths.annotations), OUTPUT / "detections"
            scores = evaluate_files(annotations, detections, config.evaluate, side_tracker())
        means = {key: round(value, 3) for key, value in scores.items() if key.startswith("map")}
        write_json(Path("metrics.json"), means)
