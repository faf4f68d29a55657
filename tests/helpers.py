import os
import re
import subprocess
from pathlib import Path
from urllib.parse import quote

import numpy as np
import psutil

ROOT = Path(__file__).parent.parent
SHARED = Path(os.environ.get("HVQ_TEST_DATA") or ROOT.parent / "shared" / "data").resolve()
DESCRIPTION = "mlflow.note.content"


def shell(*command, cwd=None, status=0, **environment):
    """Runs a program, and returns its standard output and error together."""
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def clear_recordings(count=6, steps=3, width=8, seed=0):
    """Synthetic recordings whose steps are easy to find, and each frame's true step."""
    rng = np.random.default_rng(seed)
    centres = 2 * rng.normal(size=(steps, width))
    truths = [np.repeat(np.arange(steps), rng.integers(25, 70, steps)) for _ in range(count)]
    features = [centres[truth] + rng.normal(size=(len(truth), width)) for truth in truths]
    return [np.round(x, 4) for x in features], truths


def write_data(root, labels=True, **options):
    """A flat data folder of `clear_recordings`, named r0, r1…"""
    features, truths = clear_recordings(**options)
    root.mkdir(parents=True, exist_ok=True)
    for index, (x, truth) in enumerate(zip(features, truths, strict=True)):
        np.save(root / f"r{index}.npy", x)
        if labels:
            (root / "labels").mkdir(exist_ok=True)
            (root / "labels" / f"r{index}.txt").write_text("".join(f"s{k}\n" for k in truth))
    return root


def contents(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }


def mlflow_client(folder):
    from mlflow import MlflowClient

    return MlflowClient(f"sqlite:///{quote(str(Path(folder).resolve()))}/mlflow.db")


def mlflow_runs(client, experiment, query=""):
    """The latest first."""
    return client.search_runs([client.get_experiment_by_name(experiment).experiment_id], query)


def stage_table(summary):
    """Whether each stage ran or was reused, as a summary run's description has it."""
    rows = re.findall(r"^\| \[?(\w+).*\| (ran|reused)", summary.data.tags[DESCRIPTION], re.M)
    return dict(rows)


def writers(folder):
    """The processes that write to this folder's MLflow store."""
    return [
        process
        for process in psutil.process_iter(["cmdline"])
        if {"pipeline.tracking.writer", str(folder)} <= set(process.info["cmdline"] or [])
    ]
