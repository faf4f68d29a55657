"""A kill, a full disk or a damaged cache ends in a clear error or the right result."""

import shlex
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest
from helpers import ROOT, shell, write_data

from pipeline.classify import demo as classify_demo
from pipeline.localization import demo as localize_demo
from pipeline.states.synthetic import clip_files, planted_clips
from pipeline.support.files import write_files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the tests fork and mount")

# An own namespace, in which a small file system can be mounted without privileges.
UNSHARE = ["unshare", "--map-root-user", "--mount"]
TINY = "-Smodel.size=64 -Smodel.width=0.03 -Smodel.streams=rgb -Smodel.rgb_network=cnn-m"
# How to make its data; the command; what an earlier run set otherwise.
COMMANDS = {
    "run": (
        lambda: [write_data(Path("data", a), count=2, seed=n) for n, a in enumerate("ab")],
        "run data -Strain.method=equal -Srun.jobs=1 -Strain.device=cpu --no-tracking",
        "-Sdata.steps=2 -Sdata.window=4 -Sdata.hop=1",
    ),
    "extract": (
        lambda: classify_demo.write_demo(Path("data"), training=1, testing=0),
        "extract data -Sextract.backbone=none -Srun.jobs=1",
        "-Sextract.stride=2",
    ),
    "classify": (
        lambda: classify_demo.write_demo(Path("data"), training=1, testing=0),
        f"classify train data {TINY} -Strain.steps=1 -Strain.batch=2 -Srun.jobs=1 --no-tracking",
        "-Smodel.fps=10",
    ),
    "localize": (
        lambda: localize_demo.write_demo(Path()),
        "localize train train --tags tags.csv -Strain.updates=2 --no-tracking",
        "-Sseed=1",
    ),
    "states": (
        lambda: write_files(Path("data"), clip_files(*planted_clips(3))),
        "states fit data -Sfit.steps=2 --no-tracking",
        "-Sfit.beta=0",
    ),
}


def can_mount():
    command = [*UNSHARE, "mount", "-t", "tmpfs", "none", "."]
    return shutil.which("unshare") and not subprocess.run(command, capture_output=True).returncode


@pytest.mark.parametrize(
    ("name", "fault"),
    [*product(COMMANDS, ["kill", "full"]), ("run", "truncate"), ("classify", "truncate")],
)
def test_a_fault_at_any_point_is_mended_by_the_next_run(name, fault):
    if fault == "full" and not can_mount():
        pytest.skip("this system lets no user mount a file system of their own")
    write, command, earlier = COMMANDS[name]
    write()
    words = shlex.split(f"{fault} {command} {earlier} -- {command}")
    driver = [*UNSHARE * (fault == "full"), sys.executable, ROOT / "tests/faults.py"]
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")  # safe to fork
    assert int(shell(*driver, *words, PYTHONPATH=str(ROOT), **threads).split()[-1]) > 0
