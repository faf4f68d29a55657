"""The recordings of a finished run or prediction, named and merged as they are exported."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from pipeline.analysis.merging import merge_steps
from pipeline.commands.finished_run import (
    finished_workspace,
    open_run,
    predicted_times,
    read_numbers,
    refuse_edited_segments,
)
from pipeline.data.labels.formats.annotation import STEP_TIER, Span
from pipeline.data.labels.step_names import names_for, read_names
from pipeline.data.recording_names import resolve
from pipeline.data.result_tables import NOT_SEGMENTS
from pipeline.data.time_axis import TimeAxis, Times, run_times
from pipeline.segmentation.lessons import every_name
from pipeline.segments import NONE, Segments
from pipeline.support.errors import UserError, reading, some
from pipeline.support.files import PRIVATE, read_json
from pipeline.video.files import require_videos


@dataclass(frozen=True)
class ExportOptions:
    """What the user asked for, beside what the folder knows."""

    activity: str | None
    recordings: list[str]
    names: Path | None
    fps: float | None
    videos: Path | None


@dataclass(frozen=True)
class ExportedRecording:
    activity: str
    name: str
    steps: Segments
    confidence: list[float]
    names: list[str]
    axis: TimeAxis | None
    codes_file: Path
    video: Path | None

    def label(self, step: int) -> str:
        return "background" if step == NONE else self.names[step]

    def seconds(self, start: int, stop: int) -> tuple[float, float]:
        if self.axis is None:
            raise UserError(
                f"this format counts in seconds, and the frame rate of {self.name} is not known; "
                "pass --fps"
            )
        times = self.axis.seconds(start), self.axis.stop_seconds(stop)
        return round(float(times[0]), 6), round(float(times[1]), 6)

    def spans(self) -> list[Span]:
        """With background, so that a mended file says where it is."""
        return [(*self.seconds(a, b), self.label(step)) for a, b, step in self.steps.rows()]

    def tiers(self) -> dict[str, list[Span]]:
        """The steps, then each finer level of codes."""
        tiers = {STEP_TIER: self.spans()}
        if self.codes_file.exists():
            with reading(self.codes_file, "run again"):
                table = read_numbers(self.codes_file)
            for level in reversed(list(table)[2:-1]):
                codes = Segments.from_stops(table["stop"], table[level])
                tiers[level] = [(*self.seconds(a, b), f"code {n}") for a, b, n in codes.rows()]
        return tiers


@dataclass(frozen=True)
class Known:
    """What a folder holds, by activity."""

    files: dict[str, list[Path]]
    names: dict[str, list[str]]
    times: Mapping[str, Times]
    videos: Mapping[str, Mapping[str, str | None]]


def _tables(paths: Iterable[Path]) -> dict[Path, tuple[Segments, list[float]]]:
    tables = {}
    for path in paths:
        with reading(path, "give a table with the columns start, stop, step and confidence"):
            table = read_numbers(path)
            steps = Segments(table["stop"].astype(int), table["step"].astype(int))
            tables[path] = steps, table["confidence"].tolist()
    return tables


def _renamed(names: dict[str, list[str]], file: Path) -> dict[str, list[str]]:
    given = names_for(file, {activity: len(own) for activity, own in names.items()})
    return {
        activity: every_name(dict(enumerate(own)) | given.get(activity, {}), len(own))
        for activity, own in names.items()
    }


def _run(folder: Path, choice: ExportOptions) -> Known:
    described = read_json(folder / "run.json") if (folder / "run.json").exists() else {"fps": {}}
    files = {a.name: sorted(a.glob("[!.]*.csv")) for a in sorted(folder.glob("segments/[!.]*/"))}
    edited, videos = [folder / "names.csv"], {}
    if finished_workspace(folder):
        config, workspace = open_run(folder)
        refuse_edited_segments(folder, workspace)
        names = {a: own["names"] for a, own in read_json(workspace / "matching.json").items()}
        videos = read_json(workspace / "dataset.json")["videos"]
        if config.match.names and Path(config.match.names).resolve() == edited[0].resolve():
            edited = []  # its numbers may be an earlier model's, and the run has taken it in
    else:  # a copy of the visible files
        found = {a: _tables(paths).values() for a, paths in files.items()}
        listed = read_names(edited[0]) if edited[0].exists() else {}
        counts = {
            a: 1 + max([*listed.get(a, ()), *(int(steps.values.max()) for steps, _ in own)])
            for a, own in found.items()
        }
        names = {a: every_name(listed.get(a, {}), count) for a, count in counts.items()}
        edited = []
    for file in [choice.names] if choice.names else filter(Path.exists, edited):
        names = _renamed(names, file)
    return Known(files, names, run_times(described), videos)


def _prediction(folder: Path, choice: ExportOptions) -> Known:
    paths = [path for path in sorted(folder.glob("[!.]*.csv")) if path.name not in NOT_SEGMENTS]
    own = read_names(folder / "names.csv") if (folder / "names.csv").exists() else {}
    given = read_names(choice.names) if choice.names else own
    if len(given) > 1 and choice.activity not in given:
        raise UserError(
            f"{choice.names or folder / 'names.csv'} names several activities; "
            f"pass --activity with one of {', '.join(map(str, given))}"
        )
    activity = choice.activity or next(iter(given), None) or ""
    names, new = (table.get(activity) or table.get(None, {}) for table in (own, given))
    used = [int(steps.values.max()) for steps, _ in _tables(paths).values()]
    last = max([*(names or new), *used], default=0)
    if max(new, default=0) > last:
        raise UserError(f"{choice.names}: there is no step {max(new)}; use 0 to {last}")
    ledger = folder / PRIVATE / "predicted.json"
    videos = {n: own["video"] for n, own in read_json(ledger).items()} if ledger.exists() else {}
    return Known(
        {activity: paths},
        {activity: every_name(names | new, last + 1)},
        {activity: predicted_times(folder)},
        {activity: videos},
    )


def load_recordings(folder: Path, choice: ExportOptions) -> list[ExportedRecording]:
    """From the folder of a run, or the flat one of `hvq predict`."""
    known = (_run if (folder / "segments").is_dir() else _prediction)(folder, choice)
    homes = {p: a for a, own in known.files.items() if choice.activity in (None, a) for p in own}
    if not homes:
        raise UserError(
            f"{folder} holds no segments; give the --out folder of `hvq run` or `hvq predict`"
        )
    stems = [path.stem for path in homes]
    if unknown := sorted(set(choice.recordings) - set(stems)):
        raise UserError(f"--recording {unknown[0]}: there is none; use one of {some(stems, 10)}")
    videos = require_videos(choice.videos) if choice.videos else {}
    filmed = resolve((f"{activity}/{path.stem}" for path, activity in homes.items()), videos)
    paths = [path for path in homes if not choice.recordings or path.stem in choice.recordings]
    recordings = []
    for path, (steps, confidence) in _tables(paths).items():
        activity, name = homes[path], path.stem
        axis = TimeAxis(choice.fps) if choice.fps else known.times.get(activity, {}).get(name)
        stored = known.videos.get(activity, {}).get(name)
        video = videos.get(filmed.get(f"{activity}/{name}", ""), Path(stored) if stored else None)
        names, codes = known.names[activity], folder / "codes" / activity / path.name
        merged = merge_steps(steps, confidence, names)
        recordings.append(ExportedRecording(activity, name, *merged, names, axis, codes, video))
    return recordings
