"""The pipeline under real dvc and mlflow. The tests share one checkout and build on each other."""

import json
import re
import sys
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import numpy as np
import pytest
from helpers import (
    DESCRIPTION,
    contents,
    mlflow_client,
    mlflow_runs,
    shell,
    stage_table,
    write_data,
    writers,
)

from pipeline.classify.demo import write_demo
from pipeline.tracking.summaries import fetch_summary

ALL = ["download", "prepare", "train", "decode", "match", "evaluate", "report"]
ALL_REUSED = dict.fromkeys(ALL, "reused") | {"download": "ran", "report": "ran"}


@pytest.fixture(scope="module")
def project(checkout, tmp_path_factory):
    """The checkout after one run on a small folder outside it."""
    data = write_data(tmp_path_factory.mktemp("outside") / "data", steps=6, count=8)
    assert ran(checkout, "exp", "run", "-S", f"data.root={data}") == ALL[1:]
    shell("git", "commit", "-qam", "own data", cwd=checkout)
    return checkout


def ran(project, *arguments, **environment):
    """The stages that ran, apart from the first, which always does."""
    output = shell("dvc", *arguments, cwd=project, **environment)
    first, *others = re.findall(r"Running stage '(\w+)'", output)
    assert first == "download"
    return others


def runs(project, experiment, query=""):
    assert not writers(project)
    return mlflow_runs(mlflow_client(project), experiment, query)


def artifacts(run):
    return Path(url2pathname(urlsplit(run.info.artifact_uri).path))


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
    assert (artifacts(summary) / "report.html").exists()
    tags = summary.data.tags
    assert summary.info.run_name == f"defaults on data [{tags['dvc.experiment']}]"
    assert tags["dvc.experiment"] in shell("dvc", "exp", "list", "--all-commits", cwd=project)
    assert tags["mlflow.source.git.commit"] in shell("git", "rev-parse", "HEAD~", cwd=project)
    assert fetch_summary(project, tags["dvc.experiment"]).run_id == summary.info.run_id
    assert summary.info.start_time <= stages[-1].info.start_time
    assert stage_table(summary) == dict.fromkeys(ALL, "ran")


def test_workers_rerun_nothing_and_the_summary_is_whole_all_the_same(project):
    assert ran(project, "exp", "run", "-S", "run.jobs=1") == ["report"]
    summary, first = runs(project, "hvq")
    assert summary.data.params == first.data.params | {"run.jobs": "1"}
    assert stage_table(summary) == ALL_REUSED
    seconds = [value for key, value in summary.data.metrics.items() if key.startswith("seconds/")]
    assert len(seconds) == 2 and summary.data.metrics["seconds"] == pytest.approx(sum(seconds))
    assert (
        summary.data.metrics["mof"]
        == json.loads((project / "metrics/scores.json").read_text())["mof"]
    )
    stages = {run.info.run_id: run.info.run_name for run in runs(project, "hvq-stages")}
    assert [stages[summary.data.tags[f"stage.{name}"]] for name in ALL[:-1]] == ALL[:-1]


def test_a_metric_setting_reruns_only_evaluation(project):
    assert ran(project, "exp", "run", "-S", "evaluate.jsd_bin=10") == ["evaluate", "report"]


def test_a_single_stage_is_logged_and_its_equal_output_misleads_no_link(project):
    right, params = runs(project, "hvq")[0].data.tags["stage.prepare"], project / "params.yaml"
    before = params.read_text()
    params.write_text(before.replace("frames_in: auto", "frames_in: rows"))
    assert ran(project, "repro", "prepare") == ["prepare"]
    single = runs(project, "hvq-stages")[0]
    assert (single.info.run_name, single.info.status) == ("prepare", "FINISHED")
    assert single.data.tags["output"] == mlflow_client(project).get_run(right).data.tags["output"]
    params.write_text(before)
    assert ran(project, "repro") == ["report"]
    assert runs(project, "hvq")[0].data.tags["stage.prepare"] == right


