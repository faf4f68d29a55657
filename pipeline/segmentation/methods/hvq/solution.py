"""The codes found for an activity's ticks, with or without examples. The encoder learns these."""

from dataclasses import dataclass
from typing import NamedTuple

from pipeline.segmentation.methods.hvq.hierarchy import Nested
from pipeline.segmentation.methods.hvq.view import View
from pipeline.segmentation.methods.method import Findings


@dataclass(frozen=True)
class Solution:
    view: View
    nested: Nested
    one_pass: bool = False  # whether each step comes once, in the order of their numbers
    clock: float = 0  # the weight of the time within a recording
    evidence: float = 1  # above 1 segments get shorter, and below it longer


class Outcome(NamedTuple):
    solution: Solution
    reliability: float  # the share of frames that may be right even where the model has no doubt
    findings: Findings
