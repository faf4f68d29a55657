"""FIFA (Souri et al., GCPR 2021): segment lengths by gradient descent on soft masks.

Segment n has the mask sigmoid(s·(t − start)) · sigmoid(s·(stop − t)), and the energy is the
masked sum of its frames' costs. The gradient has a closed form, and a boundary feels only the
frames near it.
"""

import numpy as np
from numba import njit

from pipeline.segmentation.decoding.config import PAPER_SHARPNESS
from pipeline.segments import Floats, Ints

REACH = 10.0  # beyond this many mask widths a boundary's pull is below 1e-4 of its peak
PAPER_PRIOR, PAPER_RATE, PAPER_ITERATIONS = 0.001, 0.6, 100
FRAME_SHARP = 4.0  # per frame: the mask goes from 0.12 to 0.88 across one frame
BLUNTING, ITERATIONS = 2.0, 12  # each round's mask is this much sharper, and takes this many steps


@njit(cache=True, fastmath=True, error_model="numpy")
def _pull(cost: Floats, edge: float, far: float, decay: Floats, sharpness: float) -> float:
    """d/d(edge) of Σ cost[t] · mask[t], for the segment between `edge` and `far`.

    Positions are in frames, and decay[j] = exp(−sharpness·j) spares an exponential a frame.
    """
    first = max(0, int(np.ceil(edge - REACH / sharpness)))
    count = min(len(cost), int(np.floor(edge + REACH / sharpness)) + 1) - first
    if count <= 0:
        return 0.0
    scale = np.float32(np.exp(sharpness * (edge - first)))
    length = np.float32(np.exp(-min(sharpness * abs(far - edge), 40.0)))
    near, total, one = cost[first : first + count], np.float32(0), np.float32(1)
    if far >= edge:
        for j in range(count):
            odds = scale * decay[j]
            total += near[j] * odds * odds / ((one + odds) * (one + odds) * (odds + length))
        return -sharpness * float(total)
    for j in range(count):
        odds = scale * decay[j]
        total += near[j] * odds / ((one + odds) * (one + odds) * (one + odds * length))
    return sharpness * float(total)


@njit(cache=True)
def _decay(frames: int, sharpness: float) -> Floats:
    span = min(frames, int(2 * REACH / sharpness) + 2)
    return np.exp(-sharpness * np.arange(span)).astype(np.float32)


@njit(cache=True)
def _descend_paper(
    costs: Floats, log_lengths: Floats, expected: Floats, sharpness: float, iterations: int
) -> Floats:
    segments, frames = costs.shape
    span = max(1, frames - 1)  # frame times run from 0 to 1
    decay = _decay(frames, sharpness / span)
    for _ in range(iterations):
        lengths = np.exp(log_lengths)
        stops = np.cumsum(lengths) * span
        later = 0.0  # lengthening a segment moves every later start and stop
        for n in range(segments - 1, -1, -1):
            start = stops[n] - lengths[n] * span
            stop = max(stops[n], start + 1e-9)
            later += _pull(costs[n], stop, start, decay, sharpness / span)
            gradient = later * span / costs.size + np.sign(stops[-1] - span)
            gradient += PAPER_PRIOR * np.sign(lengths[n] - expected[n])
            log_lengths[n] -= PAPER_RATE * gradient * lengths[n]
            later += _pull(costs[n], start, stop, decay, sharpness / span)
    return np.exp(log_lengths)


def paper_stops(
    log_probabilities: Floats,
    counts: Ints,
    mean_frames: Floats,
    sharpness: float | None,
    iterations: int = PAPER_ITERATIONS,
) -> Ints:
    """The release's FIFA: every step in order, from the recording's own counts of them."""
    frames = len(log_probabilities)
    costs = np.ascontiguousarray(-log_probabilities.T, np.float32)
    start, expected = np.log(counts / frames + 1e-16), mean_frames.astype(np.float64) / frames
    lengths = _descend_paper(costs, start, expected, sharpness or PAPER_SHARPNESS, iterations)
    return np.rint(np.cumsum(lengths) / lengths.sum() * frames).astype(np.int64)


@njit(cache=True, nogil=True)
def _descend(costs: Floats, transcript: Ints, edges: Floats, sharpness: float) -> None:
    """Move the inner edges in place. Each step is scaled by the mask's width."""
    decay = _decay(costs.shape[1], sharpness)
    rates, slopes = np.full(len(edges), 1 / sharpness), np.zeros(len(edges))
    for _ in range(ITERATIONS):
        for n in range(1, len(transcript)):
            slope = _pull(costs[transcript[n - 1]], edges[n], edges[n - 1], decay, sharpness)
            slope += _pull(costs[transcript[n]], edges[n], edges[n + 1], decay, sharpness)
            if slope * slopes[n] < 0:  # stepped over a minimum
                rates[n] /= 2
            slopes[n] = slope
            edges[n] = min(
                max(edges[n] - rates[n] * np.sign(slope), edges[n - 1] + 1), edges[n + 1] - 1
            )


def refined_stops(
    log_scores: Floats, transcript: Ints, stops: Ints, doubt: float, sharpness: float | None = None
) -> Ints:
    """Move the stops, which may be `doubt` frames off, to where the (frames, states) scores say.

    The masks start about that blunt and sharpen until they resolve single frames, or until they
    reach `sharpness`, which is per recording length as in the paper.
    """
    frames = len(log_scores)
    by_state = np.ascontiguousarray(log_scores.T, np.float32)
    costs = by_state.max(axis=0) - by_state
    final = min(sharpness / frames, FRAME_SHARP) if sharpness else FRAME_SHARP
    edges = np.concatenate(([0], stops)) - 0.5  # a stop lies between two frames
    rounds = max(0, int(np.ceil(np.log(final * doubt) / np.log(BLUNTING))))
    for blunter in range(rounds, -1, -1):
        _descend(costs, transcript.astype(np.int64), edges, final / BLUNTING**blunter)
    moved = np.ceil(edges[1:]).astype(np.int64)
    if sharpness and _energy(costs, transcript, moved) > _energy(costs, transcript, stops):
        return stops  # masks wider than the segments have their minimum elsewhere
    return moved


def _energy(costs: Floats, transcript: Ints, stops: Ints) -> float:
    """Under hard masks."""
    states = np.repeat(transcript, np.diff(stops, prepend=0))
    return float(costs[states, np.arange(len(states))].sum(dtype=np.float64))
