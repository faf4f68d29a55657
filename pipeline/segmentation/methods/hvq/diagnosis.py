"""Judge, without labels, whether steps found in a free order describe the procedure."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np

from pipeline.segmentation.methods.hvq.alignment import align, cut_levels, phase_count, unrelated
from pipeline.segmentation.methods.hvq.config import Hvq
from pipeline.segmentation.methods.hvq.corpus import Corpus, by_time, entropy, mutual_information
from pipeline.segmentation.methods.hvq.em import FEWEST_TO_HOLD_OUT, Codebook
from pipeline.segmentation.methods.hvq.search import Search, search
from pipeline.segmentation.methods.hvq.view import View
from pipeline.segmentation.methods.method import Settings, one_hot
from pipeline.segments import Floats

TIME_BINS = 12
ALIGNMENT_TICKS = 6000
USUAL_CHANCE = 1 / 3  # its share of an alignment's gain, where recordings are too few to tell

# These limits lost the least accuracy over draws of few recordings and channels from the
# development sets, and over rearrangements of them. Each is named after the test that uses it.
ORDER_BAR, ORDER_COST, ORDER_AGREEMENT = 0.48, 0.07, 0.55
SETTLED_AGREEMENT, SETTLED_PASSES = 0.75, 1.3
FAINT_EXPLAINED, FAINT_NATS, FAINT_ALIGNMENT = 0.13, 6.0, 0.2
NOTHING_EXPLAINED = 0.02
FRAGMENTS_EXPLAINED, FRAGMENTS_PERSONAL = 0.08, 0.15
UNTIMED, LEANING = 0.12, 0.3  # of `timing`: no usual course at all, and a clear one


@dataclass(frozen=True)
class Diagnosis:
    """`passes` and `timing` vary with the start, so they are means over all starts."""

    view: View
    search: Search
    sizes: Sequence[int]
    seed: int

    @cached_property
    def explained(self) -> float:
        return self.view.explained(self.view.sample, self._steps.posteriors)

    @cached_property
    def passes(self) -> float:
        """How often a step comes in a recording, or 1 if it is less."""
        return max(1.0, self._segments / len(self.view.sample.spans) / self.sizes[-1])

    @cached_property
    def timing(self) -> float:
        """How much the time within a recording tells about the step, from 0 to 1."""
        bins = by_time(self.view.sample, TIME_BINS).T
        return fmean(self._told_by(bins @ steps.posteriors) for steps in self.search.steps)

    @cached_property
    def personal(self) -> float:
        """How much the recording alone tells about the step, from 0 to 1."""
        return self._told_by(self.view.sample.totals(self._steps.posteriors))

    @cached_property
    def alignment_gain(self) -> float:
        """What one sequence of phases gains beyond chance. It aligns even noise a little."""
        if len(self._aligned_corpus.spans) < FEWEST_TO_HOLD_OUT:
            return self._alignment.gain * (1 - USUAL_CHANCE)
        copy = unrelated(self._aligned_corpus, np.random.default_rng(self.seed))
        return self._alignment.gain - align(copy, phase_count(self.sizes[-1:])).gain

    @property
    def faint(self) -> bool:
        """The steps flicker and explain little, and no order shows.

        Short steps may explain little and still be unmistakable, as the syllables of a song are.
        So the evidence for a segment must also be about as weak as it is in noise.
        """
        flicker = self.passes > SETTLED_PASSES or self.explained < NOTHING_EXPLAINED
        nats = self._steps.gain * len(self.view.sample.ticks) / self._segments
        weak = self.explained < FAINT_EXPLAINED and nats < FAINT_NATS
        return self.view.whole and flicker and weak and self.alignment_gain < FAINT_ALIGNMENT

    @property
    def one_pass(self) -> bool:
        """The steps lean to an order, which explains about as much and is more reproducible."""
        # Among very many steps no two starts agree, which is no sign of an order.
        agreement = max(self.search.agreement, ORDER_AGREEMENT)
        free = agreement * max(self._steps.gain, 1e-6) * self.passes
        if not self.view.whole or len(self.view.sample.spans) == 1 or self.timing < UNTIMED:
            return False
        if self._settled:  # an alignment would only even out their lengths
            return False
        corpus, phases = self._aligned_corpus, self._alignment.posteriors
        steps = cut_levels(self.view, corpus, phases, self.sizes[-1:])[:, 0]
        in_order = self.view.explained(corpus, phases @ one_hot(steps, self.sizes[-1]))
        if in_order < agreement * self.explained - ORDER_COST:  # steps really recur, or move
            return False
        return self.alignment_gain * self.timing > ORDER_BAR * free

    @property
    def fragments(self) -> bool:
        """Each recording holds a few of the steps, at any time."""
        clear = self.view.whole and self.explained > FRAGMENTS_EXPLAINED
        return clear and self.personal > FRAGMENTS_PERSONAL and self.timing < UNTIMED

    @property
    def _settled(self) -> bool:
        """Every start finds the same steps, and each comes once."""
        alike = self.search.agreement > SETTLED_AGREEMENT and self._steps.gain > 0
        return alike and self.passes < SETTLED_PASSES

    @cached_property
    def _segments(self) -> float:
        return fmean(np.count_nonzero(np.diff(steps.codes)) + 1 for steps in self.search.steps)

    @property
    def _steps(self) -> Codebook:
        return self.search.best.steps

    @cached_property
    def _aligned_corpus(self) -> Corpus:
        return self.view.sample.sample(
            max(ALIGNMENT_TICKS, round(4 * self.view.sample.mean_length))
        )

    @cached_property
    def _alignment(self) -> Codebook:
        return align(self._aligned_corpus, phase_count(self.sizes[-1:]))

    def _told_by(self, counts: Floats) -> float:
        return mutual_information(counts) / (entropy(counts.sum(axis=0)) + 1e-9)


def diagnose(view: View, settings: Settings[Hvq]) -> Diagnosis:
    return Diagnosis(view, search(view, settings), settings.sizes, settings.seed)
