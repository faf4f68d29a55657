"""The parameters of the main pipeline: the one place for their defaults and ranges."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pipeline.data.config import Data
from pipeline.segmentation.decoding.config import DECODERS as DECODERS
from pipeline.segmentation.decoding.config import Decode, Fifa
from pipeline.segmentation.methods.registry import METHODS as METHODS
from pipeline.segmentation.methods.registry import MethodSections, load_method, method_name
from pipeline.support.errors import UserError
from pipeline.support.parameters import (
    Parameters,
    choice,
    flag,
    integer,
    optional,
    parameter,
    path,
)
from pipeline.support.resources import OnDevice, Run
from pipeline.video.config import Extract

MAX_CODES = 1000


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


def _options(value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise UserError("use a map from name to value, such as {window: 5}")
    return dict(value)


def _examples(value: Any) -> int | str | list[str] | None:
    """`all`, a count or names. A count of 0 is null, so that a sweep can start there."""
    if isinstance(value, bool | Mapping) or str(value).lower() == "none":
        raise UserError("use null, all, a count, or a list of recordings such as [a, b]")
    if str(value).lower() == "all":
        return "all"
    if re.fullmatch(r"-?[\d.]+", str(value)):
        return int(integer(0)(value)) or None
    names = value if isinstance(value, list | tuple) else str(value).split(",")
    return [str(name).strip() for name in names] or None


@dataclass(frozen=True)
class Train(OnDevice):
    method: str = parameter("hvq", method_name)
    examples: int | str | list[str] | None = parameter(None, optional(_examples))
    unmarked: str = parameter("unknown", choice("unknown", "background"))
    epochs: int | None = parameter(None, optional(integer(1, 100_000)))
    pooling: int | None = parameter(None, optional(integer(1)))
    classifier: bool = parameter(False, flag)
    curves: bool = parameter(False, flag)
    options: dict[str, Any] | None = parameter(None, optional(_options))  # of a user's method
    code: str | None = parameter(None, path)  # of a user's method


@dataclass(frozen=True)
class Match(Parameters):
    names: str | None = parameter(None, path)


@dataclass(frozen=True)
class Evaluate(Parameters):
    matching: str = parameter("activity", choice("activity", "recording", "global"))
    background: str = parameter("ignore", choice("ignore", "score"))
    jsd_bin: int = parameter(20, integer(1))


@dataclass(frozen=True)
class Config(MethodSections):
    seed: int = parameter(0, integer(0))
    data: Data = field(default_factory=Data)
    extract: Extract = field(default_factory=Extract)
    vq: Vq = field(default_factory=Vq)
    train: Train = field(default_factory=Train)
    decode: Decode = field(default_factory=Decode)
    fifa: Fifa = field(default_factory=Fifa)
    match: Match = field(default_factory=Match)
    evaluate: Evaluate = field(default_factory=Evaluate)
    run: Run = field(default_factory=Run)

    @property
    def decoder(self) -> str:
        """The one that `decode.method` names, or else the method's own."""
        return self.decode.method or load_method(self.train.method).decoder

    @property
    def seeds(self) -> list[int]:
        seeds = self.run.seeds
        return seeds if isinstance(seeds, list) else list(range(self.seed, self.seed + seeds))
