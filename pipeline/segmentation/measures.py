"""Measures of a segmentation that need only the features, so they apply to any method.

They compare results on the same recordings with the same number of steps.
"""

from collections.abc import Sequence

import numpy as np

from pipeline.segmentation.decoding.chains import count_transitions, learned_chain
from pipeline.segmentation.methods.hvq.config import Hvq
from pipeline.segmentation.methods.hvq.corpus import Corpus, run_bounds, spread_sample, unit_rows
from pipeline.segmentation.methods.hvq.em import held_out_scores
from pipeline.segmentation.methods.hvq.view import view_of
from pipeline.segmentation.methods.method import one_hot
from pipeline.segmentation.scores import frames_per_tick
from pipeline.segments import Floats, Ints, Segments

MAX_RECORDINGS, MAX_SEGMENTS = 32, 3000


def label_free_measures(
    recordings: Sequence[Floats], steps: Sequence[Segments]
) -> dict[str, float]:
    """Unassigned frames (step -1) count as one more step."""
    chosen = spread_sample(len(recordings), MAX_RECORDINGS)
    pooling = frames_per_tick(float(np.median(list(map(len, recordings)))))
    corpus = view_of([recordings[i] for i in chosen], pooling, 0, Hvq()).corpus
    pooled_steps = np.concatenate([steps[i].to_frames()[::pooling] for i in chosen])
    used, labels = np.unique(pooled_steps, return_inverse=True)
    posteriors = one_hot(labels, len(used))
    return {
        "segments_per_recording": float(np.mean([len(segments) for segments in steps])),
        "sequence_gain": _sequence_gain(corpus, posteriors),
        "neighbour_agreement": _neighbour_agreement(corpus, labels),
    }


def _sequence_gain(corpus: Corpus, posteriors: Floats) -> float:
    """Held-out log-likelihood per tick, less the cost of describing the step changes."""
    fit = np.sum(posteriors * held_out_scores(corpus, posteriors)[1])
    counts = count_transitions(posteriors, corpus.bounds)
    changes = np.sum(counts * np.log(learned_chain(counts, posteriors, corpus.bounds).transitions))
    return float((fit + changes) / len(posteriors))


def _neighbour_agreement(corpus: Corpus, labels: Ints) -> float:
    """How far above chance the most similar segment of another recording has the same step."""
    bounds = run_bounds(labels, corpus)
    kept = spread_sample(len(bounds) - 1, MAX_SEGMENTS)
    means = unit_rows(np.add.reduceat(corpus.ticks, bounds[:-1])[kept])
    starts, lengths = bounds[kept], np.diff(bounds)[kept]
    recording = np.searchsorted(corpus.bounds, starts, side="right")
    nearest = np.where(recording[:, None] == recording, -2, means @ means.T).argmax(axis=1)
    agreeing = np.average(labels[starts] == labels[starts[nearest]], weights=lengths)
    chance = np.sum((np.bincount(labels) / len(labels)) ** 2)
    return float((agreeing - chance) / max(1 - chance, 1e-9))
