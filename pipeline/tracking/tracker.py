"""Record runs, and see to it that the writer has passed them on before the command ends."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from pipeline.support.console import note
from pipeline.support.errors import UserError, first_line
from pipeline.tracking.command import Command, WriterProcess
from pipeline.tracking.links import escaped
from pipeline.tracking.records import Entry, Log, record_of
from pipeline.tracking.store import Store


class Tracker:
    """Logs to `home/mlflow.db`, unless MLFLOW_TRACKING_URI is set.

    Runs inside `with tracker:` share one writer, and the end of the block waits for it.
    """

    def __init__(self, home: Path, command: Command | None = None) -> None:
        if not find_spec("mlflow"):
            raise UserError("mlflow is not installed; install it or pass --no-tracking")
        self.command, self._store = command or Command(), Store(home)
        self._tags, self._writer = self.command.tags(), WriterProcess(self._store, self.command)
        self._depth, self._complained = 0, False

    def __enter__(self) -> Self:
        self._depth += 1
        if self._depth == 1:
            with self._sparing_the_results():
                self._writer.start()  # MLflow loads while the command works
        return self

    def __exit__(self, error: type[BaseException] | None, *details: object) -> None:
        self._depth -= 1
        if self._depth == 0 and (error or not self.command.goes_on):
            with self._sparing_the_results():
                self._writer.stop()

    @contextmanager
    def _sparing_the_results(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if not self._complained:
                note(f"Not logged to MLflow: {first_line(error)}")
            self._complained = True

    @contextmanager
    def run(
        self, experiment: str, name: str, log: Log, started: float | None = None
    ) -> Iterator[None]:
        """A run that holds `log` as it stands when the block ends, however it ends."""
        entry, started = Entry.create(self._store.spool), started or time.time()
        log.tags |= self._tags

        def save(status: str) -> None:
            entry.save(record_of(log, experiment, name, status, started))

        with self:
            with self._sparing_the_results():
                entry.lock.acquire()
                save("RUNNING")
            status, clock = "FAILED", time.perf_counter()
            try:
                yield
                status = "FINISHED"
            except KeyboardInterrupt:
                status = "KILLED"
                raise
            except Exception as error:
                log.description = f"Failed: {escaped(first_line(error))}"
                raise
            finally:
                if not log.stages:  # a summary's seconds are those of its stages
                    log.metrics.setdefault("seconds", time.perf_counter() - clock)
                with self._sparing_the_results():
                    try:
                        if status == "FINISHED":
                            entry.keep_files(log)
                        save(status)
                    finally:
                        entry.lock.release()


@contextmanager
def tracked(
    tracker: Tracker | None, experiment: str, name: str, params: Mapping[str, Any]
) -> Iterator[Log]:
    """A log that becomes a run if there is a tracker, and is dropped otherwise."""
    log = Log(params=dict(params))
    with tracker.run(experiment, name, log) if tracker else nullcontext():
        yield log
