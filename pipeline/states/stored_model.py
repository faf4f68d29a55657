"""A model on disk, with all that is needed to read new clips as its own were read."""

from dataclasses import asdict
from pathlib import Path

from pipeline.states.classifiers import LinearClassifier
from pipeline.states.config import StatesConfig
from pipeline.states.model import StateModel
from pipeline.states.objective import JointRounding
from pipeline.states.sequences import Form
from pipeline.support.errors import reading
from pipeline.support.model_files import DESCRIPTION, load_model_files, model_bytes

KIND = "object states"
FOLDER = "model"
# These belong to one run or one machine.
NOT_KEPT = ("data.root", "data.boxes", "data.truth", "data.frames_in", "run.jobs", "train.device")


def model_files(model: StateModel, config: StatesConfig, form: Form) -> dict[str, bytes]:
    """By name within an output folder."""
    description = {
        "params": {key: value for key, value in config.flat().items() if key not in NOT_KEPT},
        "rounding": asdict(model.rounding),
        "unit": form.unit,
        "columns": form.columns,
    }
    arrays = {
        f"{half}.{name}": array
        for half, classifier in (("actions", model.actions), ("states", model.states))
        for name, array in vars(classifier).items()
    }
    files = model_bytes(KIND, description, arrays)
    return {f"{FOLDER}/{name}": content for name, content in files.items()}


def load_model(folder: Path) -> tuple[StateModel, StatesConfig, Form]:
    """`folder` is the model's own, or the output folder that holds it."""
    if (folder / FOLDER / DESCRIPTION).is_file():
        folder = folder / FOLDER
    description, arrays = load_model_files(folder, KIND)
    with reading(folder, "copy or fit the model again"):
        config = StatesConfig().updated(description["params"])
        actions, states = (
            LinearClassifier(arrays[f"{half}.weights"], arrays[f"{half}.bias"])
            for half in ("actions", "states")
        )
        rounding = JointRounding(**description["rounding"])
        widths = len(actions.weights), len(states.weights)
        form = Form(widths, description["unit"], description["columns"])
    return StateModel(config.fit.method, config.seed, actions, states, rounding), config, form
