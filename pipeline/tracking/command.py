"""A command that logs runs, and the one writer process that serves it."""

import getpass
import os
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass, field

from pipeline import __version__
from pipeline.support.files import PACKAGE
from pipeline.tracking.store import Store

POLL_SECONDS = 0.06


@dataclass(frozen=True)
class Command:
    """What the user typed once. Under DVC, that spans the processes of several stages."""

    source: str = "hvq"
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    pid: int = field(default_factory=os.getpid)
    started: float = field(default_factory=time.time)
    goes_on: bool = False  # if this process succeeds, a later one will stop the writer
    experiment: str | None = None  # DVC's name for it

    def tags(self) -> dict[str, str]:
        tags = {
            "mlflow.source.name": self.source,
            "mlflow.source.type": "LOCAL",
            "version": __version__,
            "command": self.id,
        }
        if self.experiment:
            tags["dvc.experiment"] = self.experiment
        with suppress(KeyError, OSError):  # a container's user may have no name
            tags["mlflow.user"] = getpass.getuser()
        if (PACKAGE.parent / ".git").exists():  # the commit of this code, not of the user's folder
            with suppress(OSError, subprocess.CalledProcessError):
                git = ["git", "-C", str(PACKAGE.parent), "rev-parse", "HEAD"]
                commit = subprocess.check_output(git, text=True, stderr=subprocess.DEVNULL)
                tags["mlflow.source.git.commit"] = commit.strip()
        return tags


def is_running(pid: int) -> bool:
    import psutil

    with suppress(psutil.Error):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


class WriterProcess:
    """It lives while the command does and while a file tells later stages its number."""

    def __init__(self, store: Store, command: Command) -> None:
        self._file = store.spool / f"{command.id}.pid"
        self._arguments = [str(store.home), str(command.pid), str(self._file)]
        # The folder of a queued experiment may go first. A given address may be relative.
        self._folder = None if os.environ.get("MLFLOW_TRACKING_URI") else store.home
        self._child: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        if self._file.exists():
            return
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with self._file.open("w") as file:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", "pipeline.tracking.writer", *self._arguments],
                stdin=subprocess.DEVNULL,
                cwd=self._folder,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},  # this very package
            )
            file.write(str(self._child.pid))

    def stop(self) -> None:
        """Returns when it has written every record and has ended."""
        number = self._file.read_text() if self._file.exists() else ""
        self._file.unlink(missing_ok=True)
        if self._child:
            self._child.wait()
            self._child = None
        while number and is_running(int(number)):
            time.sleep(POLL_SECONDS)
