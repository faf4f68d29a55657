"""Train one activity's model, by any method, from arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from pipeline.config import Config
from pipeline.errors import UserError
from pipeline.model import Model
from pipeline.models.method import Fit, Settings, load_method
from pipeline.scores import TICKS, Chain, FrameScores, Structure
from pipeline.segments import Floats
from pipeline.threads import one_thread

PARAMS = ("data.steps", "vq", "train", "asot", "decode.order")
DEFAULT_CODEBOOKS: dict[str, list[int | str]] = {"hvq": ["2K", "K"], "hvq-paper": ["2K", "K"]}
SKIP = 0.05  # the odds of passing over a step, in a chain that was not learned


@dataclass
class Trained:
    model: Model
    scores: list[FrameScores]
    losses: list[float]
    step_curve: dict[int, float] = field(
        default_factory=dict
    )  # behind an automatic number of steps


def requested_steps(config: Config, activity: str, label_count: int | None) -> int | None:
    """The number of steps that the parameters ask for; None leaves it to the data."""
    stated = config.data.steps
    steps = stated.get(activity) if isinstance(stated, dict) else stated
    if steps == "labels":
        if label_count is None:
            raise UserError(
                f"data.steps=labels, but not every recording of {activity} has labels; "
                "use a number or auto"
            )
        steps = label_count
    if config.vq.steps is not None:
        if isinstance(steps, int) and steps != config.vq.steps:
            raise UserError(
                f"vq.codebooks={config.vq.codebooks} means {config.vq.steps} steps, but data.steps "
                f"gives {activity} {steps}; change one, or end the list with K"
            )
        return config.vq.steps
    steps = label_count if steps is None else steps
    if steps == 1:
        raise UserError(
            f"data.steps: the labels of {activity} name only one step; use a number or auto"
        )
    return steps if isinstance(steps, int) else None


def codebook_sizes(config: Config, steps: int, frames: Sequence[int], activity: str) -> list[int]:
    if steps > max(frames):
        key = "vq.codebooks" if config.vq.steps else "data.steps"
        raise UserError(
            f"{key}: {steps} steps are more than the {max(frames)} frames of the longest recording "
            f"of {activity}; ask for fewer"
        )
    default = DEFAULT_CODEBOOKS.get(config.train.method)
    return config.vq.sizes(steps, default) if default else [steps]


def train_activity(
    sequences: Sequence[Floats],
    config: Config,
    steps: int | None,
    seed: int,
    device: str,
    on_epoch: Callable[[Trained], None] | None = None,
) -> Trained:
    name = config.train.method
    method = load_method(name)

    def finish(fit: Fit) -> Trained:
        scores = list(map(method.scorer(fit.weights, device), sequences))
        structure = _structure(fit, scores, settings)
        return Trained(
            Model(name, sequences[0].shape[1], fit.weights, structure), scores, fit.losses, curve
        )

    with one_thread():
        curve: dict[int, float] = {}
        if steps is None:
            from pipeline.models.step_count import choose_steps

            steps, curve = choose_steps(sequences, config.decode.order)
        settings = Settings(
            codebook_sizes(config, steps, list(map(len, sequences)), "this activity"),
            seed,
            config.train.epochs,
            config.decode.order,
            config.train.classifier,
            config.asot.preset,
            device,
        )
        return finish(
            method.fit(sequences, settings, lambda now: on_epoch and on_epoch(finish(now())))
        )


def _structure(fit: Fit, scores: list[FrameScores], settings: Settings) -> Structure:
    parents, steps = fit.hierarchy[:, -1], settings.steps
    counts = np.stack([np.bincount(parents[s.codes], minlength=steps) for s in scores])
    having = np.count_nonzero(counts, axis=0)
    mean_frames = np.where(
        having, counts.sum(axis=0) / np.maximum(having, 1), counts[counts > 0].mean()
    )
    gap = np.mean([s.log_scores.max(axis=1).mean() - s.log_scores.mean() for s in scores])
    ordered = settings.order == "fixed" or (fit.ordered and settings.order == "auto")
    return Structure(
        fit.hierarchy,
        parents if fit.chain else np.arange(steps),
        fit.chain or plain_chain(steps, ordered),
        mean_frames,
        fit.temperature or 0.5 / max(float(gap), 1e-6),
        ordered,
    )


def plain_chain(steps: int, ordered: bool) -> Chain:
    """For a method that learns no transitions: steps last about equally long."""
    leave = np.log(min(0.5, steps / TICKS))
    ahead = np.arange(steps) - np.arange(steps)[:, None]
    if not ordered:
        return Chain(
            np.zeros(steps), np.where(ahead == 0, 0, leave - np.log(steps - 1)), np.zeros(steps)
        )
    skips = np.arange(steps) * np.log(SKIP)
    moves = np.where(ahead > 0, leave + (ahead - 1) * np.log(SKIP), -np.inf)
    return Chain(skips, np.where(ahead == 0, 0, moves), skips[::-1])
