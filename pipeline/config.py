"""The parameters of the main pipeline: the one place for their defaults and ranges."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pipeline.errors import UserError
from pipeline.parameters import (
    Parameters,
    choice,
    flag,
    integer,
    matching,
    number,
    optional,
    parameter,
    path,
)

MAX_CODES = 1000

DATA_SETS = ("demo", "breakfast", "yti", "ikea", "50salads", "desktop-assembly", "hapt")
METHODS = ("hvq", "hvq-paper", "asot", "cte", "kmeans", "equal")
DECODERS = ("fifa", "fifa-paper", "viterbi", "asot", "argmax")
# Image networks, and where on the Hugging Face hub their weights are.
IMAGE_WEIGHTS = {
    "resnet18": "timm/resnet18.a1_in1k",
    "resnet50": "timm/resnet50.a1_in1k",
    "dinov2": "facebook/dinov2-small",
}
FAMILIES = ("two-stream", "i3d")
FLOWS = ("dis", "dis-medium", "farneback", "tvl1")
FPS = optional(number(1e-6, 10**6))


def _steps(value: Any) -> int | str | dict[str, int]:
    count = integer(2, MAX_CODES)
    try:
        if isinstance(value, Mapping):
            return {str(activity): count(steps) for activity, steps in value.items()}
        return str(value) if value in ("labels", "auto") else int(count(value))
    except UserError as error:
        raise UserError(f"{error}, a map from activity to number, labels or auto") from None


def _codebooks(value: Any) -> list[int | str]:
    """Sizes are kept as written: an integer, or a multiple of the number of steps such as 2K."""
    if not isinstance(value, list | tuple) or not value:
        raise UserError("use a list of sizes from fine to coarse, such as [2K, K] or [14, 7]")
    words = [str(size).strip().upper() for size in value]
    if not all(re.fullmatch(r"[1-9]\d*|([1-9]\d*)?K", word) for word in words):
        raise UserError("write each size as a positive whole number or a multiple of K, such as 2K")
    sizes: list[int | str] = [word if word.endswith("K") else int(word) for word in words]
    if sizes[-1] == 1:
        raise UserError("the last size is the number of steps; make it at least 2")
    if isinstance(sizes[-1], str) and sizes[-1] not in ("K", "1K"):
        raise UserError("the last size is the number of steps; end the list with K or a number")
    if len({type(size) for size in sizes}) == 1:  # a mixed list can be judged only once K is known
        _sizes(sizes, steps=2)
    return sizes


def _sizes(codebooks: list[int | str], steps: int) -> list[int]:
    sizes = [int(s[:-1] or 1) * steps if isinstance(s, str) else s for s in codebooks]
    if sizes != sorted(set(sizes), reverse=True):
        raise UserError("the sizes must decrease from fine to coarse, such as [2K, K]")
    if sizes[0] > MAX_CODES:
        raise UserError(f"use at most {MAX_CODES} codes")
    return sizes


def _seeds(value: Any) -> int | list[int]:
    if not isinstance(value, list | tuple):
        return int(integer(1, 1000)(value))
    seeds = [integer(0)(seed) for seed in value]
    if not seeds or len(set(seeds)) < len(seeds):
        raise UserError("use a count, or a list of different seeds")
    return seeds


def _jobs(value: Any) -> int | str:
    return "auto" if value in ("auto", -1, None) else int(integer(1, 4096)(value))


@dataclass(frozen=True)
class Reading(Parameters):
    """How feature files are read, by every command."""

    fps: float | None = parameter(None, FPS)
    frames_in: str = parameter("auto", choice("auto", "rows", "columns"))
    empty_rows: str = parameter("ask", choice("ask", "skip", "fill"))
    window: int | None = parameter(None, optional(integer(4, 65536)))
    hop: int = parameter(10, integer(1))

    @property
    def samples_a_frame(self) -> int:
        return self.hop if self.window else 1


@dataclass(frozen=True)
class Data(Reading):
    name: str = parameter("demo", choice(*DATA_SETS))
    root: str | None = parameter(None, path)
    steps: int | str | dict[str, int] | None = parameter(None, optional(_steps))
    mapping: str = parameter("mapping.txt", str)
    tier: str | None = parameter(None, optional(str))


@dataclass(frozen=True)
class Extract(Parameters):
    backbone: str = parameter("resnet50", choice(*IMAGE_WEIGHTS, *FAMILIES, "none"))
    weights: str | None = parameter(None, path)
    size: int = parameter(160, integer(32, 1024))
    rate: float = parameter(5, number(0.01, 1000))
    columns: int | None = parameter(None, optional(integer(1, 65536)))
    flow: str = parameter("dis", choice(*FLOWS, "none"))
    stride: int = parameter(1, integer(1, 100_000))
    fps: float | None = parameter(None, optional(number(0.01, 1000)))


@dataclass(frozen=True)
class Vq(Parameters):
    codebooks: list[int | str] | None = parameter(None, optional(_codebooks))

    def sizes(self, steps: int, default: list[int | str]) -> list[int]:
        """Codebook sizes, fine to coarse, for an activity with this many steps."""
        try:
            return _sizes(self.codebooks or default, steps)
        except UserError as error:
            raise UserError(f"vq.codebooks={self.codebooks} with K={steps}: {error}") from None

    @property
    def steps(self) -> int | None:
        """The number of steps, where the last size states it."""
        last = self.codebooks[-1] if self.codebooks else None
        return last if isinstance(last, int) else None


@dataclass(frozen=True)
class OnDevice(Parameters):
    device: str = parameter(
        "auto", matching(r"auto|cpu|cuda(:\d+)?", "use auto, cpu, cuda or cuda:N")
    )


@dataclass(frozen=True)
class Train(OnDevice):
    method: str = parameter("hvq", choice(*METHODS))
    epochs: int | None = parameter(None, optional(integer(1, 100_000)))
    pooling: int | None = parameter(None, optional(integer(1)))
    classifier: bool = parameter(False, flag)
    curves: bool = parameter(False, flag)


@dataclass(frozen=True)
class Asot(Parameters):
    preset: str = parameter("50salads", choice("breakfast", "50salads"))


@dataclass(frozen=True)
class Decode(Parameters):
    method: str = parameter("fifa", choice(*DECODERS))
    order: str = parameter("auto", choice("auto", "fixed", "free"))
    background: float | None = parameter(None, optional(number(0, 0.95)))


@dataclass(frozen=True)
class Fifa(Parameters):
    sharpness: float | None = parameter(None, optional(number(0.001, 10**9)))


@dataclass(frozen=True)
class Match(Parameters):
    names: str | None = parameter(None, path)


@dataclass(frozen=True)
class Evaluate(Parameters):
    jsd_bin: int = parameter(20, integer(1))


@dataclass(frozen=True)
class Workers(Parameters):
    jobs: int | str = parameter("auto", _jobs)

    @property
    def workers(self) -> int:
        from joblib import cpu_count

        return self.jobs if isinstance(self.jobs, int) else int(cpu_count())


@dataclass(frozen=True)
class Run(Workers):
    seeds: int | list[int] = parameter(1, _seeds)
    scheduler: str | None = parameter(
        None, optional(matching(r"\w+://\S+", "use a Dask address such as tcp://host:8786"))
    )

    def threads_for(self, jobs: int) -> int:
        """Fewer jobs than workers share the spare cores."""
        return 1 if self.scheduler else max(1, self.workers // max(1, jobs))


@dataclass(frozen=True)
class Config(Parameters):
    seed: int = parameter(0, integer(0))
    data: Data = field(default_factory=Data)
    extract: Extract = field(default_factory=Extract)
    vq: Vq = field(default_factory=Vq)
    train: Train = field(default_factory=Train)
    asot: Asot = field(default_factory=Asot)
    decode: Decode = field(default_factory=Decode)
    fifa: Fifa = field(default_factory=Fifa)
    match: Match = field(default_factory=Match)
    evaluate: Evaluate = field(default_factory=Evaluate)
    run: Run = field(default_factory=Run)

    @property
    def seeds(self) -> list[int]:
        seeds = self.run.seeds
        return seeds if isinstance(seeds, list) else list(range(self.seed, self.seed + seeds))
