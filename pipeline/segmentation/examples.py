"""Labels that a user chose to learn from."""

from dataclasses import dataclass

from pipeline.segments import Ints

UNKNOWN = -2  # a frame that nobody marked, which is not the same as background


@dataclass(frozen=True)
class Examples:
    # By the recording's place in the training set: each frame's step, NONE or UNKNOWN.
    frames: dict[int, Ints]
    labels: int  # steps 0 to labels − 1 are the labels; any further steps are discovered
