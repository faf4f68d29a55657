"""Open the output of a finished run or prediction."""

import csv
from collections.abc import Collection
from pathlib import Path

import numpy as np

from pipeline.config import Config
from pipeline.data.time_axis import Times, times_from_json, times_to_json
from pipeline.segments import Floats, Segments
from pipeline.support.errors import UserError, reading
from pipeline.support.files import PRIVATE, read_json, read_text, write_json
from pipeline.workflow.decoded import load_trials
from pipeline.workflow.workspace import Workspace

RATES = f"{PRIVATE}/fps.json"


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


def open_run(folder: Path) -> tuple[Config, Workspace]:
    private = private_workspace(folder)
    workspace = private if private.root.is_dir() else Workspace(folder, folder, folder)
    if not ((workspace / "run.json").is_file() and (workspace / "decoded").is_dir()):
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
            if path.exists() and not _holds(path, segments):
                raise UserError(
                    f"{path} was edited, and edits there are never used; move it away. To correct "
                    "a recording, mend its export, put that under labels/ and set train.examples"
                )
