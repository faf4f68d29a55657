"""Average frames into ticks, and remove what belongs to the recording and not to the procedure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numba import njit
from scipy.ndimage import uniform_filter1d

from pipeline.segmentation.methods.hvq.corpus import spread_sample
from pipeline.segments import Floats, Ints

SPIKE_REACH = 2.0  # values are clipped this many times their usual range beyond that range
RANGE_FRAMES, RANGE_TAIL = 128, 0.02  # the usual range is that of some frames, less its tails
IDLE_SHARE = 0.1  # if the median recording has so many all-zero frames, they are no dropouts
# A recording shorter or longer than so many usual ones holds the steps in other proportions.
SHORT, LONG = 0.6, 2.2
CLIP = 0.2  # of the recording that holds the median frame
PARTS = 8  # the offset of a part is as uncertain as that of one of so many in training
HALVES_WEIGHT = 2.0  # halves share steps, so their difference understates what steps do to a mean


@dataclass(frozen=True)
class Pooled:
    """One recording in standard units. Tables are (ticks, channels)."""

    means: Floats
    squares: Floats  # the mean square of each tick's frames
    low: Floats  # (channels,) the frames were clipped to these,
    high: Floats
    centre: Floats  # then moved by this
    scale: Floats  # and divided by this


@dataclass(frozen=True)
class Standardiser:
    """Uses a recording's own mean and deviation as far as they can be trusted.

    Those of a short part, or of a recording that dwells on a step, tell more about its steps than
    about the person or the sensor, so the training set's are mixed in. Arrays are (channels,).
    """

    pooling: int  # frames a tick; the last one of a recording may hold fewer
    floor: Floats  # added to a deviation, so that an idle channel is not amplified
    mean: Floats
    deviation: Floats
    own_share: Floats  # of a whole recording's statistics
    part_doubt: Floats  # the variance of a part's mean, relative to that between recordings
    short_frames: float
    long_frames: float
    baseline_ticks: int  # a recording of over twice this length gets a running mean instead
    spike_reach: float
    zeros_are_gaps: bool

    def oddness(self, frames: int) -> float:
        """0 for a recording of the usual length, and up to 1 for one far from it."""
        return max(0.0, 1 - frames / self.short_frames, 1 - self.long_frames / frames)

    def own_weight(self, frames: int) -> float:
        """How far a recording's own spread is trusted."""
        return (1 - self.oddness(frames)) * float(self.own_share.mean())

    def __call__(self, recording: Floats) -> Pooled:
        frames = as_float32(recording)
        low, middle, high = _usual_range(frames, self.spike_reach)
        tables = _tick_sums(frames, self.pooling, low, middle, high, self.zeros_are_gaps)
        own = self.own_share / (1 + self.oddness(len(frames)) * self.part_doubt)
        usual = self.deviation + self.floor

        def mixed(sums: Floats, squares: Floats, counts: Floats) -> tuple[Floats, Floats]:
            """The centre, measured from `middle`, and the scale."""
            mean = sums / np.maximum(counts, 1e-6)
            deviation = np.sqrt(np.maximum(squares / np.maximum(counts, 1e-6) - mean**2, 0))
            relative = ((deviation + self.floor) / usual) ** self.own_weight(len(frames))
            return own * mean + (1 - own) * (self.mean - middle), usual * relative

        centre, scale = mixed(*(table.sum(axis=0) for table in tables))
        summary = low, high, middle + centre, scale
        if len(tables[0]) > 2 * self.baseline_ticks:
            centre, scale = mixed(*(uniform_filter1d(t, self.baseline_ticks, 0) for t in tables))
        sizes = np.diff(np.arange(0, len(frames), self.pooling), append=len(frames))
        return Pooled(*_in_units(*tables, sizes, *np.atleast_2d(centre, 1 / scale)), *summary)


