"""Train one activity's model, by any method, from arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import median
from typing import Any

import numpy as np

from pipeline.config import Config
from pipeline.nn.streams import working_on
from pipeline.segmentation.decoding.chains import free_chain, ordered_chain
from pipeline.segmentation.effective import method_options, training_parameters
from pipeline.segmentation.examples import Examples
from pipeline.segmentation.methods.declaration import OnDemand
from pipeline.segmentation.methods.method import Findings, Fit, Settings
from pipeline.segmentation.methods.registry import load_method
from pipeline.segmentation.model import Model
from pipeline.segmentation.scores import FrameScores, Structure, frames_per_tick, step_frames
from pipeline.segments import Floats
from pipeline.support.errors import UserError
from pipeline.support.reuse import Reuse
from pipeline.support.threads import one_thread, side_by_side

SKIP = 0.05  # the odds of passing over a step, in a chain that was not learned


@dataclass
class Trained:
    model: Model
    scores: list[FrameScores]
    sizes: list[int]  # of the codebooks, fine to coarse
    losses: list[float]
    step_curve: dict[int, float]  # the merit of each number of steps, if it was chosen here
    findings: Findings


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
    default = training_parameters(config).get("vq.codebooks")
    return config.vq.sizes(steps, default) if default else [steps]


def model_parameters(config: Config, seed: int) -> dict[str, Any]:
    """What makes one model of an activity differ from another with as many steps."""
    params = training_parameters(config)
    del params["data.steps"]  # which may name other activities too
    return params | {"seed": seed} if "seed" in params else params


def train_activity(
    sequences: Sequence[Floats],
    config: Config,
    steps: int | None,
    seed: int,
    device: str,
    threads: int = 1,
    on_epoch: Callable[[Trained], None] | None = None,
    *,
    examples: Examples | None = None,
    fps: float | None = None,
    reuse: Reuse | None = None,
) -> Trained:
    name, reuse = config.train.method, reuse or Reuse()
    method, params = load_method(name), model_parameters(config, seed)

    def finish(fit: Fit) -> Trained:
        score = method.scorer(fit.weights, device)
        if isinstance(method.fit, OnDemand) and device == "cpu":
            scores = list(side_by_side([partial(score, x) for x in sequences], threads))
        else:  # a user's scorer may not be safe for threads, and a GPU's stream belongs to one
            scores = list(map(score, sequences))
        _check(name, fit, scores[0], len(sequences[0]), settings.steps)
        structure = _structure(fit, scores, settings)
        model = Model(name, sequences[0].shape[1], fit.weights, structure, trained_with=params)
        return Trained(model, scores, settings.sizes, fit.losses, curve, fit.findings)

    if isinstance(method.fit, OnDemand):
        method.fit.load()  # `one_thread` covers only the libraries that are loaded
    with working_on(device), one_thread():
        curve: dict[int, float] = {}
        if steps is None:
            from pipeline.segmentation.methods.hvq.step_count import choose_steps

            steps, curve = reuse(choose_steps, sequences, config.train.pooling, threads=threads)
        settings = Settings(
            codebook_sizes(config, steps, list(map(len, sequences)), "this activity"),
            method_options(config),
            params,
            seed,
            device,
            config.train.pooling or frames_per_tick(median(map(len, sequences)), steps),
            threads,
            examples,
            fps,
            reuse,
        )
        return finish(
            method.fit(sequences, settings, lambda now: on_epoch and on_epoch(finish(now())))
        )


def _check(method: str, fit: Fit, scores: FrameScores, frames: int, steps: int) -> None:
    """The compiled decoders check no bounds, and the method may be a user's first draft."""
    expected = frames, len(fit.hierarchy) if fit.chain else steps
    if scores.log_scores.shape != expected:
        raise UserError(
            f"train.method={method}: its scores have the shape {scores.log_scores.shape}, "
            f"not {expected}; give a row for each frame and a column for each step"
        )


def _gap(log_scores: Floats) -> float:
    return float(log_scores.max(axis=1).mean() - log_scores.mean())


def _structure(fit: Fit, scores: list[FrameScores], settings: Settings[Any]) -> Structure:
    parents, steps, pooling = fit.hierarchy[:, -1], settings.steps, fit.pooling or settings.pooling
    counts = np.stack([step_frames(s, fit.hierarchy, steps) for s in scores])
    having = np.count_nonzero(counts, axis=0)
    mean_frames = np.where(
        having, counts.sum(axis=0) / np.maximum(having, 1), counts.sum() / max(1, having.sum()) or 1
    )
    gap = np.mean([_gap(s.log_scores[::pooling].astype(float)) for s in scores])
    ticks = float(np.mean([s.frames for s in scores])) / pooling
    ordered = settings.order == "fixed" or (fit.ordered and settings.order == "auto")
    return Structure(
        fit.hierarchy,
        parents if fit.chain else np.arange(steps),
        fit.chain or (ordered_chain(steps, ticks, SKIP) if ordered else free_chain(steps, ticks)),
        pooling,
        mean_frames,
        fit.temperature or 0.5 / max(float(gap), 1e-6),
        ordered,
        fit.reliability,
        fit.blur,
    )
