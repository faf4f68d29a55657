"""Train on the clips that are not held out."""

from pipeline.config import Run
from pipeline.console import one_line_errors
from pipeline.tracking import tracked
from pipeline.video.classify.config import EXPERIMENT
from pipeline.video.classify.workflow import train_classifier
from stages.classify.common import MODEL, load
from stages.side import side_tracker

if __name__ == "__main__":
    with one_line_errors():
        config, cache = load(), MODEL.with_name("clips")
        with tracked(side_tracker(), EXPERIMENT, "train", config.flat()) as log:
            held_out = config.data.held_out
            classifier = train_classifier(
                [config.clips], held_out, config, cache, log, Run().workers
            )
            classifier.save(MODEL)
            log.artifacts += MODEL.iterdir()