def test_pushed_results_are_pulled_into_a_clone_where_make_run_reruns_nothing(project, tmp_path):
    shell("dvc", "remote", "add", "--default", "storage", tmp_path / "storage", cwd=project)
    shell("git", "commit", "-qam", "share", cwd=project)
    shell("dvc", "push", cwd=project)
    shell("git", "clone", "-q", project, "clone")
    shell("dvc", "pull", cwd="clone")
    for name in ("segments", "models"):
        assert contents(Path("clone/output", name)) == contents(project / "output" / name)

    # As on another processor, an output differs from the one in dvc.lock.
    lock = Path("clone/dvc.lock")
    lock.write_text(re.sub(r"(report.html\s+hash: md5\s+md5:) \w+", r"\1 abc", lock.read_text()))
    shell("git", "-c", "user.name=t", "-c", "user.email=t@t.invalid", "commit", "-am.", cwd="clone")
    Path("clone/.venv").symlink_to(sys.prefix)
    output = shell("make", "-s", "-o", ".venv/pipeline-installed", "run", cwd="clone")
    assert shell("git", "diff", "--name-only", cwd="clone") == "dvc.lock\n"
    assert re.findall(r"Running stage '(\w+)'", output) == ["download", "report"]
    assert "output/report.html" in output and "git add" not in output
    (summary,) = runs(tmp_path / "clone", "hvq")
    assert stage_table(summary) == ALL_REUSED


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
    (failed,) = runs(project, "hvq-stages", "status = 'FAILED'")
    assert failed.info.run_name == "train" and "900" in failed.data.tags[DESCRIPTION]


def test_two_experiments_at_once_land_in_the_one_store_with_their_own_results(
    project, hvq, monkeypatch
):
    shell(
        "dvc",
        "exp",
        "run",
        "--queue",
        "--name",
        "sweep",
        "-S",
        "vq.codebooks=[2K,K],[12,6]",
        cwd=project,
    )
    before = {run.info.run_id for run in runs(project, "hvq-stages")}
    shell("dvc", "exp", "run", "--run-all", "--jobs", "2", cwd=project)
    summaries = runs(project, "hvq")[:2]
    assert {run.data.params["vq.codebooks"] for run in summaries} == {"[2K,K]", "[12,6]"}
    assert all(artifacts(run).is_relative_to(project / "mlruns") for run in summaries)
    new = [
        run.info.run_name for run in runs(project, "hvq-stages") if run.info.run_id not in before
    ]
    assert new.count("train") == 2 and "prepare" not in new
    for run in summaries:
        trained = mlflow_client(project).get_run(run.data.tags["stage.train"]).data
        assert trained.params["vq.codebooks"] == run.data.params["vq.codebooks"]
        assert trained.tags["summary"] == run.info.run_id and stage_table(run)["train"] == "ran"
        command = "run", run.data.params["data.root"], "--out", "alone", "--no-tracking"
        sizes = f"vq.codebooks={run.data.params['vq.codebooks']}"
        hvq(*command, "--params", project / "params.yaml", "-S", sizes)
        logged = artifacts(run) / "models/data/data"
        assert contents(logged).items() <= contents(Path("alone/models/data")).items()
        assert "model.safetensors" in contents(logged)
    monkeypatch.chdir(project)
    for references in (["sweep-*"], [run.info.run_id for run in summaries]):
        table = hvq("compare", *references).stdout
        assert "[2K,K]" in table and "[12,6]" in table


def test_a_path_from_home_is_watched_for_edits(project, tmp_path):
    write_data(tmp_path / "mine")
    settings = "-Sdata.root='~/mine'", "-Svq.codebooks=null"
    assert ran(project, "exp", "run", *settings, "prepare", HOME=str(tmp_path)) == ["prepare"]
    np.save(tmp_path / "mine/r0.npy", np.load(tmp_path / "mine/r0.npy") + 1)
    assert ran(project, "repro", "prepare", HOME=str(tmp_path)) == ["prepare"]


def test_a_folder_of_videos_is_data_too(project, tmp_path):
    write_demo(tmp_path / "films", training=2, testing=0)
    settings = (
        f"data.root={tmp_path / 'films/red-disc-left'}",
        "extract.backbone=none",
        "data.steps=2",
    )
    options = [f"-S{setting}" for setting in (*settings, "vq.codebooks=null")]
    assert ran(project, "exp", "run", *options) == ALL[1:]
    assert (project / "output/segments/red-disc-left/train_1.csv").read_text().count("\n") > 1
    (link,) = project.glob("output/.hvq/videos/*/train_1.mp4")
    assert link.samefile(tmp_path / "films/red-disc-left/train_1.mp4")
    page = project / "output/report.html"
    assert link.relative_to(page.parent).as_posix() in page.read_text()
