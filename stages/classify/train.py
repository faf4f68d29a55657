"""Train on the clips that are not held out."""

from pipeline.console import one_line_errors
from pipeline.video.classify.workflow import train_files
from stages.classify.common import MODEL, load
from stages.side import side_tracker

if __name__ == "__main__":
    with one_line_errors():
        config, cache = load(), MODEL.with_name("clips")
        train_files([config.clips], config.data.held_out, MODEL, config, side_tracker(), cache)
