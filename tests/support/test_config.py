import sys
from importlib.metadata import version

import pytest
import yaml
from helpers import ROOT, shell, write_data

from pipeline.config import Config
from pipeline.segmentation.training import requested_steps


def test_params_yaml_lists_every_parameter_at_its_default():
    assert Config.load(ROOT / "params.yaml") == Config()
    written = yaml.safe_load((ROOT / "params.yaml").read_text())
    keys = {
        f"{name}.{key}" for name, section in written.items() if name != "seed" for key in section
    }
    assert keys | {"seed"} == set(Config().flat())


def test_every_parameter_is_documented():
    page = (ROOT / "docs/parameters.md").read_text()
    assert [key for key in Config().flat() if f"`{key}`" not in page] == []


@pytest.mark.parametrize(
    ("setting", "key", "value"),
    [
        ("data.fps=1e-05", "data.fps", 0.00001),
        ("vq.codebooks=[3k,K]", "vq.codebooks", ["3K", "K"]),
        ("data.steps={tea:4,coffee: 5}", "data.steps", {"tea": 4, "coffee": 5}),
        ("data.steps.tea=4", "data.steps", {"tea": 4}),
        ("data.root=null", "data.root", None),
    ],
)
def test_values_are_coerced(setting, key, value):
    assert Config.load(settings=[setting]).flat()[key] == value


def test_seeds_are_a_count_or_a_list():
    assert Config.load(settings=["seed=5", "run.seeds=3"]).seeds == [5, 6, 7]
    assert Config.load(settings=["run.seeds=[9,2]"]).seeds == [9, 2]


@pytest.mark.parametrize(
    ("settings", "label_count", "steps"),
    [
        ([], 5, 5),
        ([], None, None),
        (["data.steps=auto"], 5, None),
        (["data.steps=3"], 5, 3),
        (["data.steps.tea=4"], 5, 4),
        (["vq.codebooks=[12,6]"], 5, 6),
        (["vq.codebooks=[20,K]"], 5, 5),
    ],
)
def test_the_number_of_steps(settings, label_count, steps):
    assert requested_steps(Config.load(settings=settings), "tea", label_count) == steps


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["vq.codebook=[2K,K]"], ["vq.codebook", "did you mean vq.codebooks"]),
        (["vq.codebooks=[K,2K]"], ["vq.codebooks", "end the list with K"]),
        (["vq.codebooks=[4,8]"], ["vq.codebooks", "decrease"]),
        (["vq.codebooks=[2,K]"], ["vq.codebooks", "decrease"]),
        (["vq.codebooks=[4,1]"], ["vq.codebooks", "at least 2"]),
        (["vq.codebooks=[8,4]", "data.steps=5"], ["vq.codebooks", "data.steps"]),
        (["data.steps=900"], ["data.steps", "frames"]),
        (["data.steps=labels"], ["data.steps", "use a number or auto"]),
        (["data.steps.tee=3"], ["data.steps", "tee"]),
        (["train.epochs=many"], ["train.epochs", "whole number"]),
        (["train.epochs=true"], ["train.epochs", "whole number"]),
        (["train.method=magic"], ["train.method", "hvq-paper"]),
        (["train.device=cuda:99"], ["train.device", "cpu"]),
        (["train=3"], ["unknown parameter train"]),
        (["seed"], ["key=value"]),
        (["seed=[1"], ["seed"]),
    ],
)
def test_a_wrong_parameter_gives_one_line(hvq, tmp_path, settings, words):
    data = write_data(tmp_path / "data", labels=False)
    options = [word for setting in settings for word in ("--set", setting)]
    said = hvq("run", data, "--out", "out", "--no-tracking", *options, status=1).stderr
    (line,) = [text for text in said.splitlines() if not text.startswith("Training on")]
    assert all(word in line for word in words)
    assert not (tmp_path / "out/segments").exists()


def test_a_missing_folder_or_file_gives_one_line(hvq):
    for arguments in (["nowhere"], ["demo", "--params", "nowhere.yaml"]):
        (line,) = hvq("run", *arguments, "--out", "out", status=1).stderr.splitlines()
        assert "nowhere" in line


def test_help_imports_no_numeric_library():
    imported = shell(sys.executable, "-X", "importtime", "-m", "pipeline", "--help", cwd=ROOT)
    assert "Commands:" in imported
    assert not {"numpy", "torch", "pandas", "mlflow"} & {
        line.split("|")[-1].strip() for line in imported.splitlines()
    }


def test_the_version(hvq):
    assert hvq("--version").stdout == f"hvq {version('hvq-pipeline')}\n"


@pytest.mark.parametrize("group", [[], ["classify"], ["localize"], ["states"]])
def test_help_cuts_no_summary_short(hvq, group):
    assert "..." not in hvq(*group, "--help").stdout.partition("Commands:")[2]


@pytest.mark.parametrize(
    "command",
    [
        ["extract", "videos", "--out", "out"],
        ["evaluate", "truth", "predictions"],
        ["predict", ROOT / "tests/stored/hvq", "new.npy", "--out", "out"],
        ["classify", "predict", "model", "new.mp4"],
    ],
)
def test_a_parameter_that_would_do_nothing_is_refused(hvq, command):
    assert "Error: seed " in hvq(*command, "-S", "seed=4", status=1).stderr
