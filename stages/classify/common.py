"""The parameters and folders of this pipeline. Its stages run in this folder."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pipeline.classify.config import Classify
from pipeline.support.parameters import Parameters, parameter, path

DEMO, MODEL = Path("output/demo"), Path("output/model")


def _patterns(value: Any) -> list[str]:
    return [str(pattern) for pattern in value] if isinstance(value, list) else [str(value)]


@dataclass(frozen=True)
class Data(Parameters):
    clips: str | None = parameter(None, path)
    held_out: list[str] = parameter("test_*", _patterns)


@dataclass(frozen=True)
class Pipeline(Classify):
    data: Data = field(default_factory=Data)

    @property
    def clips(self) -> Path:
        return Path(self.data.clips or DEMO)


def load() -> Pipeline:
    return Pipeline.load(Path("params.yaml"))
