"""The decoders and their parameters."""

from dataclasses import dataclass
from typing import Any

from pipeline.support.parameters import Parameters, choice, number, optional, parameter

PAPER_SHARPNESS = 0.1

# The parameters that each decoder obeys, each with the value that stands in for null.
DECODERS: dict[str, dict[str, Any]] = {
    "fifa": {"fifa.sharpness": None},
    "fifa-paper": {"fifa.sharpness": PAPER_SHARPNESS},
    "viterbi": {},
    "asot": {"asot.preset": None},
    "argmax": {},
}


@dataclass(frozen=True)
class Decode(Parameters):
    method: str | None = parameter(None, optional(choice(*DECODERS)))
    order: str = parameter("auto", choice("auto", "fixed", "free"))
    background: float | None = parameter(None, optional(number(0, 0.95)))


@dataclass(frozen=True)
class Fifa(Parameters):
    sharpness: float | None = parameter(None, optional(number(0.001, 10**9)))


@dataclass(frozen=True)
class Transport:
    """The weights of ASOT's optimal transport."""

    order: float  # ρ: the pull of step k towards the time k/K
    smoothness: float  # α
    balance: float  # λ
    entropy: float  # ε


@dataclass(frozen=True)
class Preset:
    training: Transport
    decoding: Transport
    epochs: int


PRESETS = {
    "breakfast": Preset(Transport(0.2, 0.4, 0.1, 0.07), Transport(0.2, 0.7, 0.01, 0.04), 15),
    "50salads": Preset(Transport(0.15, 0.3, 0.15, 0.07), Transport(0.15, 0.6, 0.01, 0.04), 30),
}
