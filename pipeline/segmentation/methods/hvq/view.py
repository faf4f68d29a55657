"""An activity's recordings as ticks of one time scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from pipeline.segmentation.methods.hvq.config import Hvq
from pipeline.segmentation.methods.hvq.corpus import Corpus, moving_average, spread_sample
from pipeline.segmentation.methods.hvq.em import explained_share
from pipeline.segmentation.methods.hvq.front_end import SMOOTHING, FrontEnd, fit_front_end
from pipeline.segmentation.methods.hvq.standardising import fit_standardiser, whole_ones
from pipeline.segmentation.scores import MANY_STEPS
from pipeline.segments import Floats, Ints

SEARCH_TICKS, LEARNING_TICKS = 9000, 50_000  # more would cost time and add nothing
FITTING_RECORDINGS = 48


# What a recording is taken for: one go at the procedure, many of them, or a few of its steps.
Kind = Literal["whole", "log", "fragment"]


@dataclass(frozen=True)
class View:
    front_end: FrontEnd
    corpus: Corpus  # what the model learns from
    signal: float  # the share of the frames' variance that outlasts a tick
    kind: Kind
    frames: Ints  # of each recording
    search_ticks: int

    @property
    def pooling(self) -> int:
        return self.front_end.standardise.pooling

    @property
    def whole(self) -> bool:
        return self.kind == "whole"

    @property
    def piece_frames(self) -> int:
        return self.pooling * self.front_end.standardise.baseline_ticks

    @cached_property
    def sample(self) -> Corpus:
        """The part of the corpus on which the steps are searched for. Clips would mislead."""
        recordings = [self.corpus.ticks[span] for span in self.corpus.spans]
        kept = whole_ones(recordings, len(recordings))
        return Corpus.join([recordings[place] for place in kept]).sample(self.search_ticks)

    def explained(self, corpus: Corpus, posteriors: Floats) -> float:
        """The share of the frames' variance that these classes predict in other recordings."""
        return self.signal * explained_share(corpus, posteriors)


def view_of(
    recordings: Sequence[Floats],
    pooling: int,
    steps: int,
    options: Hvq,
    *,
    piece_frames: int | None = None,
    fragments: bool = False,
    leading: int = 0,
) -> View:
    """With `piece_frames`, longer recordings are taken for several of that length.

    The corpus starts with the `leading` recordings, whole, and holds as many others as are of use.
    """
    lengths = np.array(list(map(len, recordings)))
    piece = max(2, (piece_frames or int(lengths.max())) // pooling)
    fitting = whole_ones(recordings, FITTING_RECORDINGS).tolist()
    standardise = fit_standardiser([recordings[i] for i in fitting], pooling, piece, fragments)
    pooled = {index: standardise(recordings[index]) for index in fitting}
    front_end = fit_front_end(standardise, list(pooled.values()), options)

    kept = sum(np.sum(moving_average(each.means, SMOOTHING) ** 2) for each in pooled.values())
    total = sum(each.squares.sum() for each in pooled.values()) + 1e-9
    by_chance = 1 / (SMOOTHING * pooling)  # what is kept of white noise
    signal = max(0.0, float(kept / total - by_chance) / (1 - by_chance))

    more = max(1, steps / MANY_STEPS) ** (1 / 3)  # many steps need more ticks
    count = round(more * LEARNING_TICKS * pooling / lengths.mean())
    others = spread_sample(len(recordings) - leading, max(count, FITTING_RECORDINGS)) + leading
    chosen = [*range(leading), *others.tolist()]
    corpus = Corpus.join(
        [front_end.ticks(pooled.get(i) or standardise(recordings[i])) for i in chosen]
    )
    if piece_frames and not leading:
        corpus = corpus.in_pieces(piece).sample(round(more * LEARNING_TICKS))
    kind: Kind = "log" if piece_frames else "fragment" if fragments else "whole"
    return View(front_end, corpus, signal, kind, lengths, round(more * SEARCH_TICKS))
