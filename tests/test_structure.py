"""The DVC files agree with the code, and imports run one way."""

from importlib import import_module
from pathlib import Path

import pytest
import yaml
from helpers import ROOT
from imports import closure, direct_imports
from list_code import PIPELINES, deps_of, imported_by

from pipeline.config import Config
from pipeline.workflow.model_cache import CODE

STAGES = yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"]

# A part may import those on lower lines only. Modules directly under pipeline/ are listed by name.
LAYERS = [
    "__main__ serving __init__",
    "cli",
    "commands",
    "comparison",
    "workflow",
    "classify localization states",
    "report",
    "segmentation video analysis",
    "data nn",
    "config tracking",
    "segments",
    "support __version__",
]
# The sections that config.py puts together lie beside the code they steer, but rank with it.
SECTIONS = {name for name in closure("pipeline.config") if "/support/" not in name}


def part_of(module):
    return "config" if module.replace(".", "/") + ".py" in SECTIONS else module.split(".")[1]


@pytest.mark.parametrize("path", PIPELINES, ids=lambda path: path.parent.name)
def test_each_stage_lists_exactly_the_code_it_imports(path):
    for name, stage in yaml.safe_load(path.read_text())["stages"].items():
        assert stage.get("deps", []) == deps_of(stage, path.parent), f"{name}: run `make lock`"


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
    training = {name for name in imported_by("stages.train") if name.startswith("pipeline/")}
    numeric = {name for name in training if name.split("/")[1] in ("segmentation", "nn")}
    # These only choose values, and the values themselves are in the key.
    assert numeric - hashed == {
        "pipeline/segmentation/effective.py",
        "pipeline/segmentation/lessons.py",
        "pipeline/segmentation/decoding/config.py",
    }
    assert hashed - training == {name for name in hashed if name.endswith("__init__.py")}


@pytest.mark.parametrize(
    ("module", "stages"),
    [
        ("decoding/fifa.py", {"decode"}),
        ("decoding/viterbi.py", {"decode"}),
        ("evaluation/metrics.py", {"match", "evaluate"}),
        ("methods/cte/method.py", {"train", "decode"}),
    ],
)
def test_an_edit_reruns_few_stages(module, stages):
    edited = Path("pipeline/segmentation", module)
    rerun = {
        name
        for name, stage in STAGES.items()
        if any(map(edited.is_relative_to, deps_of(stage, ROOT)))
    }
    assert rerun - {"report"} == stages


def test_imports_run_one_way():
    level = {part: number for number, line in enumerate(LAYERS) for part in line.split()}
    for path in (ROOT / "pipeline").rglob("*.py"):
        part = part_of(".".join(path.relative_to(ROOT).with_suffix("").parts))
        imported = direct_imports(path)
        # `from a.b import c` counts as both a.b and a.b.c, of which the second may be no module.
        ours = {name for name in imported if name.startswith("pipeline.")}
        modules = {name for name in ours if name.rpartition(".")[0] not in ours}
        for other in set(map(part_of, modules)) - {part}:
            assert level[other] > level[part], f"{path} imports pipeline.{other}"
        libraries = {name.split(".")[0] for name in imported}
        assert not libraries & {"stages", "pickle", "pydantic"}, path
        assert "dvc" not in libraries or path.match("commands/experiments.py"), path
        assert "mlflow" not in libraries or part == "tracking", path
