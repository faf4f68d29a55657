"""The process that passes records to MLflow. `WriterProcess` starts and stops it."""

import gc
import json
import os
import signal
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

from pipeline.support.console import note
from pipeline.support.errors import UserError
from pipeline.tracking.command import POLL_SECONDS, is_running
from pipeline.tracking.links import DESCRIPTION, escaped, link_stages
from pipeline.tracking.models import log_models
from pipeline.tracking.records import STAGES, Entry, Record
from pipeline.tracking.store import Store, cause_of

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import RunInfo


def _milliseconds(seconds: float) -> int:
    return int(seconds * 1000)


class Writer:
    def __init__(self, store: Store, client: "MlflowClient") -> None:
        self.store, self.client = store, client
        self._shown: set[Path] = set()  # the entries that have a run, at least a running one

    def write_waiting(self) -> None:
        for entry in Entry.waiting(self.store.spool):
            with self.store.lock:
                in_use = entry.is_in_use()  # asked first, since its author may finish meanwhile
                if in_use and entry.folder in self._shown:
                    continue
                if record := entry.load():
                    run = self._run_of(entry, record)
                    self._shown.add(entry.folder)
                    if not in_use:
                        self._finish(entry, record, run)
                if not in_use:
                    entry.remove()

    def _run_of(self, entry: Entry, record: Record) -> "RunInfo":
        """The run that an earlier look or writer has started for this record, or a new one."""
        experiment = self.store.experiment(self.client, record.experiment)
        for run in self.client.search_runs([experiment], f"tags.record = '{entry.folder.name}'"):
            return run.info
        tags = record.tags | {"record": entry.folder.name}
        started = _milliseconds(record.started)
        return self.client.create_run(experiment, started, tags, record.name).info

    def _finish(self, entry: Entry, record: Record, run: "RunInfo") -> None:
        from mlflow.exceptions import MlflowException

        if record.status == "RUNNING":
            record.status, record.description = "KILLED", "Its process was killed."
        try:
            self._fill(entry, record, run)
        except MlflowException as error:
            if error.error_code != "INVALID_PARAMETER_VALUE":
                raise
            # Trying again would not help, and would hold up every later record.
            record.status, refusal = "FAILED", f"MLflow refused a value: {cause_of(error)}"
            self.client.set_tag(run.run_id, DESCRIPTION, escaped(refusal))
            note(f"{record.name}: {refusal}")
        self.client.set_terminated(run.run_id, record.status, _milliseconds(record.ended))

    def _fill(self, entry: Entry, record: Record, run: "RunInfo") -> None:
        from mlflow.entities import Dataset, DatasetInput, Metric, Param, RunTag

        client, ended = self.client, _milliseconds(record.ended)
        if record.stages:
            link_stages(client, self.store.experiment(client, STAGES), run, record)
        tags = record.tags | ({DESCRIPTION: record.description} if record.description else {})
        client.log_batch(
            run.run_id,
            [Metric(key, value, ended, step) for key, value, step in record.metrics],
            [Param(*param) for param in record.params.items()],
            [RunTag(*tag) for tag in tags.items()],
        )
        if data := record.dataset:
            source = json.dumps({"uri": data["source"]})
            dataset = Dataset(data["name"], data["digest"], "local", source)
            client.log_inputs(run.run_id, [DatasetInput(dataset)])
        if record.status == "FINISHED":
            client.log_artifacts(run.run_id, str(entry.artifacts))
            if entry.models.exists():
                log_models(client, run, entry.models, record.params)


def _serve(store: Store, command: int, file: Path) -> None:
    gc.disable()  # MLflow makes half a million lasting objects as it loads
    writer = Writer(store, store.connect())
    gc.freeze()
    gc.enable()
    while file.exists() and is_running(command):
        writer.write_waiting()
        time.sleep(POLL_SECONDS)
    writer.write_waiting()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # an interrupted run is still to be written
    store, command, file = Store(Path(sys.argv[1])), int(sys.argv[2]), Path(sys.argv[3])
    try:
        with store.failing_in_one_line():
            _serve(store, command, file)
    except UserError as error:
        note(
            f"{error}. The results are not affected. Their record waits in {store.spool}, "
            "and the next run will try again."
        )
    if not is_running(command):
        file.unlink(missing_ok=True)
    os._exit(0)  # all is committed, and unloading MLflow would take a fifth of a second
