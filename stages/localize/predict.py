"""Detect actions in the test recordings, or in the training ones if there are no others."""

from pathlib import Path

from pipeline.localization.workflow import PREDICTING, predict_files
from pipeline.support.console import note, program
from stages.localize.common import OUTPUT, load_config
from stages.side import side_tracker

if __name__ == "__main__":
    with program():
        config = load_config()
        data, settings = (
            Path(str(config.paths.test or config.paths.train)),
            config.flat(*PREDICTING),
        )
        note(predict_files(OUTPUT / "model", data, OUTPUT / "detections", settings, side_tracker()))
