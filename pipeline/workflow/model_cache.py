"""Trained models are kept under a hash of their features, parameters and code."""

from functools import cache
from pathlib import Path

from pipeline.config import Config
from pipeline.data.features.store import FeatureStore
from pipeline.segmentation.training import PARAMS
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
    "segmentation/**/*.py",
    "nn/*.py",
    "segments.py",
    "support/model_files.py",
    "workflow/train*.py",
)
CHECKSUM = "checksum.json"


@cache
def _code() -> str:
    return digest_code(*CODE)


def entry_for(
    root: Path, store: FeatureStore, config: Config, steps: int | None, seed: int
) -> Path:
    # `data.steps` may name other activities too, which must not retrain this one.
    params = {key: value for key, value in config.flat(*PARAMS).items() if key != "data.steps"}
    return root.resolve() / "models" / digest(store.digest, params, steps, seed, _code())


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
