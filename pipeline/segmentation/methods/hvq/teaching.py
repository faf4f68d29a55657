"""Learn from labelled examples: their labels are the steps, and all recordings refine them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pipeline.segmentation.decoding.chains import count_transitions, forward_backward, learned_chain
from pipeline.segmentation.examples import UNKNOWN, Examples
from pipeline.segmentation.methods.hvq import sentences
from pipeline.segmentation.methods.hvq.alignment import CLOCK, CLOCK_ALONE, align, phase_count
from pipeline.segmentation.methods.hvq.config import Hvq
from pipeline.segmentation.methods.hvq.corpus import Corpus, moving_average, run_bounds
from pipeline.segmentation.methods.hvq.em import held_out_scores, run_em
from pipeline.segmentation.methods.hvq.hierarchy import Nested, nest
from pipeline.segmentation.methods.hvq.marks import Marks, marks_of, mean_segment
from pipeline.segmentation.methods.hvq.search import search
from pipeline.segmentation.methods.hvq.solution import Outcome, Solution
from pipeline.segmentation.methods.hvq.time_scale import Ticks, as_logs
from pipeline.segmentation.methods.hvq.view import View, view_of
from pipeline.segmentation.methods.method import Settings, one_hot, relative_times
from pipeline.segmentation.scores import Chain
from pipeline.segments import NONE, Floats, Ints

TICKS_A_SEGMENT = 10
PASSES = 4  # through the steps, which one go at a procedure may hold
MORE_MOVEMENT = 1.8  # labels sort out which movement matters, so it may be louder
ROUNDS, FOLDS = 2, 3
UNSEEN = 1.0  # transitions out of each code that the examples did not happen to show
FORBIDDEN = -40.0
ORDER_WEIGHT, MOST_ORDER_WEIGHT, LEAST_ORDER_WEIGHT, ORDER_FLOOR = 0.5, 2.0, 0.15, 0.03
FEW_EXPLAINED, FAINT_ALIGNMENT = 0.12, 0.3


class Order(NamedTuple):
    """What aligning the recordings to the examples says."""

    posteriors: Floats  # (ticks, classes)
    weight: float  # beside the features
    clock: float
    accuracy: float | None  # of the better of the two, on examples that were left out


def learn(recordings: Sequence[Floats], examples: Examples, settings: Settings[Hvq]) -> Outcome:
    taught = {place: own for place, own in examples.frames.items() if (own != UNKNOWN).any()}
    others = [x for place, x in enumerate(recordings) if place not in taught]
    view = _view(
        [*(recordings[place] for place in taught), *others], list(taught.values()), settings
    )

    background = any((own == NONE).any() for own in taught.values())
    classes = settings.steps + background
    each = [marks_of(own, view.pooling, settings.steps, classes) for own in taught.values()]
    marks = Marks(*map(np.concatenate, zip(*each, strict=True)))
    corpus, shown = view.corpus, view.corpus.first(len(taught))
    log_prior = np.zeros((len(corpus.ticks), classes), np.float32)
    log_prior[: len(shown.ticks)] = FORBIDDEN * (1 - marks.allowed)

    labels = _completed(shown, marks, log_prior[: len(shown.ticks)])
    order = _order(view, shown, labels, classes, settings)
    if settings.steps > examples.labels:
        shown, labels = corpus, _with_discovered(view, marks, examples.labels, settings, log_prior)
    else:
        unlabelled = slice(len(shown.ticks), None)
        log_prior[unlabelled] += order.weight * np.log(order.posteriors[unlabelled] + ORDER_FLOOR)

    # Background gets as many codes at each level as a step does.
    sizes = [size + background * (size // settings.steps) for size in settings.sizes]
    parents, start = _phases(shown, labels, classes, sizes[0])
    start = run_em(shown, start, ROUNDS, log_prior=log_prior[: len(start), parents]).posteriors
    chain = _chain(shown, start)  # kept as it is: the other recordings' noise would blur it
    scores = held_out_scores(shown, start)[0].scores(corpus.ticks) + log_prior[:, parents]
    fine = forward_backward(scores, corpus.bounds, chain).posteriors
    fine = run_em(corpus, fine, ROUNDS, chain=chain, log_prior=log_prior[:, parents]).posteriors
    hierarchy, posteriors = nest(corpus, fine, fine @ one_hot(parents, classes), sizes)
    hierarchy[hierarchy[:, -1] == settings.steps, -1] = NONE

    solution = Solution(view, Nested(hierarchy, posteriors), clock=order.clock)
    findings = sentences.of_examples(solution, order.weight >= ORDER_WEIGHT / 2)
    return Outcome(solution, min(1.0, 0.1 + (order.accuracy or 0.7)), findings)


def _view(recordings: Sequence[Floats], marked: Sequence[Ints], settings: Settings[Hvq]) -> View:
    """Of recordings that start with the examples. Ticks are short enough for their segments."""
    steps, stated = settings.steps, settings.params["train.pooling"]
    options = replace(settings.options, movement=MORE_MOVEMENT * settings.options.movement)
    segment, frames = mean_segment(marked), np.concatenate(marked)
    # Whole examples show for themselves that a recording is one go at the procedure.
    one_go = (
        np.mean(frames != UNKNOWN) > 0.5 and len(frames) / len(marked) < PASSES * steps * segment
    )
    logs = None if one_go else as_logs(recordings, steps, Ticks.of(stated), settings.options)
    by_segment = max(1, round(segment / TICKS_A_SEGMENT))
    pooling = stated or min(logs.pooling if logs else settings.pooling, by_segment)
    piece = logs.piece_frames if logs else None
    return view_of(recordings, pooling, steps, options, piece_frames=piece, leading=len(marked))


def _chain(corpus: Corpus, posteriors: Floats) -> Chain:
    counts = count_transitions(posteriors, corpus.bounds)
    return learned_chain(counts + UNSEEN / len(counts), posteriors, corpus.bounds)


def _completed(shown: Corpus, marks: Marks, log_prior: Floats) -> Ints:
    """The examples' classes, with the ticks that nobody marked filled in."""
    known, classes = marks.known != UNKNOWN, marks.allowed.shape[1]
    if known.all():
        return marks.known
    guessed = one_hot(marks.guessed, classes)
    seen = np.bincount(marks.known[known], minlength=classes) > 0
    log_prior, chain = log_prior + FORBIDDEN * ~seen, _chain(shown, guessed)
    trusted = known | (marks.allowed.sum(axis=1) < classes)
    marked = Corpus.join([shown.ticks[trusted]])
    scores = held_out_scores(marked, guessed[trusted])[0].scores(shown.ticks)
    start = forward_backward(scores + log_prior, shown.bounds, chain).posteriors
    return run_em(shown, start, ROUNDS, chain=chain, log_prior=log_prior).codes


