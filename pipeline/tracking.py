"""Logging to MLflow. No other module imports it."""

import os
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock

from pipeline.errors import UserError, first_line

SUMMARIES, STAGES = "hvq", "hvq-stages"  # experiments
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


class Tracker:
    """The store is `home/mlflow.db` unless MLFLOW_TRACKING_URI is set."""

    def __init__(self, home: Path) -> None:
        os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
        os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "WARNING")
        try:
            from mlflow import MlflowClient
        except ImportError:
            raise UserError("mlflow is not installed; install it or pass --no-tracking") from None

        home = home.resolve()
        uri = os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{home / 'mlflow.db'}"
        # A server keeps artifacts where it likes. A database would keep them in the current
        # folder, which for a queued experiment is a temporary one.
        artifacts, lock = None, home / ".mlflow.lock"
        if uri.startswith("sqlite:///"):
            database = Path(uri.removeprefix("sqlite:///")).resolve()
            artifacts, lock = database.with_name("mlruns"), database.with_name(".mlflow.lock")
        self._artifacts, self._lock = artifacts, FileLock(lock)
        try:
            with self._lock:  # processes that create the database at once corrupt it
                self._client = MlflowClient(uri)
                self._client.search_experiments(max_results=1)
        except Exception as error:
            store = (
                "MLFLOW_TRACKING_URI"
                if os.environ.get("MLFLOW_TRACKING_URI")
                else home / "mlflow.db"
            )
            raise UserError(
                f"{store}: MLflow cannot open this store ({first_line(error)}); use another"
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
        from mlflow.entities import Metric, Param, RunTag

        run_id = self._client.create_run(self._experiment(experiment), run_name=name).info.run_id
        status, started = "FAILED", time.perf_counter()
        try:
            self._client.log_batch(
                run_id, params=[Param(key, str(value)) for key, value in params.items()]
            )
            yield run_id
            log.metrics.setdefault("seconds", time.perf_counter() - started)
            now = int(time.time() * 1000)
            points = [(key, value, 0) for key, value in log.metrics.items()]
            points += [
                (key, value, n)
                for key, curve in log.curves.items()
                for n, value in enumerate(curve, 1)
            ]
            metrics = [
                Metric(_metric_name(key), float(value), now, step) for key, value, step in points
            ]
            for start in range(0, len(metrics), BATCH):
                self._client.log_batch(run_id, metrics[start : start + BATCH])
            self._client.log_batch(
                run_id, tags=[RunTag(key, value) for key, value in log.tags.items()]
            )
            for path in log.artifacts:
                self._client.log_artifact(run_id, str(path))
            status = "FINISHED"
        except KeyboardInterrupt:
            status = "KILLED"
            raise
        finally:
            self._client.set_terminated(run_id, status)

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

        with tempfile.TemporaryDirectory() as scratch:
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
