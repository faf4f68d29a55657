"""Time a command, and print Markdown tables."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
HVQ = [sys.executable, "-m", "pipeline"]


def timed_command(*command, cwd):
    """Seconds, and the peak memory in GB of the largest process that it started."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PATH": path}
    # A child starts with its parent's peak memory, so a small process stands in between.
    watcher = (
        "import resource, subprocess, sys; status = subprocess.call(sys.argv[1:]); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(status)"
    )
    with tempfile.TemporaryFile("w+") as log:
        arguments = [sys.executable, "-S", "-c", watcher, *map(str, command)]
        started = time.perf_counter()
        status = subprocess.call(arguments, cwd=cwd, env=environment, stdout=log, stderr=log)
        seconds = time.perf_counter() - started
        log.seek(0)
        output = log.read()
    if status:
        sys.exit(output)
    return seconds, int(output.split()[-1]) * 1024 / 1e9


def seconds_of(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def row(*cells):
    print(
        "|",
        " | ".join(f"{c:.1f}" if isinstance(c, float) else str(c) for c in cells),
        "|",
        flush=True,
    )


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))
