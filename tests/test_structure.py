"""The DVC files agree with the code, and imports run one way."""

from importlib import import_module
from pathlib import Path

import pytest
import yaml
from helpers import ROOT
from imports import closure, direct_imports
from list_code import PIPELINES, UNSEEN, deps_of

from pipeline.config import Config
from pipeline.workflow.model_cache import CODE

STAGES = yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"]

# A part may import those on lower lines only. Modules directly under pipeline/ are listed by name.
LAYERS = [
    "__main__ serving __init__",
    "cli",
    "workflow",
    "segmenter localization states",
    "video",
    "training measures",
    "model",
    "models data evaluation report",
    "decoding",
    "config model_files output jobs tracking scores",
    "parameters console segments threads",
    "files",
    "errors startup __version__",
]


@pytest.mark.parametrize("path", PIPELINES, ids=lambda path: path.parent.name)
def test_each_stage_lists_exactly_the_code_it_imports(path):
    for name, stage in yaml.safe_load(path.read_text())["stages"].items():
        assert stage["deps"] == deps_of(stage, path.parent), f"{name}: run `make lock`"


@pytest.mark.parametrize("stage", STAGES)
def test_each_stage_lists_the_parameters_it_logs(stage):
    assert set(STAGES[stage].get("params", [])) == set(
        import_module(f"stages.{stage}").STAGE.params
    )


def test_every_parameter_but_the_workers_belongs_to_a_stage():
    covered = Config().flat(*(key for stage in STAGES.values() for key in stage.get("params", [])))
    assert Config().flat().keys() - covered.keys() == {"run.jobs", "run.scheduler"}


def test_the_model_cache_is_keyed_on_all_numeric_code():
    hashed = {
        p.relative_to(ROOT).as_posix()
        for pattern in CODE
        for p in (ROOT / "pipeline").glob(pattern)
    }
    plumbing = {
        f"pipeline/{name}.py"
        for name in ("config", "parameters", "console", "errors", "files", "startup", "threads")
    }
    assert closure("pipeline.segmentation.training", *UNSEEN["stages.train"]) - plumbing <= hashed


def test_imports_run_one_way():
    level = {part: number for number, line in enumerate(LAYERS) for part in line.split()}
    for path in (ROOT / "pipeline").rglob("*.py"):
        part = Path(path.relative_to(ROOT / "pipeline").parts[0]).stem
        imported = [name.split(".") for name in direct_imports(path)]
        for other in {name[1] for name in imported if name[0] == "pipeline" and len(name) > 1} - {
            part
        }:
            assert level[other] > level[part], f"{path} imports pipeline.{other}"
        libraries = {name[0] for name in imported}
        assert not libraries & {"dvc", "stages", "pickle", "pydantic"}, path
        assert "mlflow" not in libraries or part == "tracking", path
