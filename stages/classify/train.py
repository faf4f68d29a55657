"""Train on the clips that are not held out."""

from pipeline.classify.workflow import train_files
from pipeline.support.console import program
from stages.classify.common import MODEL, load
from stages.side import side_tracker

if __name__ == "__main__":
    with program():
        config, cache = load(), MODEL.with_name("clips")
        train_files([config.clips], config.data.held_out, MODEL, config, side_tracker(), cache)
