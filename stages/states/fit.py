"""Fit the model, label the clips, and score them if there are labels."""

from pathlib import Path

from pipeline.states.config import StatesConfig
from pipeline.states.workflow import fit_clips
from pipeline.support.console import program
from pipeline.support.files import write_json
from stages.side import side_tracker
from stages.states.generate import SYNTHETIC

if __name__ == "__main__":
    with program():
        config = StatesConfig.load(Path("params.yaml"))
        clips = Path(config.data.root or SYNTHETIC)
        if config.data.root is None and config.data.truth is None:
            config = config.updated({"data.truth": SYNTHETIC / "labels.csv"})
        scores = fit_clips(clips, Path("output/results"), config, side_tracker())
        write_json(Path("metrics.json"), {"data": clips.name} | scores)