def _with_discovered(
    view: View, marks: Marks, labels: int, settings: Settings[Hvq], log_prior: Floats
) -> Ints:
    """Every tick's class. The further steps start as the free steps that the marks touch least."""
    corpus, classes = view.corpus, log_prior.shape[1]
    free = search(view, settings).best.steps.applied_to(corpus)
    known = np.flatnonzero(marks.known != UNKNOWN)
    overlap = free[known].T @ one_hot(marks.known[known], classes)
    taken = (overlap / (overlap.sum(axis=0) + 1e-6)).max(axis=1)
    mapping = overlap.argmax(axis=1)
    mapping[np.argsort(taken, kind="stable")[: settings.steps - labels]] = range(
        labels, settings.steps
    )
    start = free @ one_hot(mapping, classes)
    start[known] = one_hot(marks.known[known], classes)
    return run_em(corpus, start, 2 * ROUNDS, log_prior=log_prior).codes


def _phases(shown: Corpus, labels: Ints, classes: int, codes: int) -> tuple[Ints, Floats]:
    """Each code's class, and posteriors from which EM starts: consecutive parts of each segment."""
    children = np.full(classes, codes // classes)
    longest = np.argsort(-np.bincount(labels, minlength=classes), kind="stable")
    children[longest[: codes % classes]] += 1
    lengths = np.diff(run_bounds(labels, shown))
    part = (relative_times(lengths) * children[labels]).astype(np.int64)
    first_child = np.cumsum(children) - children
    return np.repeat(np.arange(classes), children), one_hot(first_child[labels] + part, codes)


def _order(view: View, shown: Corpus, labels: Ints, classes: int, settings: Settings[Hvq]) -> Order:
    """The alignment counts the more, the better it foretells examples that are left out."""
    corpus, truth = view.corpus, one_hot(labels, classes)
    if settings.order == "free" or not view.whole:
        return Order(np.ones((len(corpus.ticks), classes), np.float32), 0, 0, None)
    phases = phase_count([max(settings.steps, 5)])
    aligned, clock = align(corpus, phases), CLOCK
    if aligned.gain < FAINT_ALIGNMENT:
        aligned, clock = align(corpus, phases, CLOCK_ALONE), CLOCK_ALONE
    own = aligned.posteriors[: len(labels)]

    def by_phase(ticks: slice | Ints) -> Floats:
        counts = moving_average(own[ticks].T @ truth[ticks], 3).clip(min=0) + np.float32(1e-3)
        return counts / counts.sum(axis=1, keepdims=True)

    posteriors = aligned.posteriors @ by_phase(slice(None))
    if len(shown.spans) == 1:
        once = len(run_bounds(labels, shown)) - 1 <= 1.3 * classes
        weak = view.explained(corpus, _by_features(shown, truth, corpus)) < FEW_EXPLAINED
        sure = settings.order == "fixed" or (once and weak)
        return Order(
            posteriors, MOST_ORDER_WEIGHT if sure else LEAST_ORDER_WEIGHT, clock * sure, None
        )

    right = np.zeros(2)
    edges = np.linspace(0, len(shown.spans), min(FOLDS, len(shown.spans)) + 1).astype(int)
    for first, last in pairwise(edges):
        held = slice(shown.bounds[first], shown.bounds[last])
        kept = np.delete(np.arange(len(labels)), held)
        left_out = Corpus.join([shown.ticks[span] for span in shown.spans[first:last]])
        rest = Corpus.join([shown.ticks[s] for s in shown.spans[:first] + shown.spans[last:]])
        guesses = own[held] @ by_phase(kept), _by_features(rest, truth[kept], left_out)
        right += [np.sum(guess.argmax(axis=1) == labels[held]) for guess in guesses]
    chance = np.sum(truth.mean(axis=0) ** 2)
    by_order, by_features = np.maximum(right / len(labels) - chance, 0.01)
    weight = min(MOST_ORDER_WEIGHT, ORDER_WEIGHT * (by_order / by_features) ** 3)
    weight = MOST_ORDER_WEIGHT if settings.order == "fixed" else weight
    return Order(posteriors, weight, clock * (weight > 1), right.max() / len(labels))


def _by_features(shown: Corpus, truth: Floats, corpus: Corpus) -> Floats:
    """The posteriors of other ticks under one Gaussian for each class."""
    scores = held_out_scores(shown, truth)[0].scores(corpus.ticks) + FORBIDDEN * ~truth.any(axis=0)
    return forward_backward(scores, corpus.bounds, _chain(shown, truth)).posteriors
