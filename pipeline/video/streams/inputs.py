"""Cut a network's input from a clip. Inputs are time × channels × height × width."""

from collections.abc import Iterable

import numpy as np

from pipeline.segments import Floats
from pipeline.video.flow import mirrored, stack_fields
from pipeline.video.streams.design import Design
from pipeline.video.streams.moments import UNIT_SIDE, FrameSource

JITTER = 0.1  # the most by which a colour channel is scaled in training


def _flow(clip: FrameSource, indices: Iterable[int], backward: bool, design: Design) -> Floats:
    fields = [clip.field(min(max(index, 1), clip.frames - 1), backward) for index in indices]
    follow = design.stacking == "trajectory"
    return stack_fields(fields, follow, design.subtract_mean, design.side / UNIT_SIDE)


def stream_input(
    clip: FrameSource, stream: str, centre: int, length: int, design: Design
) -> Floats:
    """Whole frames around frame `centre`. Beyond the clip, the nearest one is repeated."""
    start = centre - length // 2
    if stream == "rgb":
        wanted = np.arange(start, start + length) if design.family == "i3d" else np.array([centre])
        images = [clip.image(index) for index in wanted.clip(0, clip.frames - 1)]
        return np.array(images, np.float32).transpose(0, 3, 1, 2)
    if not design.bidirectional:
        return _flow(clip, range(start + 1, start + length + 1), False, design)
    behind = _flow(clip, range(centre, start, -1), True, design)[::-1]
    ahead = _flow(clip, range(centre + 1, start + length + 1), False, design)
    return np.concatenate([behind, ahead])


def _crop(x: Floats, size: int, down: float, across: float) -> Floats:
    """`down` and `across` run from 0 to 1 over the room that the crop leaves."""
    top, left = round(down * (x.shape[2] - size)), round(across * (x.shape[3] - size))
    return x[:, :, top : top + size, left : left + size]


def _mirror(x: Floats, stream: str) -> Floats:
    return mirrored(x) if stream == "flow" else x[..., ::-1]


def training_input(
    clip: FrameSource, stream: str, design: Design, rng: np.random.Generator
) -> Floats:
    whole = stream_input(clip, stream, int(rng.integers(clip.frames)), design.frames, design)
    x = _crop(whole, design.size, rng.random(), rng.random())
    if design.flip and rng.random() < 0.5:
        x = _mirror(x, stream)
    if stream == "rgb":
        x = np.minimum(x * rng.uniform(1 - JITTER, 1 + JITTER, (3, 1, 1)), 255)
    return np.ascontiguousarray(x, np.float32)


def views(x: Floats, stream: str, design: Design, every: bool) -> Floats:
    """The centre crop, or with it the four corners and, where flips are allowed, all mirrored."""
    places = [(0.5, 0.5), *([(0, 0), (0, 1), (1, 0), (1, 1)] if every else [])]
    crops = [_crop(x, design.size, *place) for place in places]
    if every and design.flip:
        crops += [_mirror(crop, stream) for crop in crops]
    return np.array(crops)
