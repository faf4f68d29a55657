"""Jobs on a real Dask cluster on loopback, and runs that are interrupted."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from helpers import ROOT, contents, shell, write_data

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the tests send signals")
SETTINGS = [
    "--no-tracking",
    "-S",
    "train.method=hvq-paper",
    "-S",
    "train.epochs=25",
    "-S",
    "run.seeds=2",
]


def until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    """Three activities, and the folder of an undisturbed run on them."""
    folder = tmp_path_factory.mktemp("local")
    for seed, activity in enumerate("abc"):
        write_data(folder / "data" / activity, seed=seed)
    shell("hvq", "run", folder / "data", "--out", folder / "out", *SETTINGS, "-S", "run.jobs=1")
    return folder


@pytest.fixture
def start():
    started = []

    def start(*command):
        options = {
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.DEVNULL,
            "start_new_session": True,
        }
        started.append(
            subprocess.Popen(
                list(map(str, command)), env=os.environ | {"PYTHONPATH": str(ROOT)}, **options
            )
        )
        return started[-1]

    yield start
    for process in started:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def assert_same_results(out, local):
    assert contents(out / "segments") == contents(local / "out/segments")
    assert (out / "scores.json").read_text() == (local / "out/scores.json").read_text()


def is_training(process):
    return any(
        file.path.endswith(".lock") and "models" in file.path
        for file in psutil.Process(process.pid).open_files()
    )


def test_a_cluster_gives_the_local_results_even_if_a_worker_is_killed(local, start, tmp_path):
    dask, contact = [sys.executable, "-m", "dask"], tmp_path / "scheduler.json"
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    start(*dask, "scheduler", *loopback, "--port", 0, "--scheduler-file", contact)
    address = json.loads(until(lambda: contact.exists() and contact.read_text()))["address"]
    workers = [
        start(*dask, "worker", address, *loopback, "--nthreads", 1, "--no-nanny") for _ in range(2)
    ]
    run = start(
        "hvq", "run", local / "data", "--out", "out", *SETTINGS, "-S", f"run.scheduler={address}"
    )
    until(lambda: all(map(is_training, workers)))
    workers[0].kill()
    assert run.wait(300) == 0
    assert_same_results(tmp_path / "out", local)


@pytest.mark.parametrize("whole_group", [True, False])
def test_an_interrupted_run_leaves_no_process_and_resumes(local, start, tmp_path, whole_group):
    command = ["hvq", "run", local / "data", "--out", "out", *SETTINGS]
    run = start(*command, "-S", "run.jobs=2")
    until(lambda: list(tmp_path.glob("out/.hvq/cache/models/[!.]*/checksum.json")))
    children = psutil.Process(run.pid).children(recursive=True)
    assert len(children) >= 2
    (os.killpg if whole_group else os.kill)(run.pid, signal.SIGINT)
    assert run.wait(60) == 130
    until(
        lambda: not any(c.is_running() and c.status() != psutil.STATUS_ZOMBIE for c in children), 30
    )
    assert not (tmp_path / "out/segments").exists()
    assert "models come from the cache" in shell(*command, "-S", "run.jobs=1")
    assert_same_results(tmp_path / "out", local)
    assert not list(tmp_path.rglob(".partial-*"))
