"""Train on the clips that are not held out."""

from pipeline.classify.workflow import starting_point, train_files
from pipeline.support.console import program
from pipeline.support.errors import UserError
from stages.classify.common import MODEL, Pipeline, load
from stages.side import side_tracker


def require_stated_design(config: Pipeline) -> None:
    """A fine-tuned model brings its own design, but dvc.lock records that of params.yaml."""
    stated, running = config.model.flat(), starting_point(config)[0].flat()
    if wrong := [key for key, value in stated.items() if value not in (None, running[key])]:
        settings = " ".join(f"-S model.{key}={str(running[key]).lower()}" for key in wrong)
        raise UserError(f"train.weights has another design than params.yaml; add {settings}")


if __name__ == "__main__":
    with program():
        config, cache = load(), MODEL.with_name("clips")
        require_stated_design(config)
        train_files([config.clips], config.data.held_out, MODEL, config, side_tracker(), cache)
