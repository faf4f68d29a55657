"""A synthetic data set with the troubles of real ones: skipped and repeated steps, steps that
are done in two ways, slow noise, drift, and an offset per recording."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from pipeline.segments import Floats, Ints

SEED = 20250225
WIDTH = 24
RECORDINGS = 12
ACTIVITIES = {
    "assemble-shelf": ("unpack", "fit_sides", "fit_boards", "drive_screws", "fit_back", "stand_up"),
    "make-tea": ("fill_kettle", "take_cup", "add_tea", "pour_water", "stir"),
    "repot-plant": ("loosen_soil", "lift_plant", "fill_pot", "water"),
}
# Every other recording does these in a second way, which looks nothing like the first.
TWO_WAYS = ("fit_boards", "fit_back", "take_cup", "add_tea", "lift_plant")


def slow_noise(rng: np.random.Generator, frames: int, width: int, memory: float) -> Floats:
    """An AR(1) process of unit variance."""
    noise = rng.standard_normal((frames, width))
    noise[1:] *= np.sqrt(1 - memory**2)
    for before, row in pairwise(noise):  # scipy.signal loads for ten times as long as this takes
        row += memory * before
    return noise


def _transcript(rng: np.random.Generator, steps: int) -> Ints:
    order = list(range(steps))
    if rng.random() < 0.35:
        order.pop(rng.integers(1, steps))
    if rng.random() < 0.35:
        at = rng.integers(2, len(order))
        order[at:at] = order[at - 2 : at]
    return np.array(order)


def write_demo(root: Path) -> None:
    rng = np.random.default_rng(SEED)
    (root / "groundTruth").mkdir(parents=True)
    for activity, labels in ACTIVITIES.items():
        (root / "features" / activity).mkdir(parents=True)
        ways = rng.normal(0, 0.5, (2, len(labels), WIDTH))
        usual_frames = rng.uniform(40, 130, len(labels))
        for number in range(1, RECORDINGS + 1):
            transcript = _transcript(rng, len(labels))
            lengths = usual_frames[transcript] * rng.lognormal(0, 0.35, len(transcript))
            truth = np.repeat(transcript, lengths.astype(int))
            centres = np.where(np.isin(labels, TWO_WAYS)[:, None], ways[number % 2], ways[0])
            drift = np.linspace(-1, 1, len(truth))[:, None] * rng.normal(0, 0.3, WIDTH)
            offset = rng.normal(0, 0.5, WIDTH)
            features = centres[truth] + slow_noise(rng, len(truth), WIDTH, 0.85) + drift + offset
            name = f"{activity}_{number:02}"
            np.save(root / "features" / activity / f"{name}.npy", features.astype(np.float16))
            (root / "groundTruth" / name).write_text("".join(f"{labels[step]}\n" for step in truth))
