"""Fit annotations to the frames of their recordings."""

import time
from dataclasses import dataclass, replace

import numpy as np

from pipeline.data.config import Labelling
from pipeline.data.features.inventory import Inventory, Remarks
from pipeline.data.features.orientation import label_tolerance
from pipeline.data.features.sampling import Sampling
from pipeline.data.labels.labelled import UNMARKED, Labelled, Vocabulary
from pipeline.data.labels.pairing import Found, closest
from pipeline.data.labels.scales import Placed, common_ratio, fits, place
from pipeline.segments import NONE, Segments
from pipeline.support.errors import UserError, reading, some

CURE = "check its starts and stops"
EARLY_END = 0.25  # of the recording; labels that end before this are mentioned


@dataclass(frozen=True)
class Painted:
    labels: Segments
    marked: Segments  # 1 where the file speaks of a frame


def _check_spans(placed: Placed) -> None:
    spans, end, last = placed.annotation.spans, -np.inf, ""
    for at in sorted(range(len(spans)), key=spans.__getitem__):
        start, stop, label = spans[at]
        if not start <= stop or (start < 0 and not placed.annotation.in_seconds):
            raise UserError(f"{label!r} runs from {start:g} to {stop:g}; correct its start or stop")
        if label in UNMARKED or start == stop:
            continue
        # Times that were set by hand may overlap by less than a frame.
        allowed = np.inf if placed.annotation.overlapping else int(placed.annotation.in_seconds)
        if min(end, placed.stops[at]) - placed.starts[at] > allowed and label != last:
            raise UserError(
                f"{label!r} at {start:g} overlaps {last!r} before it; give each frame one label"
            )
        end, last = max((end, last), (placed.stops[at], label))


def paint(placed: Placed, sampling: Sampling, vocabulary: Vocabulary) -> Painted:
    """Gaps are background. So is the tail, unless the annotation claims to be complete."""
    _check_spans(placed)
    spans = placed.annotation.spans
    starts, stops = (sampling.frames_from(own).clip(0) for own in (placed.starts, placed.stops))
    points = np.array([start == stop for start, stop, _ in spans], bool)
    starts[points & (starts == sampling.frames)] -= 1
    stops[points] = starts[points] + (placed.starts[points] >= 0)
    end = stops.max(initial=0 if placed.annotation.complete else sampling.frames)
    edges = np.unique(np.concatenate([[0, end], starts, stops]))
    values, marked = np.full(len(edges) - 1, NONE), np.zeros(len(edges) - 1, int)
    firsts, lasts = edges.searchsorted(starts).tolist(), edges.searchsorted(stops).tolist()
    # Points come first, so that they give way to the segments around them.
    for at in np.lexsort((starts, ~points)).tolist():
        if spans[at][2] not in UNMARKED and firsts[at] < lasts[at]:
            values[firsts[at] : lasts[at]] = vocabulary.number(spans[at][2])
            marked[firsts[at] : lasts[at]] = 1
    return Painted(Segments.from_stops(edges[1:], values), Segments.from_stops(edges[1:], marked))


def check_length(labelled: int, frames: int, other: str, cure: str = "share a rate") -> None:
    if abs(labelled - frames) > label_tolerance(frames):
        raise UserError(
            f"covers {labelled} frames but {other} has {frames}, more than "
            f"{label_tolerance(frames)} apart; check that they belong together, and {cure}"
        )


def _at_common_rate(placed: dict[str, Placed], inventory: Inventory) -> dict[str, Placed]:
    """Labels in frames may have been made at another rate than the features."""
    samplings = {name: inventory.recordings[name].sampling for name in placed}
    if not placed or any(
        not own.annotation.length or fits(own, samplings[name]) for name, own in placed.items()
    ):
        return placed
    ends = [own.reach for own in placed.values()]
    if not (ratio := common_ratio(ends, [own.samples for own in samplings.values()])):
        return placed
    note = f"the labels have {ratio:.4g} frames to each row of features, and were brought to them"
    return {
        name: replace(own, starts=own.starts / ratio, stops=own.stops / ratio, notes=(note,))
        for name, own in placed.items()
    }


def _cure(placed: Placed, sampling: Sampling) -> str:
    annotation, clock = placed.annotation, sampling.clock
    if annotation.in_seconds and clock and clock.origin and placed.starts.min() > sampling.samples:
        began = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(clock.origin))
        began = began.removeprefix("1970-01-01 ")
        return f"give the labels on its clock, which begins at {began} (a zone is turned into UTC)"
    if annotation.in_seconds:
        unit = "data.fps" if annotation.unit_stated else "data.label_unit or data.fps"
        return f"set {unit} if the seconds are wrong"
    rates = "data.label_fps" if clock else "data.label_fps and data.fps"
    unit = "" if annotation.unit_stated else ", or data.label_unit if the labels count time"
    return f"set {rates} if their rates differ{unit}"


def fit_labels(
    candidates: dict[str, list[Found]],
    inventory: Inventory,
    vocabulary: Vocabulary,
    data: Labelling,
) -> Labelled:
    """One activity's truth, in its frames. What is amiss is added to `inventory`."""
    placed, paths = {}, {}
    for name in filter(candidates.__contains__, inventory.recordings):
        own = inventory.recordings[name].sampling
        try:
            found = closest(candidates[name], own.video_frames or own.samples, own.frames)
            with reading(found.path, CURE):
                placed[name], paths[name] = place(found.annotation, own, data), found.path
        except UserError as error:
            inventory.problems.append(str(error))

    labels, marked, remarks = {}, {}, Remarks()
    for name, spans in _at_common_rate(placed, inventory).items():
        sampling = inventory.recordings[name].sampling
        frames = sampling.frames
        try:
            with reading(paths[name], CURE):
                painted = paint(spans, sampling, vocabulary)
                check_length(painted.labels.frames, frames, name, _cure(spans, sampling))
        except UserError as error:
            inventory.problems.append(str(error))
            continue
        remarks.add(name, *filter(None, (spans.annotation.note, *spans.notes)))
        if painted.labels.frames != frames:
            remarks.add(
                name, "labels and features differ slightly in length, so scoring is trimmed"
            )
        if 0 < (share := spans.stops.max(initial=0) / sampling.samples) < EARLY_END:
            cure = "" if sampling.clock else "; if they are seconds, set data.fps"
            remarks.add(name, f"the labels end at {share:.0%} of the recording{cure}")
        labels[name] = painted.labels.trimmed(frames)
        if not (marks := painted.marked.trimmed(frames)).values.all():
            marked[name] = marks

    inventory.notes += remarks.notes()
    if candidates and (
        missing := [name for name in inventory.recordings if name not in candidates]
    ):
        inventory.notes.append(f"no labels for {some(missing)}")
    truth = replace(vocabulary.sorted(labels), marked=marked)
    if labels and not truth.names:
        inventory.notes.append("the labels are all background, so nothing is scored")
    return truth
