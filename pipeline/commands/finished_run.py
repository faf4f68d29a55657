"""Open the output of a finished run or prediction."""

import csv
import os
import shutil
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from pipeline.config import Config
from pipeline.data.time_axis import Times, times_from_json, times_to_json
from pipeline.segments import Floats, Segments
from pipeline.support.errors import UserError, reading
from pipeline.support.files import (
    PRIVATE,
    files_under,
    read_json,
    read_text,
    remove,
    whole,
    write_json,
)
from pipeline.support.output import OutputFolder
from pipeline.workflow.decoded import load_trials
from pipeline.workflow.workspace import Workspace

RATES = f"{PRIVATE}/fps.json"
KEPT = f"{PRIVATE}/last"


def predicted_times(folder: Path) -> Times:
    """The time axes that `hvq predict` knew."""
    path = folder / RATES
    return times_from_json(read_json(path, "delete it")) if path.exists() else {}


def store_predicted_times(folder: Path, recordings: Collection[str], times: Times) -> None:
    """Replace what is known of these recordings, and keep the rest. Hold the folder's lock."""
    earlier = {name: t for name, t in predicted_times(folder).items() if name not in recordings}
    write_json(folder / RATES, times_to_json(earlier | times), None)


def private_workspace(folder: Path, retrain: bool = False) -> Workspace:
    """`hvq run` works out of sight, and copies its results into the folder at the end."""
    root = folder / PRIVATE / "run"
    return Workspace(root, root, folder / PRIVATE / "cache", retrain)


def finished_workspace(folder: Path) -> Workspace | None:
    """The last run that succeeded, of `hvq run` or of the pipeline."""
    private = private_workspace(folder)
    kept = replace(private, root=folder / KEPT, metrics=folder / KEPT)
    for workspace in (kept, private, Workspace(folder, folder, folder)):
        if (workspace / "run.json").is_file() and (workspace / "decoded").is_dir():
            return workspace
    return None


def _link(source: Path, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, copy)  # safe, since a file is only ever replaced whole
    except OSError:  # some file systems have no links
        shutil.copyfile(source, copy)


def keep_finished_run(folder: Path) -> None:
    """So that a rerun which fails leaves the other commands the results that the folder shows."""
    private = private_workspace(folder)
    if finished_workspace(folder) == private:
        with whole(folder / KEPT) as partial:
            for path in private.root.iterdir():
                for file in [] if path.name in ("features", "source") else files_under(path):
                    _link(file, partial / file.relative_to(private.root))


def drop_kept_run(folder: Path) -> None:
    remove(folder / KEPT / "run.json")  # first, so that a part of it never counts as a run
    remove(folder / KEPT)


def open_run(folder: Path) -> tuple[Config, Workspace]:
    if (workspace := finished_workspace(folder)) is None:
        raise UserError(f"{folder} holds no finished run; give the --out folder of `hvq run`")
    stored = read_json(workspace / "run.json")
    with reading(workspace / "run.json", "run again"):
        return Config().updated(stored["params"]), workspace


def read_numbers(path: Path) -> dict[str, Floats]:
    """The columns of a table in segments/ or codes/."""
    header, *rows = csv.reader(read_text(path).splitlines())
    return dict(zip(header, np.array(rows, float).T, strict=True))


def _holds(path: Path, segments: Segments) -> bool:
    try:
        table = read_numbers(path)
        rows = zip(*(table[column].tolist() for column in ("start", "stop", "step")), strict=True)
        return list(rows) == segments.rows()
    except (ValueError, KeyError):
        return False


def refuse_edited_segments(folder: Path, workspace: Workspace) -> None:
    """The report, the scores and the tables could not follow an edit, so no command does."""
    for activity, (first, *_) in load_trials(workspace / "decoded"):
        for name, segments in first.segments.items():
            path = folder / "segments" / activity / f"{name}.csv"
            if not path.exists() or _holds(path, segments):
                continue
            try:  # a rerun that was killed may have written it
                OutputFolder(folder).check_replaceable([path.relative_to(folder).as_posix()])
            except UserError:
                raise UserError(
                    f"{path} was edited, and edits there are never used; move it away. To correct "
                    "a recording, mend its export, put that under labels/ and set train.examples"
                ) from None
