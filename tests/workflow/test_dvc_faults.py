"""The pipeline under real dvc, killed in every stage."""

import os
import signal
import subprocess

import pytest
from helpers import contents, mlflow_client, mlflow_runs, shell, write_data

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the tests kill process groups")

# Loaded by every Python that starts. It kills dvc too, as a power cut would.
SITECUSTOMIZE = """
import os, pathlib, signal

replace = pathlib.Path.replace

def dying(partial, target):
    if pathlib.Path(target).match(os.environ["VICTIM"]):
        os.killpg(0, signal.SIGKILL)
    return replace(partial, target)

pathlib.Path.replace = dying
"""
VICTIMS = {  # a file or folder that each stage writes, after others where it has several
    "download": "output/source",
    "prepare": "output/features/b",
    "train": ".cache/models/.partial-*/history.json",
    "decode": "output/segments",
    "match": "output/names.csv",
    "evaluate": "metrics/lengths.csv",
    "report": "output/run.json",
}


@pytest.fixture(scope="module")
def data(checkout, tmp_path_factory):
    data, params = tmp_path_factory.mktemp("outside") / "data", checkout / "params.yaml"
    for seed, activity in enumerate("ab"):
        write_data(data / activity, seed=seed)
    changes = {"root: .none": f"root: {data}", "method: hvq": "method: equal"}
    changes |= {"jobs: auto": "jobs: 1", "device: auto": "device: cpu"}
    for old, new in changes.items():
        params.write_text(params.read_text().replace(old, new))
    return data


def test_each_stage_is_killed_midway_and_the_next_run_goes_on(checkout, data, hvq, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(SITECUSTOMIZE)
    for stage, victim in VICTIMS.items():
        done = subprocess.run(
            ["dvc", "repro"],
            cwd=checkout,
            env=os.environ | {"PYTHONPATH": str(tmp_path), "VICTIM": victim},
            start_new_session=True,
            capture_output=True,
            text=True,
        )
        assert done.returncode == -signal.SIGKILL, done.stdout + done.stderr
        assert done.stdout.rpartition("Running stage ")[2].startswith(f"'{stage}'")
    shell("dvc", "repro", cwd=checkout)
    killed = mlflow_runs(mlflow_client(checkout), "hvq-stages", "status != 'FINISHED'")[::-1]
    assert [(run.info.run_name, run.info.status) for run in killed] == [
        (stage, "KILLED") for stage in VICTIMS
    ]
    hvq("run", data, "--out", "out", "--params", checkout / "params.yaml", "--no-tracking")
    for names in tmp_path.glob("out/models/*/names.csv"):  # `hvq run` adds them to its models
        names.unlink()
    for name in ("segments", "models"):
        assert contents(checkout / "output" / name) == contents(tmp_path / "out" / name)
    assert (checkout / "metrics/scores.json").read_text() == (
        tmp_path / "out/scores.json"
    ).read_text()
    assert not list(checkout.rglob(".partial-*"))
