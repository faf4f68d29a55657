"""What the localisation stages share: their parameters and folders."""

from pathlib import Path

from pipeline.localization.config import Paths, PipelineConfig
from pipeline.support.errors import UserError

OUTPUT = Path("output")
DEMO = OUTPUT / "demo"


def load_config() -> PipelineConfig:
    """With the generated data's paths where none is set."""
    config = PipelineConfig.load(Path("params.yaml"))
    if config.paths == Paths():
        demo = {"train": "train", "tags": "tags.csv", "test": "test"}
        demo["annotations"] = "annotations.csv"
        return config.updated({"paths": {key: DEMO / name for key, name in demo.items()}})
    if not (config.paths.train and config.paths.tags):
        raise UserError("set both paths.train and paths.tags, or no path at all for generated data")
    return config
