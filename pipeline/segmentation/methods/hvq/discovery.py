"""Find the steps without labels: in a free order, or as one pass where the recordings show that."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pipeline.segmentation.decoding.chains import forward_backward
from pipeline.segmentation.methods.hvq import sentences
from pipeline.segmentation.methods.hvq.alignment import (
    CLOCK,
    CLOCK_ALONE,
    align,
    cut_levels,
    phase_count,
)
from pipeline.segmentation.methods.hvq.config import Hvq
from pipeline.segmentation.methods.hvq.corpus import Corpus, run_bounds
from pipeline.segmentation.methods.hvq.diagnosis import Diagnosis
from pipeline.segmentation.methods.hvq.em import Codebook, run_em
from pipeline.segmentation.methods.hvq.hierarchy import Nested, nest
from pipeline.segmentation.methods.hvq.search import search
from pipeline.segmentation.methods.hvq.solution import Solution
from pipeline.segmentation.methods.hvq.time_scale import choose_view, oscillates
from pipeline.segmentation.methods.hvq.view import View, view_of
from pipeline.segmentation.methods.method import Findings, Settings, one_hot, time_order
from pipeline.segments import Floats

ROUNDS = 4  # on the whole corpus
FEWEST_TICKS, MOST_TICKS = 2, 30  # in a step of the stated duration
ROUGHLY = 2.5  # the factor by which a stated duration may be off
EVIDENCE_SCALES = (1, 0.7, 1.4, 0.5, 2, 0.35, 0.25, 0.12)  # tried in this order


def discover(recordings: Sequence[Floats], settings: Settings[Hvq]) -> Solution:
    def diagnose(view: View, variants: bool = True) -> Diagnosis:
        rng = np.random.default_rng(settings.seed)
        found = search(view.sample, settings, rng, timed=view.whole, variants=variants)
        return Diagnosis(view, found, settings.sizes, settings.seed)

    view = choose_view(
        recordings, settings.steps, settings.params["train.pooling"], settings.options
    )
    duration = settings.step_frames
    if duration and not settings.params["train.pooling"]:
        pooling = max(1, int(np.clip(view.pooling, duration / MOST_TICKS, duration / FEWEST_TICKS)))
        if pooling != view.pooling:
            view = choose_view(recordings, settings.steps, pooling, settings.options)
    if settings.order == "fixed" and not view.whole:
        view = view_of(recordings, settings.pooling, settings.steps, settings.options)
    diagnosis = diagnose(view)
    if settings.order != "fixed" and diagnosis.fragments:
        # Then a recording's mean is that of its steps, and they are no variants of one another.
        view = view_of(recordings, view.pooling, settings.steps, settings.options, fragments=True)
        diagnosis = diagnose(view, variants=False)

    if settings.order != "free" and (diagnosis.faint or diagnosis.one_pass):
        solution = _aligned(view, settings.sizes, CLOCK_ALONE if diagnosis.faint else CLOCK)
    elif settings.order == "fixed":
        solution = _forwards(diagnosis)
    else:
        solution = _in_any_order(diagnosis, duration)
    reliability = _reliability(diagnosis, solution)
    solution = replace(solution, reliability=reliability)
    findings = sentences.of_discovery(solution, diagnosis, settings.order, oscillates(recordings))
    return replace(solution, findings=findings)


def _in_any_order(diagnosis: Diagnosis, duration: float | None) -> Solution:
    corpus, best = diagnosis.view.corpus, diagnosis.search.best
    codebook = run_em(corpus, best.steps.applied_to(corpus), ROUNDS)
    steps, evidence = codebook.posteriors, 1.0
    if duration:
        steps, evidence = _lasting(corpus, codebook, duration / diagnosis.view.pooling)
    steps = steps[:, time_order(corpus.progress, steps)]
    nested = nest(corpus, best.fine.applied_to(corpus), steps, diagnosis.sizes)
    return Solution(diagnosis.view, nested, Findings(), 1, evidence=evidence)


def _lasting(corpus: Corpus, codebook: Codebook, ticks: float) -> tuple[Floats, float]:
    """The posteriors, and the weight of the evidence at which the median segment is this long."""
    scores = codebook.gaussians.scores(corpus.ticks)

    def posteriors(scale: float) -> Floats:
        return forward_backward(scale * scores, corpus.bounds, codebook.chain).posteriors

    def miss(scale: float) -> float:
        lengths = np.diff(run_bounds(posteriors(scale).argmax(axis=1), corpus))
        return max(np.log(ROUGHLY), abs(np.log(np.median(lengths) / ticks)))

    scale = min(EVIDENCE_SCALES, key=miss)
    return posteriors(scale), scale


def _forwards(diagnosis: Diagnosis) -> Solution:
    """The user knows of one order that does not show. Steps may be skipped or very unequal."""
    view, sizes = diagnosis.view, diagnosis.sizes
    corpus, best = view.corpus, diagnosis.search.best
    free = best.steps.applied_to(corpus)
    starts = (
        free[:, time_order(corpus.progress, free)],
        _aligned(view, sizes[-1:], CLOCK).nested.posteriors,
    )
    fits = (run_em(corpus, start, 2 * ROUNDS, rank=np.arange(sizes[-1])) for start in starts)
    steps = max(fits, key=lambda codebook: codebook.gain).posteriors
    nested = nest(corpus, best.fine.applied_to(corpus), steps, sizes)
    return Solution(view, nested, Findings(), 1, one_pass=True)


def _aligned(view: View, sizes: Sequence[int], clock: float) -> Solution:
    phases = align(view.corpus, phase_count(sizes), clock).posteriors
    levels = cut_levels(view, view.corpus, phases, sizes)
    nested = Nested(np.unique(levels, axis=0), phases @ one_hot(levels[:, 0], sizes[0]))
    return Solution(view, nested, Findings(), 1, one_pass=True, clock=clock)


def _reliability(diagnosis: Diagnosis, solution: Solution) -> float:
    """Rough, from the benchmark sets: starts that agree tend to agree with the labels too."""
    if diagnosis.faint or len(solution.view.corpus.spans) == 1:  # nothing else confirms the steps
        return 0.5
    return 0.85 if solution.clock else 0.1 + 0.85 * diagnosis.search.agreement
