"""Train CMCS on the tags."""

from pathlib import Path

from pipeline.localization.workflow import train_files
from pipeline.support.console import program
from stages.localize.common import OUTPUT, load_config
from stages.side import side_tracker

if __name__ == "__main__":
    with program():
        config = load_config()
        data, tags = Path(str(config.paths.train)), Path(str(config.paths.tags))
        train_files(data, tags, OUTPUT / "model", config, side_tracker())
