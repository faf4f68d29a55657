"""Logging to MLflow. No other module imports it."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock

from pipeline.support.errors import UserError, first_line
from pipeline.support.files import whole

SUMMARIES, STAGES = "hvq", "hvq-stages"  # experiments
SQLITE = "sqlite:///"
BATCH = 1000  # metrics that MLflow accepts at once


@dataclass
class Log:
    """What a stage has to tell."""

    metrics: dict[str, float] = field(default_factory=dict)
    curves: dict[str, Sequence[float]] = field(default_factory=dict)  # a value per epoch
    artifacts: list[Path] = field(default_factory=list)
    tags: dict[str, str] = field(default_factory=dict)


def _metric_name(key: str) -> str:
    """MLflow allows few characters in a name, and reads it as a path: f1@50 becomes f1_at_50."""
    parts = key.replace("@", "_at_").split("/")
    cleaned = ("".join(c if c.isalnum() or c in "_-. " else "_" for c in part) for part in parts)
    return "/".join(cleaned)[:250]


def _create_database(database: Path) -> None:
    """Whole or not at all: MLflow never opens one whose migrations were interrupted."""
    from mlflow import MlflowClient

    # MLflow keeps the file open, and Windows can neither rename nor remove it then.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        fresh = Path(scratch) / database.name
        MlflowClient(f"{SQLITE}{fresh}").search_experiments(max_results=1)
        with whole(database, locked=True) as partial:
            shutil.copyfile(fresh, partial)


class Tracker:
    """The store is `home/mlflow.db` unless MLFLOW_TRACKING_URI is set."""

    def __init__(self, home: Path) -> None:
        os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
        os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "CRITICAL")  # it logs what it raises
        try:
            from mlflow import MlflowClient
        except ImportError:
            raise UserError("mlflow is not installed; install it or pass --no-tracking") from None

        given, own = os.environ.get("MLFLOW_TRACKING_URI"), home.resolve() / "mlflow.db"
        uri = given or f"{SQLITE}{own}"
        self._store = "MLFLOW_TRACKING_URI" if given else str(own)  # an address may hold a password
        # A server keeps artifacts where it likes. A database would keep them in the current
        # folder, which for a queued experiment is a temporary one.
        database = Path(uri.removeprefix(SQLITE)).resolve() if uri.startswith(SQLITE) else None
        self._artifacts = database.with_name("mlruns") if database else None
        self._lock = FileLock((database or own).with_name(".mlflow.lock"))
        with self._storing(), self._lock:  # processes that create the database at once corrupt it
            if not given and not own.exists():
                _create_database(own)
            self._client = MlflowClient(uri)
            self._client.search_experiments(max_results=1)

    @contextmanager
    def _storing(self) -> Iterator[None]:
        """MLflow passes on whatever its database, server or artifact store raises."""
        try:
            yield
        except Exception as error:
            cause = first_line(getattr(error.__cause__, "orig", error))  # the database's own words
            raise UserError(
                f"{self._store}: MLflow cannot use this store ({cause}); make room, or use another"
            ) from error

    def _experiment(self, name: str) -> str:
        with self._lock:
            experiment = self._client.get_experiment_by_name(name)
            if experiment is None:
                location = str(self._artifacts / name) if self._artifacts else None
                return self._client.create_experiment(name, location)
            if experiment.lifecycle_stage == "deleted":
                self._client.restore_experiment(experiment.experiment_id)
            return experiment.experiment_id

    @contextmanager
    def run(self, experiment: str, name: str, params: Mapping[str, Any], log: Log) -> Iterator[str]:
        """A run that logs `log` as it stands when the block ends, or is marked failed."""
        from mlflow.entities import Param

        with self._storing():
            run_id = self._client.create_run(
                self._experiment(experiment), run_name=name
            ).info.run_id
            self._client.log_batch(run_id, params=[Param(k, str(v)) for k, v in params.items()])
        status, started = "FAILED", time.perf_counter()
        try:
            yield run_id
            log.metrics.setdefault("seconds", time.perf_counter() - started)
            with self._storing():
                self._write(run_id, log)
            status = "FINISHED"
        except KeyboardInterrupt:
            status = "KILLED"
            raise
        finally:
            with self._storing():
                self._client.set_terminated(run_id, status)

    def _write(self, run_id: str, log: Log) -> None:
        from mlflow.entities import Metric, RunTag

        now = int(time.time() * 1000)
        points = [(key, value, 0) for key, value in log.metrics.items()]
        for key, curve in log.curves.items():
            points += [(key, value, step) for step, value in enumerate(curve, 1)]
        metrics = [Metric(_metric_name(key), float(value), now, n) for key, value, n in points]
        for start in range(0, len(metrics), BATCH):
            self._client.log_batch(run_id, metrics[start : start + BATCH])
        self._client.log_batch(run_id, tags=[RunTag(*tag) for tag in log.tags.items()])
        for path in log.artifacts:
            self._client.log_artifact(run_id, str(path))

    def link_stages(self, outputs: Mapping[str, str], log: Log) -> None:
        """Point a summary at the latest run of each stage whose output has the given hash."""
        lines = []
        for stage, output in outputs.items():
            query = f"tags.stage = '{stage}' and tags.output = '{output}'"
            for run in self._client.search_runs([self._experiment(STAGES)], query, max_results=1):
                log.tags[f"stage.{stage}"] = run.info.run_id
                log.metrics[f"seconds/{stage}"] = run.data.metrics["seconds"]
                lines.append(
                    f"[{stage}](#/experiments/{run.info.experiment_id}/runs/{run.info.run_id})"
                )
        log.tags["mlflow.note.content"] = f"Stage runs: {', '.join(lines)}"

    def log_models(self, run_id: str, models: Path) -> None:
        """Each activity's model, as `runs:/<run>/models/<activity>`."""
        from mlflow.models import Model
        from mlflow.pyfunc import add_to_model

        with self._storing(), tempfile.TemporaryDirectory() as scratch:
            model = Model()
            add_to_model(model, loader_module="pipeline.serving", data="data")
            model.save(Path(scratch) / "MLmodel")
            for folder in sorted(models.iterdir()):
                self._client.log_artifacts(run_id, scratch, f"models/{folder.name}")
                self._client.log_artifacts(run_id, str(folder), f"models/{folder.name}/data")


@contextmanager
def tracked(
    tracker: Tracker | None, experiment: str, name: str, params: Mapping[str, Any]
) -> Iterator[Log]:
    """A log that becomes a run if there is a tracker, and is dropped otherwise."""
    log = Log()
    with tracker.run(experiment, name, params, log) if tracker else nullcontext():
        yield log
