"""Time a command or a page, and print Markdown tables."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
HVQ = [sys.executable, "-m", "pipeline"]


def timed_command(*command, cwd, status=0):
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
        ended = subprocess.call(arguments, cwd=cwd, env=environment, stdout=log, stderr=log)
        seconds = time.perf_counter() - started
        log.seek(0)
        output = log.read()
    if ended != status:
        sys.exit(output)
    return seconds, int(output.split()[-1]) * 1024 / 1e9


def cell(*command, cwd, status=0):
    return "{:.1f} / {:.1f}".format(*timed_command(*command, cwd=cwd, status=status))


def seconds_of(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def opening(page):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        tab = browser.new_page()
        return f"{seconds_of(lambda: tab.goto(page.as_uri(), timeout=0)):.1f}"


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


def print_columns(columns):
    """A table from each column's cells by row."""
    header("Seconds / peak GB", *columns)
    for interface in dict.fromkeys(name for column in columns.values() for name in column):
        row(interface, *(column.get(interface, "") for column in columns.values()))
