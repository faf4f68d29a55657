"""A colour of its own for every step."""

from functools import cache

import numpy as np

# Okabe and Ito's palette, then colours from Paul Tol's schemes: colour-blind readers can tell
# the first ten apart. Grey is left for what is not a step.
PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9",
    "#D55E00", "#F0E442", "#332288", "#882255", "#999933",
    "#99DDBB", "#8C510A", "#FFCCCC", "#8A5CD6", "#225522",
    "#EE3377", "#C9C2F5", "#7CCB3C", "#B01515", "#11505C",
)  # fmt: skip
RESERVED = ("#FFFFFF", "#000000", "#BBBBBB", "#777777")
CHANNEL_WEIGHTS = (2, 4, 3)  # roughly how well the eye sees differences of red, green and blue


@cache
def _colours(count: int) -> list[str]:
    """The palette, then each time the colour that lies farthest from all those before it."""
    levels = np.arange(34, 239, 12)
    candidates = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(-1, 3)

    def distances(code: str) -> np.ndarray:
        return (candidates - list(bytes.fromhex(code[1:]))) ** 2 @ CHANNEL_WEIGHTS

    chosen = list(PALETTE)
    nearest = np.min([distances(code) for code in (*PALETTE, *RESERVED)], axis=0)
    while len(chosen) < count:
        chosen.append("#" + bytes(candidates[nearest.argmax()].tolist()).hex().upper())
        nearest = np.minimum(nearest, distances(chosen[-1]))
    return chosen


def colour(index: int) -> str:
    return _colours(2 ** index.bit_length())[index]
