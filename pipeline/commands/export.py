"""Write segments in the formats of other tools."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pipeline.commands.finished_run import predicted_rates
from pipeline.data.labels.formats import activitynet, audacity, elan, frame_list, webvtt
from pipeline.data.labels.formats.annotation import Span
from pipeline.data.labels.step_names import read_names
from pipeline.segments import NONE, Floats, Segments
from pipeline.support.errors import UserError, reading
from pipeline.support.files import csv_text, read_json, read_text
from pipeline.support.output import OutputFolder

SUFFIXES = {"mstcn": ".txt", "elan": ".eaf", "webvtt": ".vtt", "audacity": ".txt"}


def _columns(path: Path) -> dict[str, Floats]:
    header, *rows = csv.reader(read_text(path).splitlines())
    return dict(zip(header, np.array(rows, float).T, strict=True))


@dataclass(frozen=True)
class Recording:
    activity: str
    name: str
    steps: Segments
    confidence: list[float]
    names: dict[int, str]
    fps: float | None
    codes_file: Path

    def label(self, step: int) -> str:
        return "background" if step == NONE else self.names.get(step, f"step {step}")

    def seconds(self, frame: int) -> float:
        if self.fps is None:
            raise UserError(
                f"this format counts in seconds, and the frame rate of {self.name} is not known; "
                "pass --fps"
            )
        return round(frame / self.fps, 6)

    def spans(self) -> list[Span]:
        return [
            (self.seconds(a), self.seconds(b), self.label(step))
            for a, b, step in self.steps.rows()
            if step != NONE
        ]

    def tiers(self) -> dict[str, list[Span]]:
        """The steps, then each finer level of codes."""
        tiers = {elan.STEP_TIER: self.spans()}
        if self.codes_file.exists():
            with reading(self.codes_file, "run again"):
                table = _columns(self.codes_file)
            for level in reversed(list(table)[2:-1]):
                codes = Segments.from_stops(table["stop"], table[level])
                tiers[level] = [
                    (self.seconds(a), self.seconds(b), f"code {code}")
                    for a, b, code in codes.rows()
                ]
        return tiers


def _load(
    folder: Path, fps: float | None, names_file: Path | None, activity: str | None
) -> list[Recording]:
    """From the folder of a run, or the flat one of `hvq predict`."""
    is_run = (folder / "segments").is_dir()
    paths = sorted(folder.glob("segments/*/[!.]*.csv" if is_run else "[!.]*.csv"))
    if is_run and activity:
        paths = [path for path in paths if path.parent.name == activity]
    if not paths:
        raise UserError(
            f"{folder} holds no segments; give the --out folder of `hvq run` or `hvq predict`"
        )
    rates = read_json(folder / "run.json")["fps"] if (folder / "run.json").exists() else {}
    predicted = predicted_rates(folder)
    names_file = names_file or (folder / "names.csv" if (folder / "names.csv").exists() else None)
    names = read_names(names_file) if names_file else {}
    if not is_run and len(names) > 1 and activity not in names:
        raise UserError(
            f"{names_file} names several activities; "
            f"pass --activity with one of {', '.join(map(str, names))}"
        )

    recordings = []
    for path in paths:
        home = path.parent.name if is_run else activity or next(iter(names), None) or ""
        with reading(path, "give a table with the columns start, stop, step and confidence"):
            table = _columns(path)
            steps = Segments(table["stop"].astype(int), table["step"].astype(int))
            rate = fps or rates.get(home, predicted).get(path.stem)
            codes = folder / "codes" / home / path.name
            known = names.get(home) or names.get(None, {})
            recordings.append(
                Recording(home, path.stem, steps, table["confidence"].tolist(), known, rate, codes)
            )
    return recordings


def _table(recordings: list[Recording]) -> str:
    header = ["recording", "activity", "start", "stop", "step", "name", "confidence"]
    timed = any(recording.fps for recording in recordings)
    rows = (
        (r.name, r.activity, start, stop, step, r.label(step), confidence)
        + ((r.seconds(start), r.seconds(stop)) if r.fps else ("", "") * timed)
        for r in recordings
        for (start, stop, step), confidence in zip(r.steps.rows(), r.confidence, strict=True)
    )
    return csv_text(header + ["start_seconds", "stop_seconds"] * timed, rows)


def _detections(recordings: list[Recording]) -> str:
    unique = len({r.name for r in recordings}) == len(recordings)
    results = {}
    for r in recordings:
        scores = [
            score for score, step in zip(r.confidence, r.steps.values, strict=True) if step != NONE
        ]
        found = [(*span, score) for span, score in zip(r.spans(), scores, strict=True)]
        results[r.name if unique else f"{r.activity}/{r.name}"] = found
    return activitynet.write(results)


def _one_file(recording: Recording, form: str) -> str:
    if form == "mstcn":  # its labels are parted by spaces
        words = {
            step: re.sub(r"\s+", "_", recording.label(step))
            for step in set(recording.steps.values.tolist())
        }
        return frame_list.write([words[step] for step in recording.steps.to_frames().tolist()])
    if form == "elan":
        return elan.write(recording.tiers())
    return (webvtt if form == "webvtt" else audacity).write(recording.spans())


def export(
    folder: Path, form: str, out: Path, fps: float | None, names: Path | None, activity: str | None
) -> list[str]:
    """Returns the files' names within `out`."""
    recordings = _load(folder, fps, names, activity)
    if form == "csv":
        files = {"segments.csv": _table(recordings)}
    elif form == "activitynet":
        files = {"segments.json": _detections(recordings)}
    else:
        files = {
            Path(r.activity, r.name + SUFFIXES[form]).as_posix(): _one_file(r, form)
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
