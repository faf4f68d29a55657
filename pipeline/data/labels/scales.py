"""Settle what the numbers in a label file count: rows, frames or seconds, and from which zero."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pipeline.data.config import TIME_UNITS, Labelling
from pipeline.data.features.clock import DAY, UNIX_SECONDS
from pipeline.data.features.orientation import label_tolerance
from pipeline.data.features.sampling import Sampling
from pipeline.data.labels.formats.annotation import Annotation
from pipeline.data.time_axis import TimeAxis
from pipeline.segments import Floats, Ints
from pipeline.support.errors import UserError

Scale = Callable[[Floats], Floats | Ints]  # from a file's numbers to the recording's samples
MOST = 0.5  # of a recording: labels that reach further than this are in the right unit
WHOLE = 0.98  # labels whose extent matches a recording's this well were made for it


@dataclass(frozen=True)
class Placed:
    """An annotation, read on one scale."""

    annotation: Annotation
    starts: Floats  # in samples; a stop that the file leaves open is the recording's end
    stops: Floats
    reach: float  # the last position that the file states
    notes: tuple[str, ...] = ()

    def noted(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note))


def _placed(annotation: Annotation, scale: Scale, sampling: Sampling) -> Placed:
    edges = np.array([span[:2] for span in annotation.spans], float).reshape(-1, 2)
    stated = np.isfinite(edges)
    samples = np.where(stated, scale(np.where(stated, edges, 0)), sampling.samples)
    return Placed(annotation, samples[:, 0], samples[:, 1], samples[stated].max(initial=0))


def _slack(sampling: Sampling) -> float:
    return label_tolerance(sampling.frames) * sampling.step


def fits(placed: Placed, sampling: Sampling) -> bool:
    excess = placed.reach - sampling.samples
    misfit = abs(excess) if placed.annotation.complete else excess
    return misfit < _slack(sampling) + sampling.step


def _overlap(placed: Placed, sampling: Sampling) -> float:
    """Intersection over union of the labels' extent and the recording's."""
    low, high = placed.starts.min(initial=placed.reach), placed.reach
    return (min(high, sampling.samples) - max(low, 0)) / (max(high, sampling.samples) - min(low, 0))


def _frame_scales(annotation: Annotation, sampling: Sampling) -> Iterator[Scale]:
    if numbers := sampling.numbers:
        first = numbers.times[0] if numbers.times[0] in (0, 1) else annotation.first_frame
        yield lambda frames: numbers.frames(frames + first)
    yield lambda frames: frames * sampling.samples / (sampling.video_frames or sampling.samples)
    if annotation.complete and (present := sampling.present):
        yield present.seconds  # a label for each row of the file
    # Labels may count the frames that windows or a stride leave, as a run's own segments do.
    last = max((stop for _, stop, _ in annotation.spans), default=0)
    if abs(last - sampling.frames) <= label_tolerance(sampling.frames):
        yield lambda frames: frames * sampling.step


def _in_frames(annotation: Annotation, sampling: Sampling) -> Placed:
    readings = [_placed(annotation, own, sampling) for own in _frame_scales(annotation, sampling)]
    return max(readings, key=lambda own: (fits(own, sampling), round(_overlap(own, sampling), 9)))


def _in_seconds(annotation: Annotation, sampling: Sampling, clock: TimeAxis, unit: float) -> Placed:
    """On the recording's own clock, unless most labels then lie outside it."""

    def on(axis: TimeAxis, zero: float = 0) -> Placed:
        return _placed(annotation, lambda times: axis.frames(times * unit - zero), sampling)

    def inside(placed: Placed) -> int:
        middles = (placed.starts + placed.stops) / 2
        return int(np.count_nonzero((middles >= 0) & (middles <= sampling.samples)))

    own, others = on(clock), []
    if clock.origin is not None:
        others = [on(clock, clock.origin), on(clock, clock.origin % DAY)]  # dates, or hours
    elif clock.times[0]:
        others = [on(clock.from_zero()).noted("the labels count from the first row, not its clock")]
    best = max(others, key=inside, default=own)
    early = own.starts.min(initial=0) < -_slack(sampling)
    if 2 * inside(own) < inside(best) or (early and _overlap(best, sampling) > WHOLE):
        return best
    return own.noted("the labels begin before the recording's clock, and are cut") if early else own


