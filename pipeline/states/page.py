"""The page that shows each clip as before, action, after."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pipeline.report.colours import colour
from pipeline.report.page import render
from pipeline.states.clips import Clip
from pipeline.states.confidence import Verdict
from pipeline.states.inputs import Inputs
from pipeline.states.precision import ClipPrediction, Truth, action_precision, state_precision
from pipeline.support.console import track

ACTION = 0  # the states are 1 and 2
KINDS = {1: "before", ACTION: "action", 2: "after"}
COLOURS = {1: 0, ACTION: 5, 2: 2}  # blue, red and green in the palette


def _lane(spans: list[tuple[float, float, int]]) -> dict[str, list[float]]:
    return {
        "starts": [start for start, _, _ in spans],
        "stops": [stop for _, stop, _ in spans],
        "values": [kind for _, _, kind in spans],
    }


def _true_spans(clip: Clip, truth: Truth) -> list[tuple[float, float, int]]:
    if truth.tracklets:
        states = [
            (start, stop, state)
            for m, (start, stop) in enumerate(clip.tracklet_spans.tolist())
            if (state := truth.tracklets.get(m))
        ]
    else:
        states = [(*span, state) for state, spans in truth.states.items() for span in spans]
    return states + [(*span, ACTION) for span in truth.actions]


def _entry(clip: Clip, found: ClipPrediction, truth: Truth | None) -> dict[str, Any]:
    times = np.unique(clip.action_times)
    half = float(np.median(np.diff(times))) / 2 if len(times) > 1 else 0.2
    start, stop = clip.extent
    early, late = max(start, found.time - half), min(stop, found.time + half)
    phases = [(start, early, 1), (early, late, ACTION), (late, stop, 2)]
    entry = {
        "name": clip.name,
        "start": start,
        "end": stop,
        "time": found.time,
        "place": (found.time - start) / (stop - start),
        "phases": _lane(phases),
        "tracklets": _lane([(t.start, t.stop, t.state) for t in found.tracklets]),
    }
    if truth:
        entry["truth"] = _lane(_true_spans(clip, truth))
        entry["precision"] = action_precision(truth, found) + state_precision(truth, found)
    return entry


def states_page(
    inputs: Inputs,
    found: Mapping[str, ClipPrediction],
    truths: Mapping[str, Truth],
    scores: Mapping[str, float],
    method: str,
    verdict: Verdict,
) -> str:
    entries = [_entry(clip, found[clip.name], truths.get(clip.name)) for clip in inputs.clips]
    for entry in entries:
        entry["confidence"] = verdict.confidences.get(entry["name"])
    if inputs.videos:
        from pipeline.states.stills import stills

        for clip, entry in zip(track(inputs.clips, "Taking stills"), entries, strict=True):
            entry["stills"] = stills(inputs.videos[clip.name], clip, found[clip.name])
    kinds = {
        value: {"name": name, "colour": colour(COLOURS[value]), "order": order}
        for order, (value, name) in enumerate(KINDS.items())
    }
    content = {
        "data": inputs.title,
        "method": method,
        "warning": verdict.warning,
        "misfits": verdict.misfits,
        "unit": "s" if inputs.form.unit == "seconds" else inputs.form.unit,
        "kinds": kinds,
        "clips": entries,
        "skipped": inputs.skipped,
        "scores": scores,
    }
    return render("states.html", content)
