"""What `train.examples` asks for: which recordings teach the model, and how many steps it has."""

from collections.abc import Collection, Mapping

from pipeline.config import Config
from pipeline.segmentation.examples import Examples
from pipeline.segments import NONE
from pipeline.support.console import note
from pipeline.support.errors import UserError
from pipeline.support.files import digest


def drawn(labelled: Collection[str], count: int, seed: int, activity: str) -> list[str]:
    """At random, but so that a larger count keeps the draw and a new recording rarely alters it."""
    if count > len(labelled):
        raise UserError(
            f"train.examples={count}, but {activity} has only {len(labelled)} labelled "
            "recording(s) to learn from; ask for fewer, or for all"
        )
    return sorted(sorted(labelled, key=lambda name: digest(seed, name))[:count])


def steps_with(examples: Examples, config: Config, activity: str) -> int:
    """A step for each of the examples' labels, and any more that the parameters ask for."""
    stated = config.data.steps
    stated = stated.get(activity) if isinstance(stated, dict) else stated
    asked = config.vq.steps or (stated if isinstance(stated, int) else 0)
    if config.vq.steps and config.vq.steps < examples.labels:
        raise UserError(
            f"vq.codebooks={config.vq.codebooks} means {asked} steps, but the examples of "
            f"{activity} have {examples.labels} labels; end the list with K"
        )
    if 0 < asked < examples.labels:
        note(
            f"data.steps asks for {asked} steps, but {activity} gets one for each of the "
            f"{examples.labels} labels in its examples."
        )
    background = any((frames == NONE).any() for frames in examples.frames.values())
    if not examples.labels or max(asked, examples.labels) + background < 2:
        raise UserError(
            f"train.examples: the examples of {activity} mark only one kind of frame; mark another "
            "label or some background, or set data.steps to have the other steps discovered"
        )
    return max(asked, examples.labels)


def every_name(names: Mapping[int, str], steps: int) -> list[str]:
    """Mended exports bring labels such as `step 2`, which an unnamed step must not merge with."""
    taken = set(names.values())
    unnamed = [f"step {n} (new)" if f"step {n}" in taken else f"step {n}" for n in range(steps)]
    return [names.get(n, unnamed[n]) for n in range(steps)]
