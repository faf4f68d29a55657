"""A model on disk, with all that is needed to read new clips as its own were read."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from pipeline.states.classifiers import LinearClassifier
from pipeline.states.confidence import TypicalClip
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


class Fitted(NamedTuple):
    model: StateModel
    config: StatesConfig
    form: Form
    reference: TypicalClip | None  # very few clips give none, nor did the first release


def model_files(fitted: Fitted) -> dict[str, bytes]:
    """By name within an output folder."""
    model, config, form, reference = fitted
    description: dict[str, Any] = {
        "params": {key: value for key, value in config.flat().items() if key not in NOT_KEPT},
        "rounding": asdict(model.rounding),
        "unit": form.unit,
        "columns": form.columns,
        "preparation": form.preparation,
    }
    arrays = {
        f"{half}.{name}": array
        for half, classifier in (("actions", model.actions), ("states", model.states))
        for name, array in vars(classifier).items()
    }
    if reference:
        parts = dict(vars(reference))
        description["separation"] = parts.pop("separation")
        arrays |= {f"reference.{name}": array for name, array in parts.items()}
    files = model_bytes(KIND, description, arrays)
    return {f"{FOLDER}/{name}": content for name, content in files.items()}


def load_model(folder: Path) -> Fitted:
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
        preparation = description.get("preparation", {})
        form = Form(widths, description["unit"], description["columns"], preparation)
        parts = {k.split(".")[1]: v for k, v in arrays.items() if k.startswith("reference.")}
        reference = TypicalClip(**parts, separation=description["separation"]) if parts else None
    model = StateModel(config.fit.method, config.seed, actions, states, rounding)
    return Fitted(model, config, form, reference)
