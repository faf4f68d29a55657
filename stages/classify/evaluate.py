"""Test on the held-out clips."""

from pathlib import Path

from pipeline.console import program
from pipeline.files import write_json
from pipeline.video.classify.testing import evaluate_files
from stages.classify.common import MODEL, load
from stages.side import side_tracker

if __name__ == "__main__":
    with program():
        config = load()
        held_out = config.data.held_out
        result = evaluate_files(MODEL, config.clips, held_out, None, config, side_tracker())
        data = config.data.clips or "synthetic"
        write_json(Path("metrics.json"), {"data": data, "accuracy": result["accuracy"]})
