"""A run that is killed in any stage gives the right result the next time."""

import os
import sys

import pytest
from helpers import contents, shell, write_data

# Dies without any clean-up, just before the named file or folder would be put in place.
KILLED = """
import os, pathlib, sys
from pipeline.cli import main

victim, replace = sys.argv.pop(1), pathlib.Path.replace

def dying(partial, target):
    if pathlib.Path(target).match(victim):
        os._exit(9)
    return replace(partial, target)

pathlib.Path.replace = dying
main()
"""
VICTIMS = {
    "download": "run/source",
    "prepare": "run/features/b",
    "train": "cache/models/*",
    "decode": "run/segments",
    "match": "run/matching.csv",
    "evaluate": "run/scores.json",
    "report": "run/report.html",
    "publishing": "out/segments/b/r2.csv",
}


@pytest.mark.skipif(os.name != "posix", reason="the patterns are POSIX paths")
@pytest.mark.parametrize("stage", VICTIMS)
def test_a_killed_run_is_mended_by_the_next(hvq, tmp_path, stage):
    def command(out, steps):
        settings = "train.method=equal", "train.device=cpu", "run.jobs=1", f"data.steps={steps}"
        return (
            "run",
            "data",
            "--out",
            out,
            "--no-tracking",
            *(f"-S{setting}" for setting in settings),
        )

    def results(out):
        return {
            name: content
            for name, content in contents(tmp_path / out).items()
            if not name.startswith(".hvq")
        }

    write_data(tmp_path / "data/a")
    hvq(*command("out", steps=2))  # earlier results, which must not linger
    write_data(tmp_path / "data/b", seed=1)
    shell(sys.executable, "-c", KILLED, VICTIMS[stage], *command("out", steps=3), status=9)
    hvq(*command("out", steps=3))
    hvq(*command("expected", steps=3))
    assert results("out") == results("expected")
