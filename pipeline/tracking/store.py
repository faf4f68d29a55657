"""Where MLflow keeps the runs, and how to reach it."""

import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from filelock import FileLock

from pipeline.support.errors import UserError, first_line
from pipeline.support.files import digest, whole
from pipeline.tracking.moving import follow_move
from pipeline.tracking.records import SUMMARIES
from pipeline.tracking.view import VIEW_TAG, scores_view

if TYPE_CHECKING:
    from mlflow import MlflowClient

SQLITE = "sqlite:///"
CONNECT_SECONDS = 8
SETTINGS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_LOGGING_LEVEL": "CRITICAL",  # it logs what it raises
    # Its own limits add up to many minutes. A record that fails is tried again by the next command.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
}


def sqlite_uri(database: Path) -> str:
    return SQLITE + quote(database.as_posix(), safe="/:")


def cause_of(error: BaseException) -> str:
    """The words of the database or the system, without the layers around them."""
    while deeper := getattr(error, "orig", None) or error.__cause__ or error.__context__:
        error = deeper
    return first_line(error)


def _open(uri: str) -> "MlflowClient":
    from mlflow import MlflowClient

    client = MlflowClient(uri)
    client.search_experiments(max_results=1)
    return client


def _open_soon(uri: str) -> "MlflowClient":
    """A server of any kind. Their drivers share no setting for how long to wait."""
    import mlflow  # noqa: F401  (the time that this takes is not the server's)

    opened: Future[MlflowClient] = Future()

    def attempt() -> None:
        try:
            opened.set_result(_open(uri))
        except Exception as error:
            opened.set_exception(error)

    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    thread.join(CONNECT_SECONDS)
    if not opened.done():
        raise TimeoutError(f"no answer within {CONNECT_SECONDS} seconds")
    return opened.result()


def _create_database(database: Path) -> None:
    """Whole or not at all: MLflow never opens one whose migrations were interrupted."""
    # MLflow keeps the file open, and Windows can neither rename nor remove it then.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        fresh = Path(scratch) / "mlflow.db"
        _open(sqlite_uri(fresh))
        with whole(database, locked=True) as partial:
            shutil.copyfile(fresh, partial)


class Store:
    """`home/mlflow.db`, unless MLFLOW_TRACKING_URI is set."""

    def __init__(self, home: Path) -> None:
        self.home, given = home.resolve(), os.environ.get("MLFLOW_TRACKING_URI")
        own = self.home / "mlflow.db"
        self.uri = given or sqlite_uri(own)
        self.name = "MLFLOW_TRACKING_URI" if given else str(own)  # an address may hold a password
        self.database: Path | None = None
        if self.uri.startswith(SQLITE):
            self.database = Path(unquote(self.uri.removeprefix(SQLITE).split("?")[0])).resolve()
        # Each store has its own, so that runs meant for one never reach another.
        self.spool = self.home / "mlruns" / ".waiting" / (digest(given) if given else "local")
        # Processes that create the database at once corrupt it, and two writers would log twice.
        self.lock = FileLock((self.database or own).with_name(".mlflow.lock"))

    @contextmanager
    def failing_in_one_line(self) -> Iterator[None]:
        """MLflow passes on whatever its database, server or artifact store raises."""
        try:
            yield
        except UserError:
            raise
        except Exception as error:
            cause = cause_of(error)
            raise UserError(f"{self.name}: MLflow cannot use this store ({cause})") from error

    def connect(self) -> "MlflowClient":
        for key, value in SETTINGS.items():
            os.environ.setdefault(key, value)
        if not self.database:
            return _open_soon(self.uri)
        import mlflow  # noqa: F401  (before the lock, which others may be waiting for)

        with self.lock:
            if not self.database.exists():
                _create_database(self.database)
            client = _open(self.uri)
            if self.database == self.home / "mlflow.db":
                follow_move(client, self.home / "mlruns")
            return client

    def experiment(self, client: "MlflowClient", name: str) -> str:
        """Its id. Hold the lock."""
        experiment = client.get_experiment_by_name(name)
        if experiment is None:
            # A server keeps artifacts where it likes. A database would keep them in the current
            # folder, which for a queued experiment is a temporary one.
            folder = self.database and self.database.with_name("mlruns") / name
            created = client.create_experiment(name, folder.as_uri() if folder else None)
            experiment = client.get_experiment(created)
        if experiment.lifecycle_stage == "deleted":
            client.restore_experiment(experiment.experiment_id)
        if name == SUMMARIES and VIEW_TAG not in experiment.tags:
            client.set_experiment_tag(experiment.experiment_id, VIEW_TAG, scores_view())
        return experiment.experiment_id
