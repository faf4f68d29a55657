"""The pipeline under real dvc and mlflow. The tests share one checkout and build on each other."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import contents, shell, write_data

from pipeline.classify.demo import write_demo
from pipeline.config import Config

ALL = ["download", "prepare", "train", "decode", "match", "evaluate", "report"]


@pytest.fixture(scope="module")
def project(checkout, tmp_path_factory):
    """The checkout after one run on a small folder outside it."""
    data = write_data(tmp_path_factory.mktemp("outside") / "data", steps=6, count=8)
    assert ran(checkout, "exp", "run", "-S", f"data.root={data}") == ALL
    shell("git", "commit", "-qam", "own data", cwd=checkout)
    return checkout


def ran(project, *arguments):
    return re.findall(r"Running stage '(\w+)'", shell("dvc", *arguments, cwd=project))


def runs(project, experiment, query=""):
    from mlflow import MlflowClient

    client = MlflowClient(f"sqlite:///{project / 'mlflow.db'}")
    return client.search_runs([client.get_experiment_by_name(experiment).experiment_id], query)


def test_metrics_plots_and_experiments_show(project):
    assert "f1@50" in shell("dvc", "metrics", "show", cwd=project)
    header = shell("dvc", "exp", "show", "--csv", cwd=project).splitlines()[0]
    assert "mof" in header and "vq.codebooks" in header and "params.yaml" not in header
    plots = json.loads(shell("dvc", "plots", "show", "--json", cwd=project))
    assert "errors" not in plots
    for name in ("loss", "activities", "lengths"):
        assert plots["data"][f"metrics/{name}.csv"][0]["content"]["data"]["values"]


def test_every_stage_is_logged_and_the_model_predicts(project):
    import mlflow

    stages = runs(project, "hvq-stages")
    assert sorted(run.info.run_name for run in stages) == sorted(ALL)
    assert all(run.info.status == "FINISHED" and run.data.metrics["seconds"] > 0 for run in stages)
    (summary,) = runs(project, "hvq")
    model = mlflow.pyfunc.load_model(f"{summary.info.artifact_uri}/models/data")
    x = np.load(f"{summary.data.params['data.root']}/r0.npy")
    stops = np.loadtxt(project / "output/segments/data/r0.csv", delimiter=",", skiprows=1)[:, 1]
    assert (np.flatnonzero(np.diff(model.predict(x))) + 1).tolist() == stops[:-1].tolist()
    assert list(project.glob("mlruns/hvq/*/artifacts/report.html"))


def test_workers_rerun_nothing_and_the_summary_is_whole_all_the_same(project):
    assert ran(project, "exp", "run", "-S", "run.jobs=1") == ["report"]
    summary = runs(project, "hvq")[0]
    assert (
        summary.data.params.keys() == Config().flat().keys()
        and summary.data.params["run.jobs"] == "1"
    )
    assert (
        summary.data.metrics["mof"]
        == json.loads((project / "metrics/scores.json").read_text())["mof"]
    )
    stages = {run.info.run_id: run.info.run_name for run in runs(project, "hvq-stages")}
    assert [stages[summary.data.tags[f"stage.{name}"]] for name in ALL[:-1]] == ALL[:-1]


def test_a_metric_setting_reruns_only_evaluation(project):
    assert ran(project, "exp", "run", "-S", "evaluate.jsd_bin=10") == ["evaluate", "report"]


def test_fifas_setting_and_code_do_not_retrain(project):
    assert ran(project, "exp", "run", "-S", "fifa.sharpness=33")[0] == "decode"
    with (project / "pipeline/segmentation/decoding/fifa.py").open("a") as file:
        file.write("# edited\n")
    assert ran(project, "repro") == ["decode", "report"]


def test_the_lock_check_notices_an_edit(project):
    path = project / "pipeline/segmentation/evaluation/metrics.py"
    original = path.read_text()
    path.write_text(original + "# edited\n")
    assert "evaluate: pipeline/segmentation/evaluation" in shell(
        "python", ".ci/check_lock.py", cwd=project, status=1
    )
    path.write_text(original)


def test_codebooks_retrain_without_preparing_again(project):
    assert ran(project, "exp", "run", "-S", "vq.codebooks=[4K,K]")[0] == "train"


def test_a_failed_stage_is_marked_and_says_why(project):
    output = shell("dvc", "exp", "run", "--temp", "-S", "data.steps=900", cwd=project, status=255)
    assert "Error: data.steps" in output and "Traceback" not in output
    assert [run.info.run_name for run in runs(project, "hvq-stages", "status = 'FAILED'")] == [
        "train"
    ]


def test_two_experiments_at_once_land_in_the_one_store_with_their_own_results(project, hvq):
    shell("dvc", "exp", "run", "--queue", "-S", "vq.codebooks=[3K,K],[12,6]", cwd=project)
    before = {run.info.run_id for run in runs(project, "hvq-stages")}
    shell("dvc", "exp", "run", "--run-all", "--jobs", "2", cwd=project)
    summaries = runs(project, "hvq")[:2]
    assert {run.data.params["vq.codebooks"] for run in summaries} == {"['3K', 'K']", "[12, 6]"}
    assert all(run.info.artifact_uri.startswith(str(project / "mlruns")) for run in summaries)
    new = [
        run.info.run_name for run in runs(project, "hvq-stages") if run.info.run_id not in before
    ]
    assert new.count("train") == 2 and "prepare" not in new
    for run in summaries:
        command = "run", run.data.params["data.root"], "--out", "alone", "--no-tracking"
        sizes = f"vq.codebooks={run.data.params['vq.codebooks']}"
        hvq(*command, "--params", project / "params.yaml", "-S", sizes)
        logged = Path(run.info.artifact_uri, "models/data/data")
        assert contents(logged) == contents(Path("alone/models/data"))


def test_a_folder_of_videos_is_data_too(project, tmp_path):
    write_demo(tmp_path / "films", training=2, testing=0)
    settings = (
        f"data.root={tmp_path / 'films/red-disc-left'}",
        "extract.backbone=none",
        "data.steps=2",
    )
    options = [f"-S{setting}" for setting in (*settings, "vq.codebooks=null")]
    assert ran(project, "exp", "run", *options) == ALL
    assert (project / "output/segments/red-disc-left/train_1.csv").read_text().count("\n") > 1
    assert (tmp_path / "films/red-disc-left/train_1.mp4").as_uri() in (
        project / "output/report.html"
    ).read_text()
