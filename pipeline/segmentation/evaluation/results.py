"""One activity's scores: for each seed, for each recording, and beside an equal split's."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pipeline.config import Evaluate
from pipeline.segmentation.evaluation.metrics import KEYS, ActivityScores
from pipeline.segmentation.evaluation.protocols import Case, Pairs, score_case
from pipeline.segmentation.evaluation.scoring import mean_of, spread_of
from pipeline.segments import NONE, Segments, equal_split

RECURRING = 1.5  # true segments for each label that a recording has
CAVEAT = "Steps recur here, so go by f1@50: f1 and f1_majority assume that each occurs once."
RECORDING_COLUMNS = ("recording", "seed", "frames", "scored_frames", "segments", *KEYS)


def histogram(scored: Sequence[ActivityScores], jsd_bin: int) -> list[tuple[int, int, int]]:
    """(shortest length, true segments, predicted segments) for each bin that has any."""
    true = sum((scores.true_lengths for scores in scored), Counter[int]())
    predicted = sum((scores.predicted_lengths for scores in scored), Counter[int]())
    return [(n * jsd_bin, true[n], predicted[n]) for n in sorted(true.keys() | predicted.keys())]


def steps_recur(truths: Iterable[Segments]) -> bool:
    labels = [[value for value in truth.values.tolist() if value != NONE] for truth in truths]
    return sum(map(len, labels)) > RECURRING * sum(len(set(own)) for own in labels)


def equally_split(case: Case) -> Case:
    parts = {name: equal_split(s.frames, len(case.steps)) for name, s in case.predicted.items()}
    return replace(case, predicted=parts)


@dataclass
class ActivityResults:
    scored: list[str]  # the recordings that count
    seeds: dict[int, ActivityScores] = field(default_factory=dict)
    recordings: list[tuple[object, ...]] = field(default_factory=list)  # of RECORDING_COLUMNS

    def add(self, seed: int, case: Case, pairs: Pairs, protocol: Evaluate) -> None:
        if scores := score_case(case.only(self.scored), pairs, protocol):
            self.seeds[seed] = scores
        for name in self.scored:
            if own := score_case(case.only([name]), pairs, protocol):
                sizes = own.frames, own.labelled_frames, own.segments
                self.recordings.append((name, seed, *sizes, *mean_of([own.scores]).values()))

    @property
    def first(self) -> ActivityScores:
        return next(iter(self.seeds.values()))

    def to_json(self, jsd_bin: int) -> dict[str, Any]:
        by_seed = [own.scores for own in self.seeds.values()]
        return {
            "recordings": self.first.recordings,
            "frames": self.first.frames,
            "scored": self.scored,
            "scores": mean_of(by_seed),
            **({"spread": spread_of(by_seed)} if len(by_seed) > 1 else {}),
            "lengths": histogram([self.first], jsd_bin),
        }
