"""Write segments in the formats of other tools."""

import os
import re
from pathlib import Path

from pipeline.commands.exported import ExportedRecording, ExportOptions, load_recordings
from pipeline.data.labels.formats import activitynet, audacity, elan, frame_list, webvtt
from pipeline.segments import NONE
from pipeline.support.console import note
from pipeline.support.errors import some
from pipeline.support.files import csv_text, digest, read_json, write_json
from pipeline.support.output import OutputFolder

SUFFIXES = {"mstcn": ".txt", "elan": ".eaf", "webvtt": ".vtt", "audacity": ".txt"}


def _table(recordings: list[ExportedRecording]) -> str:
    header = ["recording", "activity", "start", "stop", "step", "name", "confidence"]
    times = ["start_seconds", "stop_seconds"] if any(r.axis for r in recordings) else []
    rows = (
        (r.name, r.activity, start, stop, step, r.label(step), confidence)
        + (r.seconds(start, stop) if r.axis else ("",) * len(times))
        for r in recordings
        for (start, stop, step), confidence in zip(r.steps.rows(), r.confidence, strict=True)
    )
    return csv_text(header + times, rows)


def _detections(recordings: list[ExportedRecording]) -> str:
    unique = len({r.name for r in recordings}) == len(recordings)
    results = {}
    for r in recordings:
        spans = zip(r.spans(), r.confidence, r.steps.values, strict=True)
        found = [(*span, score) for span, score, step in spans if step != NONE]
        results[r.name if unique else f"{r.activity}/{r.name}"] = found
    return activitynet.write(results)


def _one_file(recording: ExportedRecording, form: str, out: Path) -> str:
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


def _write(files: dict[str, bytes], out: Path, source: str, choice: ExportOptions) -> None:
    """Remove what the same source exported here before and no longer has."""
    output = OutputFolder(out)
    with output.locked():
        ledger = output.private / "sources.json"
        sources = read_json(ledger, "delete it") if ledger.exists() else {}
        scope = f"{choice.activity}/" if choice.activity else ""
        own = {name for name in sources if sources[name] == source and name.startswith(scope)}
        output.write(files, outdated=lambda name: name in own and not choice.recordings)
        write_json(ledger, sources | dict.fromkeys(files, source), None)


def export(folder: Path, form: str, out: Path, choice: ExportOptions) -> list[str]:
    """Returns the files' names within `out`."""
    recordings = load_recordings(folder, choice)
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
    encoding = "utf-8-sig" if form == "csv" else "utf-8"  # the mark tells Excel that it is UTF-8
    encoded = {name: text.encode(encoding) for name, text in files.items()}
    _write(encoded, out, digest(os.path.relpath(folder.resolve(), out.resolve()), form), choice)
    return list(files)
