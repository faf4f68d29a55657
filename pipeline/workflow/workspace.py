"""Where each stage reads and writes, and how a stage is run and logged."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.config import Config
from pipeline.segmentation.effective import effective_parameters
from pipeline.support.files import (
    csv_text,
    digest,
    digest_files,
    files_under,
    read_json,
    write_text,
)
from pipeline.tracking import Log, Tracker
from pipeline.tracking.records import STAGES

# What stands for each stage's output, in their order. A large one has an index with its hash.
OUTPUTS = {
    "download": ["source/source.json"],
    "prepare": ["features/*/index.json", "truth.json", "dataset.json"],
    "train": ["trained/index.json"],
    "decode": ["decoded", "models/*/model.json"],
    "match": ["matching.json"],
    "evaluate": ["evaluation.json"],
    "report": ["run.json"],
}
# Logged parameters, and their names in history.json.
SETTLED = {
    "data.steps": "steps",
    "train.device": "device",
    "train.pooling": "pooling",
    "vq.sizes": "codebooks",
}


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
        """A hash of a stage's output."""
        found = (path for pattern in OUTPUTS[stage] for path in sorted(self.root.glob(pattern)))
        return digest_files(file for path in found for file in files_under(path))

    def lineage(self, last: str) -> list[dict[str, str]]:
        """For each stage up to `last`, the tags by which a summary finds the run that it reuses."""
        stages: list[dict[str, str]] = []
        for stage in list(OUTPUTS)[: list(OUTPUTS).index(last) + 1]:
            inputs = digest([earlier["output"] for earlier in stages])
            stages.append({"stage": stage, "inputs": inputs, "output": self.fingerprint(stage)})
        return stages

    def histories(self) -> dict[str, dict[str, Any]]:
        """How the training of each activity's first seed went."""
        trained = self.root / "trained"
        return {
            activity: read_json(trained / activity / str(entries[0]["seed"]) / "history.json")
            for activity, entries in read_json(trained / "index.json").items()
        }

    def settled_parameters(self) -> dict[str, Any]:
        """What training decided from the data and the machine, by activity where that differs."""
        histories, settled = self.histories(), {}
        for key, name in SETTLED.items():
            values = {a: history[name] for a, history in histories.items() if history.get(name)}
            if values:
                first, *others = values.values()
                settled[key] = first if all(other == first for other in others) else values
        return settled

    def as_extracted(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """With the `extract.*` that really made the features, which is none without videos."""
        recipe = read_json(self.root / "recipe.json")
        made = {key: value for key, value in recipe.items() if key.startswith("extract.")}
        return {k: v for k, v in params.items() if not k.startswith("extract.")} | made


@dataclass(frozen=True)
class Stage:
    name: str
    params: tuple[str, ...]  # the keys and sections that can change its output
    work: Callable[[Config, Workspace, Log], None]

    def run(self, config: Config, workspace: Workspace, tracker: Tracker | None) -> None:
        if tracker is None:
            self.work(config, workspace, Log())
            return
        params = effective_parameters(config, *self.params, stage=self.name) if self.params else {}
        log = Log(params, tags={"stage": self.name})
        with tracker.run(STAGES, self.name, log):
            self.work(config, workspace, log)
            log.tags |= workspace.lineage(self.name)[-1]
            if self.name == "prepare":
                log.params = workspace.as_extracted(log.params)
            if self.name == "train":
                log.params |= workspace.settled_parameters()
