"""Record runs, and see to it that the writer has passed them on before the command ends."""

import getpass
import os
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from pipeline import __version__
from pipeline.support.console import note
from pipeline.support.errors import UserError, first_line
from pipeline.support.files import PACKAGE
from pipeline.tracking.links import escaped
from pipeline.tracking.records import Entry, Log, record_of
from pipeline.tracking.store import Store

PATIENCE = 10  # seconds, after which a stage shows as running even if a later one would write it


@dataclass(frozen=True)
class Command:
    """What the user typed once. Under DVC, that spans the processes of several stages."""

    source: str = "hvq"
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    started: float = field(default_factory=time.time)
    goes_on: bool = False  # a later process of it will start the writer, if this one succeeds
    experiment: str | None = None  # DVC's name for it


def _standard_tags(command: Command) -> dict[str, str]:
    tags = {
        "mlflow.source.name": command.source,
        "mlflow.source.type": "LOCAL",
        "version": __version__,
        "command": command.id,
    }
    if command.experiment:
        tags["dvc.experiment"] = command.experiment
    with suppress(KeyError, OSError):  # a container's user may have no name
        tags["mlflow.user"] = getpass.getuser()
    if (PACKAGE.parent / ".git").exists():  # the commit of this code, not of the user's folder
        with suppress(OSError, subprocess.CalledProcessError):
            git = ["git", "-C", str(PACKAGE.parent), "rev-parse", "HEAD"]
            commit = subprocess.check_output(git, text=True, stderr=subprocess.DEVNULL)
            tags["mlflow.source.git.commit"] = commit.strip()
    return tags


class Tracker:
    """Logs to `home/mlflow.db`, unless MLFLOW_TRACKING_URI is set.

    Runs inside `with tracker:` share one writer, and the end of the block waits for it.
    """

    def __init__(self, home: Path, command: Command | None = None) -> None:
        if not find_spec("mlflow"):
            raise UserError("mlflow is not installed; install it or pass --no-tracking")
        self.command, self._store = command or Command(), Store(home)
        self._tags = _standard_tags(self.command)
        self._writer: subprocess.Popen[bytes] | None = None
        self._depth, self._complained = 0, False

    def __enter__(self) -> Self:
        self._depth += 1
        if self._depth == 1:
            self._timer = threading.Timer(PATIENCE, self._start_writer)
            if self.command.goes_on:
                self._timer.start()
            else:
                self._start_writer()  # MLflow loads while the command works
        return self

    def __exit__(self, error: type[BaseException] | None, *details: object) -> None:
        self._depth -= 1
        if self._depth:
            return
        self._timer.cancel()
        if self._timer.is_alive():
            self._timer.join()
        if error and not self._writer:
            self._start_writer()
        if writer := self._writer:
            self._writer = None
            try:
                writer.communicate()
            finally:
                writer.kill()  # at a Ctrl-C; the records then wait for the next command

    def _start_writer(self) -> None:
        self._writer = subprocess.Popen(
            [sys.executable, "-P", "-m", "pipeline.tracking.writer", str(self._store.home)],
            stdin=subprocess.PIPE,
            bufsize=0,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},  # this very package
        )

    @contextmanager
    def _saving(self) -> Iterator[None]:
        """Around a change to the records, whose failure must not cost the results."""
        try:
            yield
        except OSError as error:
            if not self._complained:
                note(f"Not logged to MLflow: {first_line(error)}")
            self._complained = True
        if self._writer and self._writer.stdin:
            with suppress(OSError):  # it has given up, and has said why
                self._writer.stdin.write(b"\n")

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
            with self._saving():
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
                with self._saving():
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
