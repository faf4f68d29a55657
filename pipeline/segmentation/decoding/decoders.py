"""Decode one recording's frame scores by the chosen method."""

from dataclasses import dataclass

import numpy as np

from pipeline.config import Config
from pipeline.segmentation.decoding.certainty import confidences, log_softmax, without_background
from pipeline.segmentation.decoding.config import PRESETS
from pipeline.segmentation.decoding.fifa import paper_stops, refined_stops
from pipeline.segmentation.decoding.transport import transport_plan
from pipeline.segmentation.decoding.viterbi import best_path, best_stops
from pipeline.segmentation.scores import FrameScores, Structure, step_frames, step_scores
from pipeline.segments import Floats, Segments


@dataclass(frozen=True)
class Decoded:
    steps: Segments
    confidence: Floats  # of each segment, from 0 to 1
    codes: Segments  # the finest codes


def _along_chain(
    scores: FrameScores, ticks: Floats, structure: Structure, config: Config
) -> Segments:
    """The recording's own transcript of states. FIFA then moves its boundaries off the ticks."""
    tick_stops = np.minimum(np.arange(1, len(ticks) + 1) * structure.pooling, scores.frames)
    states = Segments.from_stops(tick_stops, best_path(ticks, structure.chain))
    if config.decoder != "fifa":
        return states
    states = _without_blur(states, structure)
    stops = refined_stops(
        scores.log_scores, states.values, states.stops, structure.pooling, config.fifa.sharpness
    )
    return Segments.from_stops(stops, states.values)


def _without_blur(states: Segments, structure: Structure) -> Segments:
    """Give each brief state to a lasting neighbour of the same step.

    Smoothing blurs a change of step, and a code may learn that blur. It fits the frames on both
    sides equally well, so it would hide the boundary.
    """
    lasting = np.flatnonzero(states.lengths > structure.blur * structure.pooling)
    if len(lasting) in (0, len(states.values)):
        return states
    visits = np.cumsum(np.diff(structure.state_steps[states.values], prepend=0) != 0)
    chosen = np.arange(len(visits))
    after = np.searchsorted(lasting, chosen)
    for near in (lasting.take(after - 1, mode="clip"), lasting.take(after, mode="clip")):
        chosen = np.where(visits[near] == visits, near, chosen)
    return Segments.from_stops(states.stops, states.values[chosen])


def _without_chain(scores: FrameScores, structure: Structure, config: Config) -> Segments:
    method, every_step = config.decoder, np.arange(structure.steps)
    by_step = step_scores(scores.log_scores.astype(np.float32), structure)
    if method == "viterbi":
        lengths = structure.mean_frames / structure.mean_frames.sum() * scores.frames
        return Segments.from_stops(best_stops(by_step, lengths), every_step)
    if method == "fifa-paper":
        counts = step_frames(scores, structure.hierarchy, structure.steps)
        stops = paper_stops(
            log_softmax(by_step), counts, structure.mean_frames, config.fifa.sharpness
        )
        return Segments.from_stops(stops, every_step)
    if method == "asot":
        cost = structure.temperature * (by_step.max() - by_step)
        by_step = transport_plan(cost, PRESETS[config.asot.preset].decoding)
    return Segments.from_frames(by_step.argmax(axis=1))


def decode_recording(scores: FrameScores, structure: Structure, config: Config) -> Decoded:
    ticks = scores.ticks(structure)
    method, codes = config.decoder, None
    one_transcript = structure.ordered and scores.frames >= structure.steps
    if method == "fifa" or (method == "viterbi" and not one_transcript):
        states = _along_chain(scores, ticks, structure, config)
        steps = Segments.from_stops(states.stops, structure.state_steps[states.values])
        codes = states if len(structure.state_steps) == len(structure.hierarchy) else None
    else:
        steps = _without_chain(scores, structure, config)
    if config.decode.background:
        steps = without_background(steps, ticks, structure, config.decode.background)
    return Decoded(
        steps, confidences(steps, ticks, structure), codes or Segments.from_frames(scores.codes)
    )
