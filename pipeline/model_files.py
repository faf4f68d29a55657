"""A model on disk: arrays in safetensors, the rest in JSON with a format version. Never pickle."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import numpy as safetensors

from pipeline.errors import UserError, reading
from pipeline.files import PRIVATE, read_json, write_bytes, write_json

FORMAT = 1
Arrays = dict[str, NDArray[Any]]


def array_bytes(arrays: Arrays) -> bytes:
    # safetensors writes an array's memory as it lies, whatever its strides.
    return safetensors.save({name: np.ascontiguousarray(array) for name, array in arrays.items()})


def save_model_files(folder: Path, kind: str, description: dict[str, Any], arrays: Arrays) -> None:
    content = array_bytes(arrays)
    write_bytes(folder / "model.safetensors", content)
    header = {"format": FORMAT, "kind": kind, "sha256": hashlib.sha256(content).hexdigest()}
    write_json(folder / "model.json", header | description)


def load_model_files(folder: Path, kind: str) -> tuple[dict[str, Any], Arrays]:
    if not (folder / "model.json").is_file():
        inside = sorted(
            str(path.parent) for path in folder.glob("**/model.json") if PRIVATE not in path.parts
        )
        cure = (
            f"use one of {', '.join(inside[:10])}"
            if inside
            else "give a folder that holds model.json"
        )
        raise UserError(f"{folder} is not a model; {cure}")
    description = read_json(folder / "model.json")
    with reading(folder, "copy or train the model again"):
        if description["format"] != FORMAT:
            raise UserError(
                f"has model format {description['format']}, not {FORMAT}; upgrade this package"
            )
        if description["kind"] != kind:
            raise UserError(f"is a model for {description['kind']}; give one for {kind}")
        content = (folder / "model.safetensors").read_bytes()
        if hashlib.sha256(content).hexdigest() != description["sha256"]:
            raise UserError("model.safetensors is damaged; copy or train the model again")
        return description, safetensors.load(content)
