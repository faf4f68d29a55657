"""Stores that are old, moved, remote, silent, damaged or full, and commands that are killed."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import DESCRIPTION, ROOT, mlflow_client, mlflow_runs, shell, write_data, writers

from pipeline.tracking import Tracker, tracked
from pipeline.tracking.view import address_of_view

RUN = "run", "data", "--out", "out", "-Srun.jobs=1", "-Strain.method=equal"
posix = pytest.mark.skipif(os.name != "posix", reason="the test kills a process group")


def log_a_run(name, **metrics):
    with tracked(Tracker(Path()), "hvq-test", name, {}) as log:
        log.metrics |= metrics


def story(run):
    return run.info.run_name, run.info.status, run.data.params, run.data.metrics, run.data.tags


def test_a_store_of_format_1_opens_whole_and_follows_its_folder(hvq, tmp_path, monkeypatch):
    import mlflow

    shutil.unpack_archive(ROOT / "tests/stored/mlflow.zip", "a%20b")
    shutil.unpack_archive(ROOT / "tests/stored/mlflow.zip", "untouched")
    stored = [mlflow_runs(mlflow_client("untouched"), name) for name in ("hvq", "hvq-stages")]
    first_home = Path(stored[0][0].info.artifact_uri).parents[3]
    write_data(Path("a%20b/data"))
    for before, home in (("a%20b", "a%20b"), ("a%20b", "what? #1")):
        monkeypatch.chdir((tmp_path / before).rename(tmp_path / home))
        hvq(*RUN)
        assert {path.name for path in tmp_path.iterdir()} == {home, "untouched"}
        assert not first_home.exists()

    client = mlflow_client(".")
    for run in (*stored[0], *stored[1]):
        assert story(client.get_run(run.info.run_id)) == story(run)
    summaries, recording = mlflow_runs(client, "hvq"), np.load("data/r0.npy")
    models = [f"{run.info.artifact_uri}/models/data" for run in summaries]
    for run in summaries[:2]:
        (output,) = run.outputs.model_outputs
        models.append(client.get_logged_model(output.model_id).artifact_location)
    assert len(models) == 5
    for uri in models:
        assert len(set(mlflow.pyfunc.load_model(uri).predict(recording.astype("float32")))) == 3


def test_a_silent_server_costs_no_results_and_gets_the_run_later(
    hvq, store, silent_port, mlflow_server, browser, monkeypatch
):
    from mlflow import MlflowClient

    write_data(Path("data"))
    port = silent_port.getsockname()[1]
    address = f"http://me:secret@127.0.0.1:{port}"
    output = shell("hvq", *RUN, MLFLOW_TRACKING_URI=address, PYTHONPATH=str(ROOT))
    assert output.count("MLflow cannot use this store (no answer within 8 seconds)") == 1
    assert "secret" not in output and Path("out/scores.json").exists()

    silent_port.close()
    with mlflow_server("server", "--backend-store-uri", store.tracking_uri, port=port) as url:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        hvq(*RUN, "-Sdata.steps=5")
        client = MlflowClient(url)
        worse, better = mlflow_runs(client, "hvq")
        assert len(mlflow_runs(client, "hvq-stages", "status = 'FINISHED'")) == 14
        assert not list(Path("mlruns/.waiting").glob("*/*"))
        logged = Path(client.download_artifacts(worse.info.run_id, "scores.json", "."))
        assert json.loads(logged.read_text()) == json.loads(Path("out/scores.json").read_text())

        page = browser.new_page(viewport={"width": 1900, "height": 900})
        # MLflow's assistant would look for other programs on this machine.
        page.route(lambda to: not to.startswith(url) or "/assistant/" in to, lambda r: r.abort())
        page.goto(f"{url}/{address_of_view(worse.info.experiment_id)}")
        best = page.locator('[row-index="0"]')
        assert (
            best.locator('[col-id="metrics.`mof`"]')
            .inner_text()
            .startswith(str(better.data.metrics["mof"])[:4])
        )
        best.get_by_role("link", name="train.method=equal on data").click()
        link = page.get_by_role("link", name="download", exact=True).first
        assert link.get_attribute("href").endswith(better.data.tags["stage.download"])
        page.close()


def test_a_damaged_store_says_so_and_loses_nothing(empty_database, capfd):
    Path("mlflow.db").write_text("no database " * 100)
    log_a_run("first")
    assert "mlflow.db: MLflow cannot use this store (file is not a" in capfd.readouterr().err
    shutil.copy(empty_database, ".")
    log_a_run("refused", **{"../x": 1})
    log_a_run("last", loss=float("nan"))
    runs = mlflow_runs(mlflow_client("."), "hvq-test")
    assert {run.info.run_name: run.info.status for run in runs} == {
        "first": "FINISHED",
        "refused": "FAILED",
        "last": "FINISHED",
    }


@posix
def test_a_killed_run_is_marked_by_the_next_and_a_living_one_is_not(store, tmp_path):
    script = """
