"""The default HVQ. Decoding over time finds the steps; the encoder and codes then learn them."""

from collections.abc import Sequence

import numpy as np
import torch
from numba import njit

from pipeline.nn.weights import restored, weights_of
from pipeline.segmentation.decoding.chains import (
    count_moves,
    learned_chain,
    ordered_chain,
    posteriors,
)
from pipeline.segmentation.methods.hvq.codebook import fit_centres, refine
from pipeline.segmentation.methods.hvq.corpus import Corpus, moving_average, spread_sample
from pipeline.segmentation.methods.hvq.encoder import Encoder, train_encoder
from pipeline.segmentation.methods.hvq.front_end import (
    SAMPLE_RECORDINGS,
    SMOOTHING,
    FrontEnd,
    fit_front_end,
)
from pipeline.segmentation.methods.hvq.hierarchy import nest
from pipeline.segmentation.methods.hvq.merging import cut_chain
from pipeline.segmentation.methods.hvq.search import (
    CHAIN_SKIP,
    STEP_ROUNDS,
    Finding,
    by_time,
    fit_chain,
    search,
)
from pipeline.segmentation.methods.method import (
    EpochHook,
    Fit,
    Scorer,
    Settings,
    Weights,
    one_hot,
    time_order,
)
from pipeline.segmentation.scores import FrameScores, pool
from pipeline.segments import Floats, Ints
from pipeline.support.parameters import Parameters

MOST_RECORDINGS = 1000  # to learn from; the encoder sees no more ticks than these hold
SCORE_SCALE = 0.25  # the encoder's windows overlap, so neighbouring ticks repeat their evidence
DETAIL = 2.0  # the weight of single frames, which tell where within a tick a step changes


def fit(sequences: Sequence[Floats], settings: Settings[Parameters], on_epoch: EpochHook) -> Fit:
    rng = np.random.default_rng(settings.seed)
    front_end = fit_front_end(sequences, settings.pooling)
    pooled = [front_end(sequences[i]) for i in spread_sample(len(sequences), MOST_RECORDINGS)]
    corpus = Corpus.join(pooled)
    sample = Corpus.join([pooled[i] for i in spread_sample(len(pooled), SAMPLE_RECORDINGS)])

    finding = search(sample, settings.steps, settings.order, rng, settings.threads)
    labels, hierarchy = nest(corpus, _assign_steps(corpus, finding, settings), settings.sizes)
    shares, code_steps = one_hot(labels, len(hierarchy)), hierarchy[:, -1]
    if finding.chained:
        chain = ordered_chain(len(hierarchy), len(labels) / len(pooled), CHAIN_SKIP)
    else:
        rank = code_steps if settings.order == "fixed" else None
        chain = learned_chain(count_moves(shares, corpus.bounds), shares, corpus.bounds, rank)

    whitening, centres = fit_centres(corpus, shares)
    encoder = Encoder(centres).to(settings.device)
    losses: list[float] = []

    def snapshot() -> Fit:
        weights = weights_of(encoder, "encoder.") | {
            "pooling": np.array([front_end.pooling]),
            "floor": front_end.floor,
            "projection": front_end.projection,
            "whitening": whitening,
        }
        return Fit(weights, hierarchy, finding.chained, chain, losses=losses)

    whitened = Corpus(corpus.ticks @ whitening, corpus.bounds)
    for loss in train_encoder(encoder, whitened, labels, code_steps, settings.epochs, rng):
        losses.append(loss)
        on_epoch(snapshot)
    return snapshot()


def _assign_steps(corpus: Corpus, finding: Finding, settings: Settings[Parameters]) -> Ints:
    """Carry what was found on a sample over to all recordings, and number the steps by time."""
    if finding.chained:
        chain = finding.codebook
        if len(chain.shares) < len(corpus.ticks):
            chain = fit_chain(corpus, settings.steps)
        return cut_chain(chain, settings.steps)[chain.labels]
    found = finding.codebook
    closeness = corpus.ticks @ found.whitening @ found.centres.T - 0.5 * (found.centres**2).sum(
        axis=1
    )
    shares = posteriors(closeness, corpus.bounds, found.chain, with_moves=False)[0]
    shares = shares[:, time_order(corpus.progress, shares)]
    if settings.order == "fixed":
        starts, rank = (shares, by_time(corpus, settings.steps)), np.arange(settings.steps)
        fits = (refine(corpus, start, 2 * STEP_ROUNDS, rank=rank) for start in starts)
        return max(fits, key=lambda codebook: codebook.log_likelihood).labels
    shares = refine(corpus, shares, STEP_ROUNDS).shares
    return shares[:, time_order(corpus.progress, shares)].argmax(axis=1)


def scorer(weights: Weights, device: str) -> Scorer:
    """Always on the CPU: it is quick, and a saved model then repeats the run's segments exactly."""
    pooling = int(weights["pooling"][0])
    front_end = FrontEnd(pooling, weights["floor"], weights["projection"])
    encoder = restored(lambda _: Encoder(weights["encoder.codes"]), weights, "cpu", "encoder.")

    directions = weights["whitening"] @ weights["encoder.codes"].T * (SCORE_SCALE * DETAIL)

    def score(features: Floats) -> FrameScores:
        ticks, detail = front_end.with_frames(features, directions)
        embedded = encoder(torch.from_numpy(ticks @ weights["whitening"]))
        tick_scores = (SCORE_SCALE * embedded).log_softmax(dim=1).numpy()
        # The ticks give the slow part of the frames' scores, and the frames only what ticks blur.
        blurred = moving_average(pool(detail, np.arange(0, len(detail), pooling)), SMOOTHING)
        log_scores = _add_between_ticks(detail, tick_scores - blurred, pooling)
        codes = tick_scores.argmax(axis=1).repeat(pooling)[: len(features)]
        return FrameScores(log_scores.clip(-1e4, 1e4).astype(np.float16), codes, tick_scores)

    return score


@njit(cache=True)
def _add_between_ticks(frames: Floats, ticks: Floats, pooling: int) -> Floats:
    """Add the ticks' values, interpolated to the frames, in place."""
    for frame in range(len(frames)):
        position = min(max((frame + 0.5) / pooling - 0.5, 0), len(ticks) - 1)
        before = int(position)
        after, part = min(before + 1, len(ticks) - 1), np.float32(position - before)
        for code in range(frames.shape[1]):
            frames[frame, code] += ticks[before, code] + part * (
                ticks[after, code] - ticks[before, code]
            )
    return frames
