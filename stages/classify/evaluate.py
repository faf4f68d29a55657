"""Test on the held-out clips."""

from pathlib import Path

from pipeline.classify.testing import evaluate_files
from pipeline.support.console import program
from pipeline.support.files import write_json
from stages.classify.common import MODEL, load
from stages.side import side_tracker

if __name__ == "__main__":
    with program():
        config = load()
        held_out = config.data.held_out
        result = evaluate_files(MODEL, config.clips, held_out, None, config, side_tracker())
        data = config.data.clips or "synthetic"
        write_json(Path("metrics.json"), {"data": data, "accuracy": result["accuracy"]})
