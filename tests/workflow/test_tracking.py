"""What `hvq run` tells MLflow, read back through MLflow's own interfaces."""

import json
import shutil
import sys
import time
from importlib.metadata import packages_distributions
from pathlib import Path
from urllib.request import Request, urlopen

import numpy as np
import pandas as pd
import pytest
from helpers import (
    DESCRIPTION,
    ROOT,
    clear_recordings,
    mlflow_runs,
    shell,
    stage_table,
    write_data,
    writers,
)
from imports import closure, direct_imports

from pipeline import Segmenter, UserError
from pipeline.config import Config
from pipeline.segmentation.effective import effective_parameters
from pipeline.support.parameters import parse_settings
from pipeline.tracking import models
from pipeline.tracking.links import escaped
from pipeline.tracking.records import as_typed
from pipeline.tracking.summaries import fetch_summary
from pipeline.workflow.summary import run_name
from stages.command import runs_every_stage

QUICK = "--out", "out", "-Srun.jobs=1", "-Strain.method=kmeans"


@pytest.fixture
def pyfunc(store):
    import mlflow

    mlflow.set_tracking_uri(store.tracking_uri)
    yield mlflow.pyfunc
    mlflow.set_tracking_uri(None)


@pytest.mark.parametrize("value", [None, True, 1.5, ["2K", "K"], {"a": [6, 3], "b": 2}, "auto"])
def test_values_are_logged_as_they_are_typed(value):
    assert parse_settings([f"key={as_typed(value)}"]) == {"key": value}
    assert " " not in as_typed(value) and "'" not in as_typed(value)


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        (["run.jobs=1", "data.root=/somewhere"], "defaults on x"),
        (["vq.codebooks=[3K, K]", "asot.preset=breakfast"], "vq.codebooks=[3K,K] on x"),
        (["seed=3", "train.method=asot"], "train.method=asot seed=3 on x"),
    ],
)
def test_a_name_leads_with_the_changes_that_act(settings, name):
    config = Config.load(None, settings)
    assert run_name(config, effective_parameters(config), "x") == name


def test_users_text_stays_text_in_a_description():
    assert not set("[]<>*_|`(\n") & set(escaped("[a](b) <img> *x_y* |\n`z`"))


@pytest.mark.parametrize(
    ("command", "whole"),
    [
        ("repro", True),
        ("--cd there exp run -f -S a=[1,2] -Sb=2 --set-param=c=3 --temp -n train", True),
        ("repro train", False),
        ("repro -f -s dvc.yaml:train", False),
        ("repro --interactive", False),
        ("exp run -S a=1 train", False),
        ("exp exec-run --infofile file", True),
    ],
)
def test_only_a_command_without_targets_is_trusted_to_reach_the_report(command, whole):
    assert runs_every_stage(command.split()) == whole


