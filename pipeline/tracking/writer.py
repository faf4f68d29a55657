"""The process that passes records to MLflow: `python -m pipeline.tracking.writer HOME`.

It looks for records at each line on its standard input, and for the last time when that closes,
which it also does when the command is killed.
"""

import gc
import json
import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from pipeline.support.console import note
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

    def write_waiting(self) -> None:
        with self.store.lock:
            for entry in Entry.waiting(self.store.spool):
                in_use = entry.is_in_use()  # asked first, since its author may finish meanwhile
                record = entry.load()
                if record and in_use:
                    self._run_of(entry, record)  # to show it as running
                elif record:
                    self._finish(entry, record, self._run_of(entry, record))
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
            record.status, record.description = "KILLED", "Its process ended without a word."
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
                log_models(client, run, entry.models)


def main(home: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # an interrupted run is still to be written
    store = Store(home)
    try:
        gc.disable()  # MLflow makes half a million lasting objects as it loads
        writer = Writer(store, store.connect())
        gc.freeze()
        gc.enable()
        while True:
            writer.write_waiting()
            if not os.read(sys.stdin.fileno(), 4096):
                break
        writer.write_waiting()
    except Exception as error:  # MLflow passes on whatever its database or server raises
        note(
            f"{store.name}: MLflow cannot use this store ({cause_of(error)}). The results are not "
            f"affected. Their record waits in {store.spool}, and the next run will try again."
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
    os._exit(0)  # all is committed, and unloading MLflow would take a fifth of a second
