"""The DVC pipeline in stages/classify."""

import json

import pytest
import yaml
from helpers import ROOT, shell

from pipeline.classify.config import EXPERIMENT
from pipeline.support.errors import UserError
from pipeline.support.parameters import parse_settings
from stages.classify.common import Pipeline
from stages.classify.train import require_stated_design

HOME = ROOT / "stages" / "classify"
STAGES = yaml.safe_load((HOME / "dvc.yaml").read_text())["stages"]


def test_params_yaml_holds_the_defaults():
    text = (HOME / "params.yaml").read_text()
    assert Pipeline.load(HOME / "params.yaml") == Pipeline()
    lines = text.splitlines()
    names = {line.split(":")[0].strip() for line in lines}
    assert {key.split(".")[-1] for key in Pipeline().flat()} <= names
    assert Pipeline().flat(*STAGES["train"]["params"], "run.jobs") == Pipeline().flat()


def test_fine_tuning_must_state_the_design_that_will_run():
    config = Pipeline().updated({"train.weights": ROOT / "tests/stored/classify"})
    with pytest.raises(UserError, match=r"-S model\.width=") as refusal:
        require_stated_design(config)
    require_stated_design(config.updated(parse_settings(str(refusal.value).split(" -S ")[1:])))


SMALL = {
    **{"model.rgb_network": "cnn-m", "model.flow_network": "cnn-m", "model.width": 0.125},
    **{"model.size": 64, "train.steps": 80, "train.svm_share": 0.25},
}


def test_fusion_tells_shape_and_direction_and_the_lock_records_what_ran(checkout):
    from mlflow import MlflowClient

    home = checkout / "stages" / "classify"
    (home / "metrics.json").unlink()
    params = yaml.safe_load((home / "params.yaml").read_text())
    for key, value in SMALL.items():
        section, name = key.split(".")
        params[section][name] = value
    (home / "params.yaml").write_text(yaml.safe_dump(params))
    shell("dvc", "repro", cwd=home, LOKY_MAX_CPU_COUNT="1")
    accuracy = json.loads((home / "metrics.json").read_text())["accuracy"]
    assert accuracy["rgb"] <= 75  # two shapes and a guess at two directions make 50
    assert min(accuracy["average"], accuracy["svm"]) > 85
    assert "classify" not in shell("dvc", "stage", "list", "--all", cwd=checkout)

    client = MlflowClient(f"sqlite:///{checkout / 'mlflow.db'}")
    tested, trained = client.search_runs([client.get_experiment_by_name(EXPERIMENT).experiment_id])
    assert tested.data.metrics["accuracy/svm"] == accuracy["svm"]
    assert tested.data.metrics["seen_in_training"] == 0
    locked = yaml.safe_load((home / "dvc.lock").read_text())["stages"]["train"]["params"]
    design = json.loads((home / "output/model/model.json").read_text())["design"]
    stated = {k: v for k, v in locked["params.yaml"]["model"].items() if v is not None}
    assert stated.items() <= design.items() and design["flip"]
    assert (trained.data.params["model.frames"], trained.data.params["train.lr"]) == ("10", "0.001")
    assert len(client.get_metric_history(trained.info.run_id, "validation/flow")) == 5
    losses = client.get_metric_history(trained.info.run_id, "loss/flow")
    assert len(losses) == locked["params.yaml"]["train"]["steps"]
    assert losses[-1].value < losses[0].value
