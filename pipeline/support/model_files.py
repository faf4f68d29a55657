"""A model on disk: arrays in safetensors, the rest in JSON with a format version. Never pickle."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import numpy as safetensors

from pipeline.support.errors import UserError, reading
from pipeline.support.files import PRIVATE, json_text, read_json

FORMAT = 2  # 2 adds to the default segmentation model what a reader of 1 would overlook
MODEL_FILES = ARRAYS, DESCRIPTION = "model.safetensors", "model.json"
Arrays = dict[str, NDArray[Any]]


def array_bytes(arrays: Arrays) -> bytes:
    # safetensors writes an array's memory as it lies, whatever its strides.
    return safetensors.save({name: np.ascontiguousarray(array) for name, array in arrays.items()})


def model_bytes(kind: str, description: dict[str, Any], arrays: Arrays) -> dict[str, bytes]:
    """The content of each of `MODEL_FILES`."""
    content = array_bytes(arrays)
    header = {"format": FORMAT, "kind": kind, "sha256": hashlib.sha256(content).hexdigest()}
    return {ARRAYS: content, DESCRIPTION: json_text(header | description).encode()}


def load_model_files(folder: Path, kind: str) -> tuple[dict[str, Any], Arrays]:
    if not (folder / DESCRIPTION).is_file():
        inside = sorted(
            str(path.parent) for path in folder.rglob(DESCRIPTION) if PRIVATE not in path.parts
        )
        cure = (
            f"use one of {', '.join(inside[:10])}"
            if inside
            else "give a folder that holds model.json"
        )
        raise UserError(f"{folder} is not a model; {cure}")
    description = read_json(folder / DESCRIPTION)
    with reading(folder, "copy or train the model again"):
        if description["format"] > FORMAT:
            raise UserError(
                f"has model format {description['format']}, not {FORMAT}; upgrade this package"
            )
        if description["kind"] != kind:
            raise UserError(f"is a model for {description['kind']}; give one for {kind}")
        content = (folder / ARRAYS).read_bytes()
        if hashlib.sha256(content).hexdigest() != description["sha256"]:
            raise UserError("model.safetensors is damaged; copy or train the model again")
        return description, safetensors.load(content)
