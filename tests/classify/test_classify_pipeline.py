"""The DVC pipeline in stages/classify."""

import json
from pathlib import Path

import yaml
from helpers import ROOT, shell

from pipeline.classify.config import EXPERIMENT
from stages.classify.common import Pipeline, load

HOME = ROOT / "stages" / "classify"
STAGES = yaml.safe_load((HOME / "dvc.yaml").read_text())["stages"]


def test_params_yaml_holds_the_defaults_and_only_the_demo_gets_small_networks():
    text = (HOME / "params.yaml").read_text()
    assert Pipeline.load(HOME / "params.yaml") == Pipeline()
    Path("params.yaml").write_text(text.replace("steps: 300", "steps: 7"))
    assert (load().model.width, load().train.steps) == (0.125, 7)
    Path("params.yaml").write_text(text.replace("clips: .none", "clips: mine"))
    assert load() == Pipeline().updated({"data.clips": "mine"})
    lines = text.splitlines()
    names = {line.split(":")[0].strip() for line in lines}
    assert {key.split(".")[-1] for key in Pipeline().flat()} <= names
    assert Pipeline().flat(*STAGES["train"]["params"], "run.jobs") == Pipeline().flat()


def test_fusion_tells_shape_and_direction_where_one_frame_cannot(checkout):
    from mlflow import MlflowClient

    home = checkout / "stages" / "classify"
    (home / "metrics.json").unlink()
    shell("dvc", "repro", cwd=home, LOKY_MAX_CPU_COUNT="1")
    accuracy = json.loads((home / "metrics.json").read_text())["accuracy"]
    assert accuracy["rgb"] <= 75  # two shapes and a guess at two directions make 50
    assert min(accuracy["average"], accuracy["svm"]) > 85
    assert "classify" not in shell("dvc", "stage", "list", "--all", cwd=checkout)

    client = MlflowClient(f"sqlite:///{checkout / 'mlflow.db'}")
    tested, trained = client.search_runs([client.get_experiment_by_name(EXPERIMENT).experiment_id])
    assert tested.data.metrics["accuracy/svm"] == accuracy["svm"]
    assert tested.data.metrics["seen_in_training"] == 0
    losses = client.get_metric_history(trained.info.run_id, "loss/flow")
    assert losses[-1].value < losses[0].value
