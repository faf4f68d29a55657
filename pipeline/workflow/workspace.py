"""Where each stage reads and writes, and how a stage is run and logged."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.config import Config
from pipeline.support.files import csv_text, digest_files, files_under, write_text
from pipeline.tracking import STAGES, Log, Tracker, tracked


@dataclass(frozen=True)
class Workspace:
    root: Path
    metrics: Path  # small tables, fit for git
    cache: Path  # outlives the stages' outputs
    retrain: bool = False  # ignore trained models in the cache

    def __truediv__(self, name: str) -> Path:
        return self.root / name

    def write_table(self, name: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Path:
        write_text(self.metrics / name, csv_text(header, rows))
        return self.metrics / name

    def fingerprint(self, stage: str) -> str:
        """A hash of a stage's output. A large one has an index that holds its hash."""
        patterns = {
            "download": ["source/source.json"],
            "prepare": ["features/*/index.json", "truth.json", "dataset.json"],
            "train": ["trained/index.json"],
            "decode": ["decoded", "models/*/model.json"],
            "match": ["matching.json"],
            "evaluate": ["evaluation.json"],
        }[stage]
        found = (path for pattern in patterns for path in sorted(self.root.glob(pattern)))
        return digest_files(file for path in found for file in files_under(path))


@dataclass(frozen=True)
class Stage:
    name: str
    params: tuple[str, ...]  # the keys and sections that can change its output
    work: Callable[[Config, Workspace, Log], None]

    def run(self, config: Config, workspace: Workspace, tracker: Tracker | None) -> None:
        with tracked(tracker, STAGES, self.name, config.flat(*self.params)) as log:
            log.tags["stage"] = self.name
            self.work(config, workspace, log)
            if tracker and self.name != "report":
                log.tags["output"] = workspace.fingerprint(self.name)
