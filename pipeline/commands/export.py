"""Write segments in the formats of other tools."""

import re
from pathlib import Path

from pipeline.commands.exported import Recording
from pipeline.data.labels.formats import activitynet, audacity, elan, frame_list, webvtt
from pipeline.segments import NONE
from pipeline.support.console import note
from pipeline.support.errors import some
from pipeline.support.files import csv_text
from pipeline.support.output import OutputFolder

SUFFIXES = {"mstcn": ".txt", "elan": ".eaf", "webvtt": ".vtt", "audacity": ".txt"}


def _table(recordings: list[Recording]) -> str:
    header = ["recording", "activity", "start", "stop", "step", "name", "confidence"]
    timed = any(recording.axis for recording in recordings)
    rows = (
        (r.name, r.activity, start, stop, step, r.label(step), confidence)
        + (r.seconds(start, stop) if r.axis else ("", "") * timed)
        for r in recordings
        for (start, stop, step), confidence in zip(r.steps.rows(), r.confidence, strict=True)
    )
    return csv_text(header + ["start_seconds", "stop_seconds"] * timed, rows)


def _detections(recordings: list[Recording]) -> str:
    unique = len({r.name for r in recordings}) == len(recordings)
    results = {}
    for r in recordings:
        spans = zip(r.spans(), r.confidence, r.steps.values, strict=True)
        found = [(*span, score) for span, score, step in spans if step != NONE]
        results[r.name if unique else f"{r.activity}/{r.name}"] = found
    return activitynet.write(results)


def _one_file(recording: Recording, form: str, out: Path) -> str:
    if form == "mstcn":  # its labels are parted by spaces
        words = {
            step: re.sub(r"\s+", "_", recording.label(step))
            for step in set(recording.steps.values.tolist())
        }
        return frame_list.write([words[step] for step in recording.steps.to_frames().tolist()])
    if form == "elan":
        return elan.write(recording.tiers(), recording.video, out / recording.activity)
    if form == "webvtt":  # whose cues are shown, not mended
        spans = zip(recording.spans(), recording.steps.values, strict=True)
        return webvtt.write([span for span, step in spans if step != NONE])
    return audacity.write(recording.spans())


def export(recordings: list[Recording], form: str, out: Path) -> list[str]:
    """Returns the files' names within `out`."""
    if form == "elan" and (bare := [r.name for r in recordings if not r.video]):
        note(f"No video is linked for {some(bare)}; if there are any, pass --videos FOLDER.")
    if form == "csv":
        files = {"segments.csv": _table(recordings)}
    elif form == "activitynet":
        files = {"segments.json": _detections(recordings)}
    else:
        files = {
            Path(r.activity, r.name + SUFFIXES[form]).as_posix(): _one_file(r, form, out)
            for r in recordings
        }
    output = OutputFolder(out)
    with output.locked():
        # The byte-order mark tells Excel that the table is UTF-8.
        output.write(
            {
                name: text.encode("utf-8-sig" if form == "csv" else "utf-8")
                for name, text in files.items()
            }
        )
    return list(files)
