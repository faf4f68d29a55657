"""Which DVC command a stage runs in. DVC tells a stage neither that, nor what will run after it."""

import os
import sys
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path

import psutil

from pipeline.tracking.command import Command


def _dvc_words(arguments: list[str]) -> list[str] | None:
    """What follows `dvc` in a command line such as `python /bin/dvc repro` or `python -m dvc …`."""
    for index, word in enumerate(arguments[:3]):
        if Path(word).stem == "dvc":
            return arguments[index + 1 :]
    return None


def runs_every_stage(words: list[str]) -> bool:
    """False in doubt, as for any option that is not listed here, which costs only time.

    A queued experiment shows no targets. If it has some, the writer ends when the experiment does.
    """
    if words[:2] == ["exp", "exec-run"]:
        return True
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("-S", "--set-param", "-n", "--name", "-m", "--message", "--cd")
    flags = "-f", "--force", "-q", "--quiet", "-v", "--verbose", "--temp", "--no-run-cache"
    parser.add_argument(*flags, action="store_true")
    return parser.parse_known_args(words)[1] in (["repro"], ["exp", "run"])


def dvc_command(last_stage: bool) -> Command:
    experiment = os.environ.get("DVC_EXP_NAME")
    with suppress(psutil.Error):
        for process in psutil.Process().parents()[:3]:  # a shell may stand between
            if (words := _dvc_words(process.cmdline())) is not None:
                source = "dvc exp run" if experiment else "dvc repro"
                goes_on = runs_every_stage(words) and not last_stage
                identity = f"{abs(hash(process)):x}"  # from its number and its start
                started = process.create_time()
                return Command(source, identity, process.pid, started, goes_on, experiment)
    return Command(Path(sys.argv[0]).name, experiment=experiment)
