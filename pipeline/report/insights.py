"""What the segments of an activity say: transitions, typical segments and unusual recordings."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from pipeline.segments import NONE, Ints, Segments

USUAL = 0.7  # a step that this share of the recordings have is missed in the others
RARE = 0.15  # a move that at most this share of the recordings make is out of order
FAR, FAR_RATIO = 3.0, 2.0  # "far too long": robust deviations of log length, and times the median
TYPICAL = 3


def _sequence(segments: Segments) -> list[int]:
    steps = segments.values[segments.values != NONE]
    return list(Segments.from_frames(steps).values.tolist())


def transitions(recordings: Mapping[str, Segments], steps: int) -> Ints:
    """(from, to): how often one step follows another, across any unassigned frames."""
    counts = np.zeros((steps, steps), np.int64)
    for segments in recordings.values():
        sequence = _sequence(segments)
        np.add.at(counts, (sequence[:-1], sequence[1:]), 1)
    return counts


def typical_segments(
    recordings: Mapping[str, Segments], confidence: Mapping[str, Sequence[float]], steps: int
) -> list[list[tuple[str, int, int, float]]]:
    """For each step, confident segments of about its usual length, from different recordings."""
    by_step = defaultdict(list)
    for name, segments in recordings.items():
        for (start, stop, step), sure in zip(segments.rows(), confidence[name], strict=True):
            by_step[step].append((name, start, stop, sure))
    typical = []
    for step in range(steps):
        found = by_step[step]
        lengths = np.log([stop - start for _, start, stop, _ in found] or [1])
        merit = np.log([sure + 1e-6 for *_, sure in found]) - np.abs(lengths - np.median(lengths))
        best: dict[str, tuple[str, int, int, float]] = {}
        for index in np.argsort(-merit, kind="stable"):
            if len(best) < TYPICAL:
                best.setdefault(found[index][0], found[index])
        typical.append(list(best.values()))
    return typical


def unusual_recordings(
    recordings: Mapping[str, Segments], names: Sequence[str], duration: Callable[[str, int], float]
) -> dict[str, tuple[float, list[str]]]:
    """How unusual each recording is, and why. `duration` converts a recording's frames."""
    sequences = {name: _sequence(segments) for name, segments in recordings.items()}
    having = Counter(step for sequence in sequences.values() for step in set(sequence))
    moves = Counter(move for sequence in sequences.values() for move in set(pairwise(sequence)))
    longest = {
        name: {
            step: duration(name, int(s.lengths[s.values == step].max()))
            for step in set(sequences[name])
        }
        for name, s in recordings.items()
    }
    usual = {}
    for step in having:
        lengths = np.log([steps[step] for steps in longest.values() if step in steps])
        usual[step] = (
            np.median(lengths),
            max(1.4826 * np.median(np.abs(lengths - np.median(lengths))), 0.1),
        )

    count, found = len(recordings), {}
    for name, sequence in sequences.items():
        reasons: list[tuple[float, str]] = []  # each with its surprise
        missing = [
            step
            for step in sorted(having)
            if step not in sequence and having[step] >= USUAL * count
        ]
        for step in missing:
            surprise = -np.log(1 - having[step] / count)
            reasons.append(
                (
                    surprise,
                    f"“{names[step]}” is missing ({having[step]} of {count} recordings have it)",
                )
            )
        for first, second in sorted(set(pairwise(sequence))):
            skips_missing = any(
                moves[first, step] > RARE * count and moves[step, second] for step in missing
            )
            if moves[first, second] <= RARE * count and not skips_missing:
                share = f"{moves[first, second]} of {count} recordings do this"
                text = f"out of order: “{names[second]}” follows “{names[first]}” ({share})"
                reasons.append((-np.log(moves[first, second] / count), text))
        for step, length in sorted(longest[name].items()):
            excess, deviation = np.log(length) - usual[step][0], usual[step][1]
            if excess > max(FAR * deviation, np.log(FAR_RATIO)):
                text = f"“{names[step]}” is far too long ({np.exp(excess):.1f} times its median)"
                reasons.append((min(excess / deviation, 2 * np.log(count)), text))
        reasons.sort(key=lambda reason: -reason[0])
        found[name] = (
            round(float(sum(surprise for surprise, _ in reasons)), 2),
            [text for _, text in reasons[:4]],
        )
    return found
