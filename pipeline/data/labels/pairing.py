"""Find each recording's annotations in a data folder, and fit them to its frames."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from pipeline.data.config import Reading
from pipeline.data.features.activity import Findings
from pipeline.data.labels.labelled import (
    Found,
    Labelled,
    Vocabulary,
    check_length,
    closest,
    collect,
    to_segments,
)
from pipeline.data.layout import Layout
from pipeline.data.recording_names import resolve
from pipeline.segments import Segments
from pipeline.support.errors import UserError, reading, some

Candidates = dict[str, list[Found]]  # by recording


def find_candidates(
    layout: Layout, tier: str | None, notes: list[str], problems: list[str]
) -> dict[str, Candidates]:
    """The annotations that may belong to each recording, by activity."""
    homes = defaultdict(list)
    for activity, files in layout.recordings.items():
        for name in files:
            homes[name].append(activity)
    collected = collect(layout.label_files, tier, problems)
    # A label file may have any suffix, and YouTube Instructions has a second one for each video.
    spellings = {
        written: (written, written.removesuffix("_idt"), Path(written).stem)
        for written in collected
    }
    names = resolve({spelling for each in spellings.values() for spelling in each}, homes)
    candidates: dict[str, Candidates] = {activity: {} for activity in layout.recordings}
    strays = set()
    for written, annotations in collected.items():
        name = next((names[spelling] for spelling in spellings[written] if spelling in names), "")
        for found in annotations:
            activities = homes.get(name, [])
            if len(activities) > 1 and found.activity:
                activities = [activity for activity in activities if activity == found.activity]
            if len(activities) > 1:
                problems.append(
                    f"{found.path}: {some(activities)} each have a recording {name}; "
                    "put their labels in a subfolder per activity"
                )
            elif activities:
                candidates[activities[0]].setdefault(name, []).append(found)
            else:
                strays.add(written)
    if strays:
        notes.append(f"labels without a recording: {some(sorted(strays))}")
    return candidates


def fit_labels(
    candidates: Candidates, findings: Findings, vocabulary: Vocabulary, data: Reading
) -> Labelled:
    """One activity's truth, in its frames. What is amiss is added to `findings`."""
    hop, rates = data.samples_a_frame, findings.rates(data)
    labelled: dict[str, Segments] = {}
    trimmed = []
    for name, samples in findings.samples.items():
        if name not in candidates:
            continue
        frames = -(-samples // hop)
        # Labels may count the frames that are left, or those before windows and strides.
        source = findings.video_frames.get(name, samples)
        rate = rates[name] * source / samples if name in rates else None
        try:
            found = closest(candidates[name], source, frames)
            with reading(found.path, "check its starts and stops"):
                segments = to_segments(found.annotation, vocabulary, source, rate)
                if abs(segments.frames - source) <= abs(segments.frames - frames):
                    stops = np.ceil(segments.stops * samples / (source * hop))
                    segments = Segments.from_stops(stops, segments.values)
                check_length(segments.frames, frames, name)
        except UserError as error:
            findings.problems.append(str(error))
            continue
        if segments.frames != frames:
            trimmed.append(name)
        labelled[name] = segments.trimmed(frames)

    if trimmed:
        findings.notes.append(
            "labels and features differ slightly in length, so scoring is trimmed to the shorter, "
            f"in {some(trimmed)}"
        )
    if candidates and (missing := [name for name in findings.samples if name not in candidates]):
        findings.notes.append(f"no labels for {some(missing)}")
    truth = vocabulary.sorted(labelled)
    if labelled and not truth.names:
        findings.notes.append("the labels are all background, so nothing is scored")
    return truth
