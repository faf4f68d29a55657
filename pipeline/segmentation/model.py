"""The trained model of one activity."""

from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Any, Self

from pipeline.segmentation.scores import Chain, Structure
from pipeline.support.errors import reading
from pipeline.support.files import write_files
from pipeline.support.model_files import Arrays, load_model_files, model_bytes

KIND = "segmentation"
CHAIN = "chain.start", "chain.move", "chain.end"  # as they are named in the file


@dataclass(frozen=True)
class Model:
    method: str
    width: int  # features a frame
    weights: Arrays
    structure: Structure
    columns: list[str] | None = None  # the features' names, where the files had a header
    params: dict[str, Any] = field(default_factory=dict)  # how to read and decode a recording
    preparation: dict[str, Any] = field(default_factory=dict)  # how the reader made the features
    trained_with: dict[str, Any] = field(default_factory=dict)  # the parameters, and any labels

    def save(self, folder: Path) -> None:
        structure = self.structure
        arrays = {f"weights.{name}": array for name, array in self.weights.items()}
        arrays |= dict(zip(CHAIN, astuple(structure.chain), strict=True))
        arrays |= {
            name: getattr(structure, name) for name in ("hierarchy", "state_steps", "mean_frames")
        }
        description = {
            "method": self.method,
            "steps": structure.steps,
            "width": self.width,
            "columns": self.columns,
            "pooling": structure.pooling,
            "ordered": structure.ordered,
            "temperature": structure.temperature,
            "reliability": structure.reliability,
            "blur": structure.blur,
            "params": self.params,
            "preparation": self.preparation,
            "trained_with": self.trained_with,
        }
        write_files(folder, model_bytes(KIND, description, arrays))

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored, arrays = load_model_files(folder, KIND)

        weights = {
            k.removeprefix("weights."): v for k, v in arrays.items() if k.startswith("weights.")
        }
        with reading(folder, "copy or train the model again"):
            structure = Structure(
                arrays["hierarchy"],
                arrays["state_steps"],
                Chain(*(arrays[name] for name in CHAIN)),
                stored["pooling"],
                arrays["mean_frames"],
                stored["temperature"],
                stored["ordered"],
                stored.get("reliability", 1),
                stored.get("blur", 0),
            )
            return cls(
                stored["method"],
                stored["width"],
                weights,
                structure,
                stored["columns"],
                stored["params"],
                stored.get("preparation", {}),
                stored.get("trained_with", {}),
            )