def fit_standardiser(
    recordings: Sequence[Floats], pooling: int, baseline_ticks: int, fragments: bool = False
) -> Standardiser:
    """With `fragments`, even a recording of the usual length holds only a few of the steps."""
    zeros = np.median([np.mean(~x[:: max(1, len(x) // 500)].any(axis=1)) for x in recordings])
    ones = np.ones(recordings[0].shape[1])
    by_itself = Standardiser(
        pooling,
        floor=1e-30 * ones,
        mean=0 * ones,
        deviation=ones,
        own_share=ones,
        part_doubt=ones,
        short_frames=1,
        long_frames=np.inf,
        baseline_ticks=2**30,
        spike_reach=SPIKE_REACH,
        zeros_are_gaps=bool(zeros < IDLE_SHARE),
    )
    pooled = list(map(by_itself, recordings))
    centres = np.array([each.centre for each in pooled])
    deviation = np.sqrt(np.mean([each.scale**2 for each in pooled], axis=0))
    floor = np.where(deviation > 1e-20, 0.05 * deviation, 1.0)
    between = centres.var(axis=0) + (0.01 * floor) ** 2

    def offsets(parts: int) -> Floats:
        """(recordings, parts, channels): each part's mean, less its recording's."""
        return np.array([_part_means(each.means, parts) * each.scale for each in pooled])

    usual = usual_length(recordings)
    logs = max(map(len, recordings)) > 2 * baseline_ticks * pooling
    by_steps = HALVES_WEIGHT * offsets(2).var(axis=0).mean(axis=0)
    return replace(
        by_itself,
        floor=floor,
        mean=centres.mean(axis=0),
        deviation=deviation,
        own_share=np.clip(1 - by_steps / between, 0, 1) if fragments else ones,
        part_doubt=np.mean(offsets(PARTS) ** 2, axis=(0, 1)) / between,
        short_frames=SHORT * min(usual, baseline_ticks * pooling),
        long_frames=np.inf if logs else LONG * usual,
        baseline_ticks=baseline_ticks,
    )


def whole_ones(recordings: Sequence[Floats], limit: int) -> Ints:
    """The places of some recordings that are no mere clips, however many clips there are."""
    lengths = np.array(list(map(len, recordings)))
    ranked = np.sort(lengths)
    of_median_frame = ranked[np.searchsorted(np.cumsum(ranked), ranked.sum() / 2)]
    places = np.flatnonzero(lengths >= CLIP * of_median_frame)
    return places[spread_sample(len(places), limit)]


def usual_length(recordings: Sequence[Floats]) -> float:
    return float(np.median([len(recordings[n]) for n in whole_ones(recordings, len(recordings))]))


def as_float32(recording: Floats) -> Floats:
    """Writable too, so that numba compiles one version for arrays from every source."""
    return np.require(recording, np.float32, ["C", "W"])


def _part_means(rows: Floats, parts: int) -> Floats:
    return np.array([p.sum(axis=0) / max(1, len(p)) for p in np.array_split(rows, parts)])


def _usual_range(frames: Floats, reach: float) -> tuple[Floats, Floats, Floats]:
    """Each channel's lowest believable value, its median, and its highest."""
    ranked = np.sort(frames[:: -(-len(frames) // RANGE_FRAMES)].T).astype(np.float64)
    tail = round(RANGE_TAIL * ranked.shape[1])
    low, middle, high = ranked[:, tail], ranked[:, ranked.shape[1] // 2], ranked[:, -1 - tail]
    margin = reach * np.where(high > low, high - low, np.inf)  # rare events are no spikes
    return low - margin, middle.copy(), high + margin


@njit(cache=True, nogil=True)
def _tick_sums(
    frames: Floats, pooling: int, low: Floats, middle: Floats, high: Floats, skip_zeros: bool
) -> tuple[Floats, Floats, Floats]:
    """Of the clipped frames, measured from `middle`, of their squares, and their number."""
    ticks, width = -(-len(frames) // pooling), frames.shape[1]
    sums, squares, counts = np.zeros((ticks, width)), np.zeros((ticks, width)), np.zeros((ticks, 1))
    for frame in range(len(frames)):
        if skip_zeros and frames[frame, 0] == 0 and not frames[frame].any():
            continue
        tick = frame // pooling
        counts[tick, 0] += 1
        for channel in range(width):
            value = min(max(frames[frame, channel], low[channel]), high[channel]) - middle[channel]
            sums[tick, channel] += value
            squares[tick, channel] += value * value
    return sums, squares, counts


@njit(cache=True, nogil=True)
def _in_units(
    sums: Floats, squares: Floats, counts: Floats, sizes: Ints, centres: Floats, gains: Floats
) -> tuple[Floats, Floats]:
    """The ticks' means and mean squares. A gap counts as the centre.

    `centres` and `gains` have a row for each tick, or one for all.
    """
    means, mean_squares = np.empty(sums.shape, np.float32), np.empty(sums.shape, np.float32)
    for tick in range(len(sums)):
        row, weight = min(tick, len(centres) - 1), 1 / sizes[tick]
        for channel in range(sums.shape[1]):
            centre, gain = centres[row, channel], gains[row, channel]
            moved = sums[tick, channel] - counts[tick, 0] * centre
            square = squares[tick, channel] - (sums[tick, channel] + moved) * centre
            means[tick, channel] = moved * weight * gain
            mean_squares[tick, channel] = square * weight * gain * gain
    return means, mean_squares
