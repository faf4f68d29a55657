"""The default HVQ. Decoding over time finds the codes; the encoder then learns to tell them."""

from collections.abc import Sequence

import numpy as np

from pipeline.segmentation.decoding.chains import count_transitions, learned_chain
from pipeline.segmentation.methods.hvq.config import Hvq
from pipeline.segmentation.methods.hvq.corpus import Corpus
from pipeline.segmentation.methods.hvq.discovery import discover
from pipeline.segmentation.methods.hvq.em import held_out_scores
from pipeline.segmentation.methods.hvq.encoder import Encoder, halfway, train_encoder
from pipeline.segmentation.methods.hvq.front_end import SMOOTHING
from pipeline.segmentation.methods.hvq.scoring import front_end_weights
from pipeline.segmentation.methods.hvq.solution import Solution
from pipeline.segmentation.methods.hvq.teaching import learn
from pipeline.segmentation.methods.method import EpochHook, Fit, Settings, one_hot
from pipeline.segmentation.scores import Chain
from pipeline.segments import Floats, Ints

DETAIL = 0.7  # the weight of single frames, which tell where within a tick a step changes
ANYWHERE = 0.1  # the odds that a recording starts, or ends, in the middle of the procedure
SHORTER, LONGER = 0.7, 1.5  # than any in training, and a recording is no longer one whole go


def fit(recordings: Sequence[Floats], settings: Settings[Hvq], on_epoch: EpochHook) -> Fit:
    examples = settings.examples
    solution, reliability, findings = (
        learn(recordings, examples, settings) if examples else discover(recordings, settings)
    )
    corpus, (hierarchy, posteriors) = solution.view.corpus, solution.nested
    codes, code_steps = posteriors.argmax(axis=1), hierarchy[:, -1]
    chain = _chain(solution, codes, settings.order == "fixed" and not examples)
    whitening, centres = held_out_scores(corpus, posteriors)[0]
    lengths = solution.view.frames
    fixed_weights = front_end_weights(solution.view.front_end) | {
        "whitening": whitening,
        "evidence": np.array([solution.evidence]),
        "detail": np.array([DETAIL]),
        "clock": np.array([solution.clock / 2]),
        "clock_frames": np.array([SHORTER * lengths.min(), LONGER * lengths.max()]),
        "usual_progress": corpus.progress @ posteriors / (posteriors.sum(axis=0) + 1e-6),
    }
    encoder = Encoder(centres).to(settings.device)
    losses: list[float] = []

    def snapshot() -> Fit:
        return Fit(
            halfway(encoder, centres) | fixed_weights,
            hierarchy,
            solution.one_pass,
            chain,
            losses=losses,
            pooling=solution.view.pooling,
            reliability=reliability,
            blur=SMOOTHING - 1,
            findings=findings,
        )

    if settings.options.encoder:
        whitened, rng = (
            Corpus(corpus.ticks @ whitening, corpus.bounds),
            np.random.default_rng(settings.seed),
        )
        for loss in train_encoder(encoder, whitened, codes, code_steps, settings.epochs, rng):
            losses.append(loss)
            on_epoch(snapshot)
    return snapshot()


def _chain(solution: Solution, codes: Ints, forwards: bool) -> Chain:
    """How the finest codes follow one another. A new recording may depart from it at a price."""
    hierarchy, bounds = solution.nested.hierarchy, solution.view.corpus.bounds
    assigned = one_hot(codes, len(hierarchy))
    rank = hierarchy[:, -1] if forwards else None
    chain = learned_chain(count_transitions(assigned, bounds), assigned, bounds, rank)
    shares = assigned.mean(axis=0, dtype=np.float64)
    return Chain(
        chain.start + ANYWHERE * shares,
        chain.transitions,
        chain.end + ANYWHERE * shares @ chain.end,
    )
