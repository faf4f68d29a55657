"""Decode one recording's frame scores by the chosen method."""

from dataclasses import dataclass

import numpy as np

from pipeline.config import Config
from pipeline.decoding.fifa import paper_stops, refined_stops
from pipeline.decoding.transport import PRESETS, transport_plan
from pipeline.decoding.viterbi import best_path, best_stops
from pipeline.scores import FrameScores, Structure, pool, step_scores, tick_starts
from pipeline.segments import NONE, Floats, Segments

PARAMS = ("decode", "fifa", "asot")


@dataclass(frozen=True)
class Decoded:
    steps: Segments
    confidence: Floats  # of each segment, from 0 to 1
    codes: Segments  # the finest codes


def _log_softmax(scores: Floats) -> Floats:
    shifted = scores - scores.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def _chain_states(scores: FrameScores, structure: Structure) -> Segments:
    """The likeliest states under the model's chain, with boundaries on whole ticks."""
    starts = tick_starts(scores.frames)
    path = best_path(pool(scores.log_scores, starts), structure.chain)
    return Segments.from_stops(np.append(starts[1:], scores.frames), path)


def _fifa_states(scores: FrameScores, structure: Structure, sharpness: float | None) -> Segments:
    rough = _chain_states(scores, structure)
    tick = scores.frames / len(tick_starts(scores.frames))
    return Segments.from_stops(
        refined_stops(scores.log_scores, rough.values, rough.stops, tick, sharpness), rough.values
    )


def _steps_and_codes(
    scores: FrameScores, structure: Structure, config: Config
) -> tuple[Segments, Segments | None]:
    method, every_step = config.decode.method, np.arange(structure.steps)
    transcript_known = structure.ordered and scores.frames >= structure.steps
    if method == "fifa" or (method == "viterbi" and not transcript_known):
        fifa = method == "fifa"
        states = (
            _fifa_states(scores, structure, config.fifa.sharpness)
            if fifa
            else _chain_states(scores, structure)
        )
        steps = Segments.from_stops(states.stops, structure.state_steps[states.values])
        return steps, states if len(structure.state_steps) == len(structure.hierarchy) else None

    by_step = step_scores(scores.log_scores, structure)
    if method == "viterbi":
        lengths = structure.mean_frames / structure.mean_frames.sum() * scores.frames
        return Segments.from_stops(best_stops(by_step, lengths), every_step), None
    if method == "fifa-paper":
        counts = np.bincount(structure.hierarchy[scores.codes, -1], minlength=structure.steps)
        stops = paper_stops(
            _log_softmax(by_step), counts, structure.mean_frames, config.fifa.sharpness
        )
        return Segments.from_stops(stops, every_step), None
    if method == "asot":
        cost = structure.temperature * (by_step.max() - by_step)
        by_step = transport_plan(cost, PRESETS[config.asot.preset].decoding)
    return Segments.from_frames(by_step.argmax(axis=1)), None


def decode_recording(scores: FrameScores, structure: Structure, config: Config) -> Decoded:
    steps, codes = _steps_and_codes(scores, structure, config)
    means = step_scores(pool(scores.log_scores, steps.starts), structure)
    confidence = np.exp(_log_softmax(means))[np.arange(len(steps)), steps.values]
    return Decoded(
        steps,
        np.where(steps.values == NONE, 0, confidence),
        codes or Segments.from_frames(scores.codes),
    )
