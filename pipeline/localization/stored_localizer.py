"""A localiser on disk, with what it expects of new recordings."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from pipeline.data.features.table import Columns
from pipeline.localization.config import LocalizeConfig
from pipeline.localization.localizer import Localizer
from pipeline.support.errors import reading
from pipeline.support.model_files import load_model_files, model_bytes

KIND = "localize"
TRAINING = ("seed", "data", "tags", "model", "train", "detect")


@dataclass(frozen=True)
class SavedModel:
    localizer: Localizer
    columns: Columns
    recipe: dict[str, Any]  # the parameters that made the features
    fps: float | None  # of the training recordings

    def files(self) -> dict[str, bytes]:
        # How the training files were laid out says nothing of new ones.
        unstated = {"data.fps": None, "data.frames_in": "auto"}
        description = {
            "labels": self.localizer.labels,
            "columns": asdict(self.columns) | {"recipe": self.recipe},
            "fps": self.fps,
            "params": self.localizer.config.flat(*TRAINING) | unstated,
        }
        return model_bytes(KIND, description, self.localizer.weights())

    @classmethod
    def load(cls, folder: Path) -> Self:
        description, weights = load_model_files(folder, KIND)
        with reading(folder, "copy or train the model again"):
            # A model that names no method is of the first release, which had only this one.
            config = LocalizeConfig().updated(
                {"detect.method": "threshold"} | description["params"]
            )
            columns = description["columns"]
            localizer = Localizer.from_weights(description["labels"], config, weights)
            recipe = columns.pop("recipe")
            return cls(localizer, Columns(**columns), recipe, description["fps"])