def test_a_summary_tells_the_whole_story_and_its_model_is_served(
    hvq, store, pyfunc, mlflow_server, silent_port, tmp_path
):
    for activity, steps in (("a", 3), ("b.1", 4)):
        write_data(Path("data", activity), steps=steps)
    before = time.time()
    hvq("run", "data", *QUICK, "-Srun.seeds=2", "-Strain.epochs=3", "-Sextract.size=96")
    assert not writers(tmp_path)
    (summary,), stages = mlflow_runs(store, "hvq"), mlflow_runs(store, "hvq-stages")
    params, tags, metrics = summary.data.params, summary.data.tags, summary.data.metrics
    scores = json.loads(Path("out/scores.json").read_text())

    assert summary.info.run_name == "train.method=kmeans run.seeds=2 on data"
    assert (params["data.steps"], params["train.device"]) == ("{a:3,b.1:4}", "cpu")
    assert params["decode.method"] != "null" and "train.epochs" not in params
    assert not any(key.startswith("extract.") for key in params)
    assert (metrics["mof"], metrics["spread/mof"]) == (scores["mof"], scores["spread"]["mof"])
    assert sorted(metrics).index("mof") < 12
    assert f"MoF **{scores['mof']:.1f}** ± " in tags[DESCRIPTION]
    assert (tags["seeds"], tags["scored_recordings"]) == ("2", "12")
    assert tags["mlflow.source.git.commit"] == shell("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    (data,) = summary.inputs.dataset_inputs
    assert data.dataset.name == "data" and len(data.dataset.digest) == 32

    assert list(stage_table(summary).values()) == ["ran"] * 7
    assert int(before * 1000) <= summary.info.start_time <= stages[-1].info.start_time
    assert metrics["seconds"] == pytest.approx(sum(run.data.metrics["seconds"] for run in stages))
    for run in stages:
        assert tags[f"stage.{run.info.run_name}"] == run.info.run_id
        assert run.data.tags["summary"] == summary.info.run_id

    for reference in (summary.info.run_id, summary.info.run_id[:8], summary.info.run_name):
        fetched = fetch_summary(tmp_path, reference)
        assert fetched.evaluation["summary"] == scores and fetched.run["params"]["run.seeds"] == 2
    assert fetch_summary(tmp_path, "it's") is None

    recording = np.load("data/a/r0.npy")
    expected = Segmenter.load("out/models/a").predict(recording).tolist()
    loaded = pyfunc.load_model(f"runs:/{summary.info.run_id}/models/a")
    assert loaded.predict(recording).tolist() == expected
    logged = {store.get_logged_model(m.model_id).name: m for m in summary.outputs.model_outputs}
    assert logged.keys() == {"a", "b_1"}
    uri, port = f"models:/{logged['a'].model_id}", silent_port.getsockname()[1]
    assert f"numpy=={np.__version__}" in Path(pyfunc.get_model_dependencies(uri)).read_text()
    silent_port.close()
    with mlflow_server("models", "serve", "-m", uri, "--env-manager", "local", port=port) as url:
        body = json.dumps({"inputs": recording.tolist()}).encode()
        request = Request(f"{url}/invocations", body, {"Content-Type": "application/json"})
        with urlopen(request) as answer:
            assert json.load(answer)["predictions"] == expected


def test_an_unlabelled_run_has_measures_and_its_model_knows_its_columns(
    hvq, store, pyfunc, tmp_path
):
    Path("data").mkdir()
    tables = [pd.DataFrame(x, columns=list("abcdefgh")) for x in clear_recordings()[0]]
    for index, table in enumerate(tables):
        table.to_csv(f"data/r{index}.csv", index=False)
    for _ in range(2):
        hvq("run", "data", *QUICK, "-Sdata.steps=3")
    summary, earlier = mlflow_runs(store, "hvq")
    assert "mof" not in summary.data.metrics and "sequence_gain" in summary.data.metrics
    assert "no labels" in summary.data.tags[DESCRIPTION]
    assert summary.data.tags["stage.match"] != earlier.data.tags["stage.match"]
    with pytest.raises(UserError, match="2 runs answer to"):
        fetch_summary(tmp_path, summary.info.run_name)
    model = pyfunc.load_model(f"models:/{summary.outputs.model_outputs[0].model_id}")
    expected = Segmenter.load("out/models/data").predict(tables[0])
    assert model.predict(tables[0].iloc[:, ::-1]).tolist() == expected.tolist()


def test_a_models_environment_holds_all_that_it_imports(tmp_path):
    model = shutil.copytree(ROOT / "tests/stored/hvq", tmp_path / "model")
    models.pack_models([models.ModelFolder(model, 8, None)], tmp_path / "packed")
    *pins, wheel = Path("packed/model/requirements.txt").read_text().split()
    pip = sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--no-index"
    shell(*pip, "--target", tmp_path / "site", wheel, cwd="packed/model", PYTHONPATH="")

    methods = (ROOT / "pipeline/segmentation/methods").rglob("*.py")
    names = (".".join(path.relative_to(ROOT).with_suffix("").parts) for path in methods)
    code = closure("pipeline.serving", *names)
    assert [name for name in code if not Path("site", name).exists()] == []
    imported = {name.split(".")[0] for file in code for name in direct_imports(ROOT / file)}
    owners = packages_distributions()
    needed = {owners[name][0].lower() for name in imported - {"pipeline", *sys.stdlib_module_names}}
    readers = {"h5py", "openpyxl", "pyarrow"}  # loaded for files, and a served model gets none
    assert needed - readers <= {pin.partition("==")[0] for pin in pins}