def _frames_or_seconds(annotation: Annotation, sampling: Sampling, clock: TimeAxis) -> Placed:
    """Whole numbers without a unit. The reading that covers most of the recording is right."""
    frames, seconds = _in_frames(annotation, sampling), _in_seconds(annotation, sampling, clock, 1)
    rounding = clock.fps + _slack(sampling)  # the last second may have been rounded up
    if seconds.reach > sampling.samples + rounding or abs(seconds.reach - frames.reach) <= 1:
        return frames
    seconds = replace(seconds, stops=np.minimum(seconds.stops, sampling.samples)).noted(
        "took whole numbers for seconds; if they count frames, set data.label_unit=frames"
    )
    if not fits(frames, sampling):
        return seconds
    less, more = sorted((frames, seconds), key=lambda own: own.reach)
    exact = abs(more.reach - sampling.samples) <= _slack(sampling)
    if exact or less.reach < MOST * sampling.samples <= more.reach:
        return more
    raise UserError(
        "has whole numbers that may count frames or seconds; set data.label_unit to frames or s"
    )


def _without_unit(annotation: Annotation, sampling: Sampling, clock: TimeAxis) -> Placed:
    """In seconds or frames. Numbers too large for both may be in a logger's finer unit."""
    if annotation.in_seconds:
        usual = _in_seconds(annotation, sampling, clock, 1)
    else:
        usual = _frames_or_seconds(annotation, sampling, clock)
    if usual.stops.max(initial=0) < sampling.samples + _slack(sampling) + sampling.step:
        return usual
    for unit in ("ms", "us", "ns"):
        finer = _in_seconds(annotation, sampling, clock, TIME_UNITS[unit])
        # Frames at a higher rate are large numbers too, but do not pass for dates.
        dated = annotation.spans[0][0] * TIME_UNITS[unit] > UNIX_SECONDS[0]
        if fits(finer, sampling) and _overlap(finer, sampling) > (0 if dated else WHOLE):
            return finer.noted(f"took the labels' numbers for {unit}")
    return usual


def place(annotation: Annotation, sampling: Sampling, data: Labelling) -> Placed:
    clock = sampling.clock
    if not clock and annotation.in_frames:
        annotation = annotation.in_frames
    unit = "auto" if annotation.unit_stated else data.label_unit
    if unit == "auto":
        if clock and not (annotation.unit_stated or data.label_fps):
            return _without_unit(annotation, sampling, clock)
        unit = "s" if annotation.in_seconds else "frames"
    if unit == "frames" and not data.label_fps:
        return _in_frames(annotation, sampling)
    if not clock:
        counted = "is in seconds" if unit != "frames" else "has a rate of its own (data.label_fps)"
        raise UserError(f"{counted}; set data.fps to the recordings' frame rate")
    seconds = TIME_UNITS.get(unit) or 1 / (data.label_fps or 1)
    return _in_seconds(annotation, sampling, clock, seconds)


def common_ratio(ends: list[float], samples: list[int]) -> float | None:
    """How many labels there are to a sample, where the lengths of all recordings show it."""
    ratio = float(np.median(np.divide(ends, samples)))
    # One length could be a file that was cut short, so fewer labels need more than that.
    several = max(samples) > 1.1 * min(samples)
    for candidate in (round(ratio), ratio) if several else (round(ratio),):
        if 1e-3 <= candidate <= 1000 and candidate != 1:
            misfits = np.abs(np.divide(ends, candidate) - samples)
            if (misfits <= np.maximum(max(2, 2 / candidate), np.multiply(samples, 0.002))).all():
                return candidate
    return None
