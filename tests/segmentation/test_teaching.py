"""What the default method learns from labelled examples."""

import numpy as np
import pytest
from synthetic_steps import from_transcripts, mof

from benchmarks import examples as benchmark
from benchmarks.labelled_sets import read_labelled
from pipeline import Segmenter
from pipeline.segments import Segments

ORDERS = [np.random.default_rng(n).permutation(4).tolist() for n in range(8)]


def learn(features, examples, **options):
    return Segmenter(**options).fit(features, examples + [None] * (len(features) - len(examples)))


def right(truths, found):
    return np.mean(np.concatenate(truths) == np.concatenate(found))


def test_labels_may_group_what_looks_different():
    features, kinds = from_transcripts(ORDERS)
    truths = [kind % 2 for kind in kinds]
    assert right(truths, learn(features, truths[:2]).labels_) > 0.98


def test_marked_background_is_learned():
    features, kinds = from_transcripts(ORDERS)
    truths = [kind - 1 for kind in kinds]
    segmenter = learn(features, truths[:2])
    assert segmenter.n_steps_ == 3 and right(truths, segmenter.labels_) > 0.98


@pytest.mark.parametrize("frames", [1, 20])
def test_timestamps_and_stretches_leave_the_rest_unknown(frames):
    features, truths = from_transcripts(ORDERS)
    examples = [np.full(len(truth), np.nan) for truth in truths[:2]]
    for marks, truth in zip(examples, truths, strict=False):
        for start, _, label in Segments.from_frames(truth).rows():
            marks[start + 25 : start + 25 + frames] = label
    assert right(truths, learn(features, examples).labels_) > 0.97


def test_the_first_minutes_of_a_long_log_are_enough():
    (log,), (truth,) = from_transcripts([np.concatenate(ORDERS * 20)], shortest=30)
    marks = np.where(np.arange(len(truth)) < 600, truth, np.nan)
    assert right([truth], learn([log], [marks]).labels_) > 0.97


def test_steps_beyond_the_labels_are_discovered():
    features, truths = from_transcripts(ORDERS)
    segmenter = learn(features, [np.where(t < 2, t, np.nan) for t in truths[:2]], steps=4)
    steps = [segmenter.segment(x).steps.to_frames() for x in features]
    assert mof(truths, steps) > 97
    assert (
        right([t[t < 2] for t in truths], [s[t < 2] for s, t in zip(steps, truths, strict=True)])
        > 0.97
    )


@pytest.mark.parametrize(("name", "least"), [("suturing", 75), ("mad", 80), ("finch", 90)])
def test_three_real_examples(shared, name, least):
    features, truths = read_labelled(shared / name)
    _, found = benchmark.taught(features, {n: truths[n].to_frames() for n in (0, 9, 18)}, 0)
    assert benchmark.scores(truths, found, (0, 9, 18))[0] > least
