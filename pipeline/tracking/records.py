"""What a run has to tell, and the folder where that waits for the writer."""

import json
import shutil
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pipeline.support.errors import writing
from pipeline.support.files import read_json, remove, write_text
from pipeline.tracking.models import ModelFolder, pack_models

SUMMARIES, STAGES = "hvq", "hvq-stages"  # experiments


@dataclass
class Log:
    """What a stage has to tell."""

    params: dict[str, Any] = field(default_factory=dict)
    metrics: dict[str, float] = field(default_factory=dict)
    curves: dict[str, Sequence[float]] = field(default_factory=dict)  # a value per epoch
    artifacts: list[Path] = field(default_factory=list)
    tags: dict[str, Any] = field(default_factory=dict)
    description: str = ""  # Markdown
    dataset: dict[str, str] = field(default_factory=dict)  # its name, digest and source
    models: list[ModelFolder] = field(default_factory=list)
    stages: list[dict[str, str]] = field(default_factory=list)  # the tags of a summary's stages


@dataclass
class Record:
    """A run as plain JSON. Its artifacts and models lie beside it."""

    experiment: str
    name: str
    status: str
    started: float  # seconds since 1970
    ended: float
    params: dict[str, str]
    metrics: list[tuple[str, float, int]]  # name, value and step
    tags: dict[str, str]
    description: str
    dataset: dict[str, str]
    stages: list[dict[str, str]]


def as_typed(value: Any) -> str:
    """A value as one would write it after `-S key=`."""
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{as_typed(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(as_typed, value)) + "]"
    return json.dumps(value) if value is None or isinstance(value, bool) else str(value)


def _metric_name(key: str) -> str:
    """MLflow allows few characters in a name, and reads it as a path: f1@50 becomes f1_at_50."""
    parts = key.replace("@", "_at_").split("/")
    cleaned = ("".join(c if c.isalnum() or c in "_-. " else "_" for c in part) for part in parts)
    return "/".join(cleaned)[:250]


def record_of(log: Log, experiment: str, name: str, status: str, started: float) -> Record:
    points = [(key, value, 0) for key, value in log.metrics.items()]
    for key, curve in log.curves.items():
        points += [(key, value, step) for step, value in enumerate(curve, 1)]
    return Record(
        experiment,
        name,
        status,
        started,
        time.time(),
        {key: as_typed(value) for key, value in log.params.items()},
        [(_metric_name(key), float(value), step) for key, value, step in points],
        {key: as_typed(value) for key, value in log.tags.items()},
        log.description,
        log.dataset,
        log.stages,
    )


class Entry:
    """The folder of one record. Its author holds a lock, which the system frees at any death."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.artifacts, self.models = folder / "artifacts", folder / "models"
        self.lock = FileLock(folder.with_suffix(".lock"), timeout=0)
        self._file = folder / "record.json"

    @classmethod
    def create(cls, spool: Path) -> "Entry":
        return cls(spool / f"{time.time_ns()}-{uuid.uuid4().hex[:8]}")

    @classmethod
    def waiting(cls, spool: Path) -> Iterator["Entry"]:
        """Oldest first, so that a summary follows its stages."""
        return (cls(path) for path in sorted(spool.glob("*")) if path.is_dir())

    def is_in_use(self) -> bool:
        try:
            with self.lock:
                return False
        except Timeout:
            return True

    def save(self, record: Record) -> None:
        write_text(self._file, json.dumps(vars(record)))

    def keep_files(self, log: Log) -> None:
        """Copies, since the next stage or experiment may replace the files before the writer."""
        with writing(self.folder):
            self.artifacts.mkdir()
            for path in log.artifacts:
                copy = shutil.copytree if path.is_dir() else shutil.copyfile
                copy(path, self.artifacts / path.name)
            if log.models:
                pack_models(log.models, self.models)

    def load(self) -> Record | None:
        return Record(**read_json(self._file, "delete it")) if self._file.exists() else None

    def remove(self) -> None:
        for path in (self._file, self.folder, Path(self.lock.lock_file)):
            remove(path)
