"""Read summary runs back from MLflow."""

import re
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from pipeline.support.errors import UserError, some
from pipeline.support.files import read_json
from pipeline.tracking.records import SUMMARIES
from pipeline.tracking.store import Store

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

FILES = ("evaluation.json", "run.json")


@dataclass(frozen=True)
class Summary:
    run_id: str
    name: str
    evaluation: dict[str, Any]  # the content of evaluation.json
    run: dict[str, Any]  # the content of run.json


def _find(client: "MlflowClient", reference: str) -> list["Run"]:
    experiment = client.get_experiment_by_name(SUMMARIES)
    quote = '"' if "'" in reference else "'"  # MLflow's filters have no way to escape one
    if experiment is None or quote in reference:
        return []
    clauses = [
        f"{key} = {quote}{reference}{quote}" for key in ("tags.`dvc.experiment`", "run_name")
    ]
    if re.fullmatch("[0-9a-f]{6,32}", reference):
        clauses.append(f"run_id LIKE '{reference}%'")
    for clause in clauses:
        query = f"{clause} and status = 'FINISHED'"
        if runs := client.search_runs([experiment.experiment_id], query):
            return list(runs)
    return []


def fetch_summary(home: Path, reference: str) -> Summary | None:
    """The summary run with this id (or its start), name or DVC name; None if there is none."""
    store = Store(home)
    if store.database and not store.database.exists():
        return None
    with store.failing_in_one_line():
        client = store.connect()
        runs = _find(client, reference)
        if len(runs) > 1:
            ids = some([run.info.run_id for run in runs])
            raise UserError(f"{len(runs)} runs answer to {reference}; give an id, such as {ids}")
        if not runs:
            return None
        info = runs[0].info
        if missing := set(FILES) - {file.path for file in client.list_artifacts(info.run_id)}:
            raise UserError(f"the MLflow run {reference} has no {min(missing)}; run it again")
        with TemporaryDirectory() as scratch:
            paths = [client.download_artifacts(info.run_id, name, scratch) for name in FILES]
            return Summary(info.run_id, info.run_name, *(read_json(Path(path)) for path in paths))
