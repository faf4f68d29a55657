"""The DVC pipeline in stages/localize."""

import json

import pytest
import yaml
from helpers import ROOT, shell

from pipeline.localization.config import EXPERIMENT, PipelineConfig

HOME = ROOT / "stages" / "localize"
STAGES = yaml.safe_load((HOME / "dvc.yaml").read_text())["stages"]


def test_params_yaml_holds_the_defaults_and_each_belongs_to_a_stage():
    written = yaml.safe_load((HOME / "params.yaml").read_text())
    defaults = PipelineConfig()
    assert PipelineConfig.load(HOME / "params.yaml") == defaults
    keys = {f"{s}.{key}" for s, values in written.items() if s != "seed" for key in values}
    assert keys | {"seed"} == defaults.flat().keys()
    listed = [key for stage in STAGES.values() for key in stage.get("params", [])]
    assert defaults.flat(*listed) == defaults.flat()


def test_the_pipeline_runs_apart_from_the_main_one_and_logs_to_mlflow(checkout):
    from mlflow import MlflowClient

    home = checkout / "stages" / "localize"
    params = home / "params.yaml"
    params.write_text(params.read_text().replace("updates: null", "updates: 50"))
    (home / "metrics.json").unlink()
    shell("dvc", "repro", cwd=home)
    scores = json.loads((home / "metrics.json").read_text())
    assert scores["map@0.3"] > 50 and (home / "output/detections/timeline.html").is_file()
    assert "localize" not in shell("dvc", "stage", "list", "--all", cwd=checkout)

    client = MlflowClient(f"sqlite:///{checkout / 'mlflow.db'}")
    found = client.search_runs([client.get_experiment_by_name(EXPERIMENT).experiment_id])
    runs = {run.info.run_name: run for run in found}
    assert runs.keys() == {"train", "predict", "evaluate"}
    assert runs["train"].data.params["train.updates"] == "50"
    assert runs["train"].data.params["model.stride"] == "1"  # as chosen, not null
    logged = {artifact.path for artifact in client.list_artifacts(runs["predict"].info.run_id)}
    assert "timeline.html" in logged
    assert len(client.get_metric_history(runs["train"].info.run_id, "training_loss")) == 50
    assert runs["evaluate"].data.metrics["map_at_0.5"] == pytest.approx(scores["map@0.5"], abs=1e-3)
