"""The folder that `hvq predict` writes: segments, tables and a report."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from pipeline.analysis.groups import count_pairs
from pipeline.analysis.sentences import group_warnings
from pipeline.analysis.study import RATE_TOLERANCE, SegmentedRecording, Study, study_activity
from pipeline.analysis.tables import result_tables
from pipeline.commands.finished_run import predicted_times, store_predicted_times
from pipeline.config import Config
from pipeline.data.labels.step_names import read_names
from pipeline.data.result_tables import GROUP_TABLE, NOT_SEGMENTS
from pipeline.data.time_axis import TimeAxis
from pipeline.report.activity import activity_content
from pipeline.report.page import render
from pipeline.support.console import note
from pipeline.support.errors import UserError, some
from pipeline.support.files import csv_text, digest_files, read_json, write_json
from pipeline.support.model_files import ARRAYS
from pipeline.support.output import OutputFolder
from pipeline.workflow.group_table import members_of
from pipeline.workflow.pictures import add_pictures, link_videos
from pipeline.workflow.reference import Reference

LEDGER = "predicted.json"  # so that the tables cover a folder that is filled a few files at a time


@dataclass(frozen=True)
class Prediction:
    recording: SegmentedRecording
    table: str  # of its segments
    video: Path | None


def _step_names(model: Path, activity: str, learned: list[str]) -> list[str]:
    """From the model's own folder, or from the run that it lies in, or else as `learned`."""
    run = model.resolve().parent.parent
    files = [model / "names.csv", *([run / "names.csv"] if (run / "run.json").exists() else [])]
    table = next((read_names(path) for path in files if path.exists()), {})
    names = table.get(activity) or table.get(None, {})
    return [names.get(step, name) for step, name in enumerate(learned)]


def _warnings(recordings: Mapping[str, SegmentedRecording], reference: Reference) -> Iterator[str]:
    if not reference.recordings:
        yield (
            "This model keeps nothing of its training set, so these recordings are judged only "
            "against each other, and one of another procedure is not noticed. "
            "Train it again with hvq run."
        )
    elif not reference.expectation.familiarity:
        yield "The model had too few recordings to notice one of another procedure."
    if usual := reference.fps:
        rates = {name: r.axis.fps for name, r in recordings.items() if r.axis}
        if odd := [name for name, fps in rates.items() if abs(fps / usual - 1) > RATE_TOLERANCE]:
            yield f"The model was trained at a frame rate of {usual:g}, unlike {some(odd)}."


def _study(
    recordings: dict[str, SegmentedRecording],
    names: list[str],
    reference: Reference,
    groups: str | None,
) -> Study:
    activity = reference.activity
    members = members_of(Path(groups), {activity: recordings})[activity] if groups else {}
    recordings = {name: replace(r, member=members.get(name)) for name, r in recordings.items()}
    # A training set that stated no rate was recorded like these.
    axis = next((TimeAxis(r.axis.fps) for r in recordings.values() if r.axis), None)
    training = {name: replace(r, axis=r.axis or axis) for name, r in reference.recordings.items()}
    return study_activity(activity, names, recordings, training or None, count_pairs(members))


def _page(
    study: Study, reference: Reference, videos: Mapping[str, Path], config: Config, out: Path
) -> str:
    warnings = list(_warnings(study.recordings, reference))
    for text in (*warnings, *group_warnings(study)):
        note(text)
    activity = activity_content(study, [*warnings, *reference.warnings], reference.conclusions)
    link_videos(activity, videos, out)
    add_pictures(activity, videos, config, reference.fps)
    content = {
        "data": f"new recordings of {study.activity}",
        "method": f"{config.train.method} + {config.decoder}",
        "againstTraining": bool(reference.recordings),
        "activities": [activity],
    }
    return render("report.html", content)


def write_predictions(
    output: OutputFolder,
    new: Mapping[str, Prediction],
    model: Path,
    learned: list[str],
    reference: Reference,
    config: Config,
) -> Study:
    """`learned` has the model's own name for each step. Hold the output's lock."""
    if taken := [name for name in new if f"{name}.csv".lower() in NOT_SEGMENTS]:
        raise UserError(f"{taken[0]}.csv is the name of a table of results; rename the recording")
    ledger, made_by = output.private / LEDGER, digest_files([model / ARRAYS])
    earlier = read_json(ledger, "delete it") if ledger.exists() else {}
    entries = {
        name: entry
        for name, entry in earlier.items()
        if entry["model"] == made_by and (output.root / f"{name}.csv").exists()
    }
    for name, prediction in new.items():
        entries[name] = prediction.recording.to_json() | {
            "video": prediction.video and str(prediction.video.resolve()),
            "model": made_by,
        }
    times = {name: p.recording.axis for name, p in new.items() if p.recording.axis}
    known = {name: t for name, t in predicted_times(output.root).items() if name not in new} | times
    recordings = {n: SegmentedRecording.from_json(e, known.get(n)) for n, e in entries.items()}
    names = _step_names(model, reference.activity, learned)
    study = _study(recordings, names, reference, config.data.groups)
    videos = {name: Path(entry["video"]) for name, entry in entries.items() if entry["video"]}

    files = {f"{name}.csv": prediction.table for name, prediction in new.items()}
    files |= result_tables([study])
    if not config.data.groups:
        del files[GROUP_TABLE]
    files["names.csv"] = csv_text(("step", "name"), enumerate(names))
    files["report.html"] = _page(study, reference, videos, config, output.root)
    encoded = {name: text.encode() for name, text in files.items()}
    output.write(encoded, outdated=lambda name: name == GROUP_TABLE)
    store_predicted_times(output.root, new, times)
    write_json(ledger, entries, None)
    return study
