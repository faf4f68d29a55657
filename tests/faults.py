"""Runs a command many times, each with a fault at another point, and then once without.

    python faults.py FAULT SETUP... -- COMMAND...

Each try starts from the results of SETUP, in a process forked from this one, which has loaded the
libraries. It prints the number of faults, and fails if a try ends unlike an undisturbed run.
"""

import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

from helpers import contents

from pipeline.cli import main

KILLED, OUT = 9, Path("disk/out")


def hvq(arguments, prepare=lambda: None):
    """The exit status, and standard error."""
    with tempfile.TemporaryFile("w+") as log:
        if not (child := os.fork()):
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            os.dup2(log.fileno(), 2)
            sys.argv[1:] = [*arguments, "--out", str(OUT)]
            try:
                prepare()
                main()
            except SystemExit as end:
                os._exit(end.code or 0)
            except BaseException:
                traceback.print_exc()
                os._exit(2)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        log.seek(0)
        return status, log.read()


def results():
    assert not list(OUT.rglob(".partial-*"))
    return {name: content for name, content in contents(OUT).items() if ".hvq" not in name}


def killed(command, point):
    """Dies without any clean-up, just before its nth file or folder would be put in place."""
    replace, count = Path.replace, itertools.count()

    def dying(partial, target):
        return os._exit(KILLED) if next(count) == point else replace(partial, target)

    status, log = hvq(command, lambda: setattr(Path, "replace", dying))
    assert status in (0, KILLED), log
    return status


def full(command, point):
    """The output folder's own file system has room for only so many more pages."""
    filler = OUT.with_name("filler")
    with filler.open("wb") as file:
        room = 4096 * (point + int(1.6**point) - 1)
        os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(OUT).free - room)
    status, log = hvq(command)
    filler.unlink()
    if status:
        assert status == 1 and "Traceback" not in log and str(OUT) in log.splitlines()[-1], log
        assert "No space" in log or "requested and" in log, log  # NumPy has words of its own
    return status


def truncated(command, point):
    """A finished run's nth cache file is cut in half. The next may fail if it names the file."""
    assert hvq(command)[0] == 0
    files = sorted(p for p in OUT.glob(".hvq/*/**/*") if p.is_file() and p.stat().st_size)
    if point == len(files):
        return 0
    os.truncate(files[point], files[point].stat().st_size // 2)
    status, log = hvq(command)
    if status:
        assert status == 1 and files[point].name in log and "delete" in log, log
        files[point].unlink()
    return 1


def try_faults(fault, setup, command):
    OUT.parent.mkdir()
    if fault is full:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=100m", "none", OUT.parent], check=True)
    assert hvq(command)[0] == 0
    expected = results()
    shutil.rmtree(OUT)
    assert hvq(setup)[0] == 0 and results() != expected
    shutil.move(OUT, "earlier")
    point, struck = -1, True
    while struck:
        point += 1
        shutil.copytree("earlier", OUT)
        struck = fault(command, point)
        status, log = hvq(command)
        assert status == 0 and results() == expected, (point, log)
        shutil.rmtree(OUT)
    return point


def warm_up(command):
    """Load the libraries and kernels once, by running the command here."""
    sys.argv[1:] = [*command, "--out", "warm"]
    try:
        main()
    except SystemExit as end:
        assert not end.code


if __name__ == "__main__":
    name, *words = sys.argv[1:]
    setup, command = words[: words.index("--")], words[words.index("--") + 1 :]
    warm_up(command)
    print(try_faults({"kill": killed, "full": full, "truncate": truncated}[name], setup, command))
