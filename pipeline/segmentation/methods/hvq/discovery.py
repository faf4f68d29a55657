"""Find the steps without labels: in a free order, or as one pass where the recordings show that."""

from collections.abc import Sequence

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
from pipeline.segmentation.methods.hvq.continuation import continued, joined
from pipeline.segmentation.methods.hvq.corpus import Corpus, run_bounds
from pipeline.segmentation.methods.hvq.diagnosis import LEANING, Diagnosis, diagnose
from pipeline.segmentation.methods.hvq.em import FEWEST_TO_HOLD_OUT, Codebook, run_em
from pipeline.segmentation.methods.hvq.hierarchy import Nested, nest
from pipeline.segmentation.methods.hvq.solution import Outcome, Solution
from pipeline.segmentation.methods.hvq.time_scale import Ticks, choose_view
from pipeline.segmentation.methods.hvq.view import View, view_of
from pipeline.segmentation.methods.method import Settings, one_hot, time_order
from pipeline.segments import Floats

ROUNDS = 8  # of a fixed order, on the whole corpus
ROUGHLY = 2.5  # the factor by which a stated duration may be off
EVIDENCE_SCALES = (1, 0.7, 1.4, 0.5, 2, 0.35, 0.25, 0.12)  # tried in this order


def discover(recordings: Sequence[Floats], settings: Settings[Hvq]) -> Outcome:
    diagnosis = _best_diagnosis(recordings, settings)
    if settings.order != "free" and (diagnosis.faint or diagnosis.one_pass):
        clock = CLOCK_ALONE if diagnosis.faint else CLOCK
        solution = _aligned(diagnosis.view, settings.sizes, clock)
    elif settings.order == "fixed":
        solution = _forwards(diagnosis)
    else:
        solution = _in_any_order(diagnosis, settings.step_frames)
    reliability = _reliability(diagnosis, solution)
    findings = sentences.of_discovery(solution, diagnosis, reliability, settings.order, recordings)
    return Outcome(solution, reliability, findings)


def _best_diagnosis(recordings: Sequence[Floats], settings: Settings[Hvq]) -> Diagnosis:
    """Of the files as they are, unless that shows them to be parts of something longer."""
    steps, options, fixed = settings.steps, settings.options, settings.order == "fixed"
    ticks = Ticks.of(settings.params["train.pooling"], settings.step_frames)
    view = settings.reuse(choose_view, recordings, steps, ticks, options, fixed)
    diagnosis = diagnose(view, settings)
    if fixed or diagnosis.timing > LEANING:  # files that were cut at each go stay apart
        return diagnosis
    continues = continued(recordings)
    enough_left = np.sum(~continues) + 1 >= FEWEST_TO_HOLD_OUT
    if 2 * continues.sum() > len(continues) and (enough_left or diagnosis.fragments):
        recordings = joined(recordings, continues)
        diagnosis = diagnose(choose_view(recordings, steps, ticks, options), settings)
    if diagnosis.fragments:
        view = view_of(recordings, diagnosis.view.pooling, steps, options, fragments=True)
        return diagnose(view, settings)
    return diagnosis


def _in_any_order(diagnosis: Diagnosis, duration: float | None) -> Solution:
    view, best = diagnosis.view, diagnosis.search.best
    corpus, evidence = view.corpus, 1.0
    if duration:
        evidence = _evidence_for(view.sample, best.steps, duration / view.pooling)
    steps = best.steps.applied_to(corpus)
    steps = steps[:, time_order(corpus.progress, steps)]
    nested = nest(corpus, best.fine.applied_to(corpus), steps, diagnosis.sizes, loose=True)
    return Solution(view, nested, evidence=evidence)


def _evidence_for(corpus: Corpus, codebook: Codebook, ticks: float) -> float:
    """The weight of the evidence at which the median segment is about this long."""
    scores = codebook.gaussians.scores(corpus.ticks)

    def miss(scale: float) -> float:
        posteriors = forward_backward(scale * scores, corpus.bounds, codebook.chain).posteriors
        lengths = np.diff(run_bounds(posteriors.argmax(axis=1), corpus))
        return max(np.log(ROUGHLY), abs(np.log(np.median(lengths) / ticks)))

    return min(EVIDENCE_SCALES, key=miss)


def _forwards(diagnosis: Diagnosis) -> Solution:
    """The user knows of one order that does not show. Steps may be skipped or very unequal."""
    view, sizes = diagnosis.view, diagnosis.sizes
    corpus, best = view.corpus, diagnosis.search.best
    free = best.steps.applied_to(corpus)
    starts = (
        free[:, time_order(corpus.progress, free)],
        _aligned(view, sizes[-1:], CLOCK).nested.posteriors,
    )
    fits = (run_em(corpus, start, ROUNDS, rank=np.arange(sizes[-1])) for start in starts)
    steps = max(fits, key=lambda codebook: codebook.gain).posteriors
    nested = nest(corpus, best.fine.applied_to(corpus), steps, sizes)
    return Solution(view, nested, one_pass=True)


def _aligned(view: View, sizes: Sequence[int], clock: float) -> Solution:
    phases = align(view.corpus, phase_count(sizes), clock).posteriors
    levels = cut_levels(view, view.corpus, phases, sizes)
    nested = Nested(np.unique(levels, axis=0), phases @ one_hot(levels[:, 0], sizes[0]))
    return Solution(view, nested, one_pass=True, clock=clock)


def _reliability(diagnosis: Diagnosis, solution: Solution) -> float:
    """Rough, from the benchmark sets: starts that agree tend to agree with the labels too."""
    if diagnosis.faint or len(solution.view.corpus.spans) == 1:  # nothing else confirms the steps
        return 0.5
    return 0.85 if solution.clock else 0.1 + 0.85 * diagnosis.search.agreement
