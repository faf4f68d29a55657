"""Trained models are kept under a hash of their features, parameters and code."""

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from pipeline.config import Config
from pipeline.segmentation.methods.registry import METHODS
from pipeline.segmentation.training import model_parameters
from pipeline.support.errors import UserError
from pipeline.support.files import (
    digest,
    digest_code,
    digest_files,
    files_under,
    read_json,
    write_json,
)

CODE = (
    "segmentation/methods/**/*.py",
    "segmentation/decoding/chains.py",
    "segmentation/decoding/transport.py",
    "segmentation/examples.py",
    "segmentation/model.py",
    "segmentation/scores.py",
    "segmentation/suggestions.py",
    "segmentation/training.py",
    "nn/*.py",
    "segments.py",
    "support/model_files.py",
    "support/reuse.py",
    "workflow/train*.py",
)
CHECKSUM = "checksum.json"


@cache
def _code() -> str:
    return digest_code(*CODE)


def _users_code(config: Config) -> str:
    """A hash of the module or whole package that holds a user's method, and of `train.code`."""
    top = import_module(config.train.method.partition(":")[0].split(".")[0])
    folders = map(Path, getattr(top, "__path__", []))
    files = [file for folder in folders for file in sorted(folder.rglob("*.py"))]
    files = files or [Path(str(top.__file__))]
    if config.train.code:
        if not Path(config.train.code).exists():
            raise UserError(f"train.code={config.train.code} does not exist; give a file or folder")
        files += [file for file in files_under(Path(config.train.code)) if file.suffix != ".pyc"]
    return digest_files(files)


def shared_entry(root: Path, config: Config, *inputs: Any) -> Path:
    """For results that only these inputs and the code decide."""
    code = _code(), None if config.train.method in METHODS else _users_code(config)
    return root.resolve() / "models" / digest(inputs, code)


def entry_for(root: Path, config: Config, seed: int, *inputs: Any) -> Path:
    """`inputs` stand for all else that the model learns from."""
    return shared_entry(root, config, inputs, model_parameters(config, seed))


def _checksum(entry: Path) -> str:
    return digest_files(path for path in files_under(entry) if path.name != CHECKSUM)


def seal(entry: Path) -> None:
    write_json(entry / CHECKSUM, _checksum(entry))


def stored_checksum(entry: Path) -> str:
    return str(read_json(entry / CHECKSUM))


def is_whole(entry: Path) -> bool:
    try:
        return stored_checksum(entry) == _checksum(entry)
    except UserError:
        return False