import pathlib, sys, time
from pipeline.tracking import Tracker, tracked
with tracked(Tracker(pathlib.Path()), "hvq-test", sys.argv[1], {"size": [2, 1]}):
    time.sleep(600)
"""
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    killed, interrupted = (
        subprocess.Popen(
            [sys.executable, "-c", script, name], env=environment, start_new_session=True
        )
        for name in ("killed", "interrupted")
    )

    def statuses():
        found = store.get_experiment_by_name("hvq-test") and mlflow_runs(store, "hvq-test")
        return {run.info.run_name: run.info.status for run in found or []}

    try:
        deadline = time.monotonic() + 120
        while len(statuses()) < 2 and time.monotonic() < deadline:
            time.sleep(0.2)
        os.killpg(killed.pid, signal.SIGKILL)
        killed.wait()
        log_a_run("next")
        assert statuses() == {"killed": "KILLED", "interrupted": "RUNNING", "next": "FINISHED"}
    finally:
        killed.kill()
        os.killpg(interrupted.pid, signal.SIGINT)
        interrupted.wait()
    assert statuses()["interrupted"] == "KILLED" and not writers(tmp_path)
    (run,) = mlflow_runs(store, "hvq-test", "run_name = 'killed'")
    assert run.data.params == {"size": "[2,1]"} and "killed" in run.data.tags[DESCRIPTION]


def test_a_kill_while_the_store_is_created_does_not_break_it():
    script = """
import os, pathlib, sqlalchemy
from pipeline.tracking.store import Store

def dying(connection, cursor, statement, *rest):
    if "DROP TABLE" in statement:
        os._exit(9)

sqlalchemy.event.listen(sqlalchemy.engine.Engine, "before_cursor_execute", dying)
Store(pathlib.Path()).connect()
"""
    shell(sys.executable, "-c", script, status=9, PYTHONPATH=str(ROOT), TMPDIR=".")
    log_a_run("next")
    assert len(mlflow_runs(mlflow_client("."), "hvq-test")) == 1


def test_a_full_disk_under_the_store_costs_no_results(empty_database):
    unshare = "unshare", "--map-root-user", "--mount", "sh", "-c"
    if not shutil.which("unshare") or subprocess.call([*unshare, "mount -t tmpfs none ."]):
        pytest.skip("this system lets no user mount a file system of their own")
    write_data(Path("data"))
    script = f"""
        mkdir disk && mount -t tmpfs -o size=9m none disk && cd disk || exit
        cp {empty_database} .
        cat /dev/zero >filler 2>/dev/null
        hvq run ../data --out ../out -Strain.method=equal -Srun.jobs=1
    """
    output = shell(*unshare, script, PYTHONPATH=str(ROOT))
    assert output.count("Not logged to MLflow") == 1 and "No space left" in output
    assert "Traceback" not in output and Path("out/scores.json").exists()
