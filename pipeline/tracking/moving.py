"""Let the store follow its folder.

MLflow stores the absolute path of every artifact folder and has no call that changes one. This
is therefore the one place where we write to its tables ourselves.
"""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mlflow import MlflowClient


def follow_move(client: "MlflowClient", artifacts: Path) -> None:
    """Point our experiments, with their runs and models, at the folder beside the database."""
    from mlflow.entities import ViewType
    from mlflow.store.tracking.dbmodels.models import SqlExperiment, SqlLoggedModel, SqlRun
    from mlflow.utils.file_utils import local_file_uri_to_path
    from sqlalchemy import create_engine
    from sqlalchemy.orm import Session

    def path_of(uri: str) -> Path:
        return Path(local_file_uri_to_path(uri))

    moved = {}  # the old and the new folder, by experiment
    for experiment in client.search_experiments(ViewType.ALL, filter_string="name LIKE 'hvq%'"):
        old, new = path_of(experiment.artifact_location), artifacts / experiment.name
        if old != new and old.is_absolute() and old.parts[-2:] == new.parts[-2:]:
            moved[int(experiment.experiment_id)] = old, new
    if not moved:
        return

    engine = create_engine(client.tracking_uri)
    with Session(engine) as session, session.begin():
        for number, (old, new) in moved.items():
            experiments = session.query(SqlExperiment).filter_by(experiment_id=number)
            experiments.update({"artifact_location": new.as_uri()})
            for table, column in ((SqlRun, "artifact_uri"), (SqlLoggedModel, "artifact_location")):
                for row in session.query(table).filter_by(experiment_id=number):
                    there = path_of(getattr(row, column))
                    if there.is_relative_to(old):
                        here = new / there.relative_to(old)
                        if here.exists() or not there.exists():  # else its files stayed behind
                            setattr(row, column, here.as_uri())
    engine.dispose()
