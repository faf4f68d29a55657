"""Time the experiment loop on the demo: `python -m benchmarks.loop OLDER_COMMIT HEAD`.

Each commit is cloned and installs its own environment, without pip's cache, as a new user's would.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.timing import ROOT, header, row, seconds_of

UNIT = "python", "-c", "import torch, mlflow"
# Other values each time, since DVC would restore a repeated one from its cache.
LOOPS = {
    "vq.codebooks": ("[3K,K]", "[4K,K]", "[5K,K]"),
    "evaluate.jsd_bin": (10, 11, 12),
}


def measure(commit, clone):
    """Seconds by task, the median of three for all but the installation."""
    environment = os.environ | {
        "PATH": f"{clone / '.venv/bin'}{os.pathsep}{os.environ['PATH']}",
        "PIP_NO_CACHE_DIR": "1",
        "PYTHONPATH": "",
    }

    def run(*command):
        done = subprocess.run(command, cwd=clone, env=environment, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(done.stdout + done.stderr)

    def timed(*command):
        return seconds_of(lambda: run(*command))

    clone.mkdir()
    run("git", "clone", "--quiet", ROOT, ".")
    run("git", "checkout", "-B", "measured", commit)
    run("git", "config", "user.name", "benchmark")
    run("git", "config", "user.email", "benchmark@example.invalid")
    seconds = {"`make run` on a fresh clone": timed("make", "run")}
    run(*UNIT)  # compiles what the pipeline did not import
    seconds["unit"] = median(timed(*UNIT) for _ in range(3))
    for key, values in LOOPS.items():
        times = [timed("dvc", "exp", "run", "-S", f"{key}={value}") for value in values]
        seconds[f"`dvc exp run` with another `{key}`"] = median(times)
    return seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commits", nargs="*", default=["HEAD"])
    columns = {}
    for commit in parser.parse_args().commits:
        with tempfile.TemporaryDirectory() as scratch:
            columns[commit] = measure(commit, Path(scratch) / "clone")
    header('Seconds (units of one `python -c "import torch, mlflow"`)', *columns)
    for task in next(iter(columns.values())):
        row(task, *(f"{c[task]:.1f} ({c[task] / c['unit']:.1f})" for c in columns.values()))
