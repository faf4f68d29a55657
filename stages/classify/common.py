"""The parameters and folders of this pipeline. Its stages run in this folder."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pipeline.classify.config import Classify
from pipeline.support.parameters import Parameters, parameter, path

DEMO, MODEL = Path("output/demo"), Path("output/model")
FOR_DEMO = {
    "model.rgb_network": "cnn-m",
    "model.flow_network": "cnn-m",
    "model.width": 0.125,
    "model.size": 64,
    "model.flip": False,  # left and right are different classes
    "train.steps": 60,
    "train.svm_share": 0.25,
    "test.positions": 5,
}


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
    """On the synthetic clips, `FOR_DEMO` replaces the values that are at their defaults."""
    config, defaults = Pipeline.load(Path("params.yaml")), Pipeline().flat()
    unset = {key: value for key, value in FOR_DEMO.items() if config.flat()[key] == defaults[key]}
    if config.model.family == "i3d":
        unset = {key: value for key, value in unset.items() if value != "cnn-m"}
    return config if config.data.clips else config.updated(unset)
