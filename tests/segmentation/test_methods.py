"""Methods declare their parameters: those act, others say that they do not, and users add more."""

import json
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, clear_recordings, contents, write_data

from pipeline import Segmenter, UserError
from pipeline.config import Config
from pipeline.segmentation.effective import effective_parameters, idle_parameters
from pipeline.segmentation.methods.registry import MethodSections
from pipeline.segmentation.training import train_activity

HOW_TO = (ROOT / "docs/own-method.md").read_text()
QUICK = "--no-tracking", "-Srun.jobs=1"


def config_of(*settings):
    return Config.load(settings=settings)


def log_scores(method, settings):
    config = config_of(f"train.method={method}", "train.epochs=2").updated(settings)
    return train_activity(clear_recordings(count=2)[0], config, 3, 0, "cpu").scores[0].log_scores


@pytest.mark.parametrize("method", ["hvq-paper", "asot", "cte"])
def test_every_hyperparameter_changes_the_scores(method):
    usual = log_scores(method, {})
    for key, default in MethodSections().flat(method.replace("-", "_")).items():
        other = {int: 3, str: "breakfast"}.get(type(default), 0.05)
        assert not np.array_equal(log_scores(method, {key: other}), usual), key


@pytest.mark.parametrize(
    ("method", "decoder", "epochs"),
    [
        ("hvq", "fifa", 5),
        ("hvq-paper", "fifa-paper", 20),
        ("asot", "asot", 30),
        ("cte", "viterbi", 60),
        ("kmeans", "argmax", None),
        ("equal", "argmax", None),
    ],
)
def test_nulls_become_the_methods_own_values(method, decoder, epochs):
    config = config_of(f"train.method={method}")
    values = effective_parameters(config)
    assert (values["decode.method"], values.get("train.epochs")) == (decoder, epochs)
    assert values.get("vq.codebooks") == (["2K", "K"] if "hvq" in method else None)
    assert idle_parameters(config) == []


@pytest.mark.parametrize(
    "settings",
    [
        ["asot.preset=breakfast"],
        ["train.classifier=true"],
        ["cte.width=8"],
        ["train.options.window=3"],
        ["data.hop=3"],
        ["run.seeds=[1,2]", "seed=3"],
        ["decode.method=viterbi", "fifa.sharpness=3"],
        ["train.method=kmeans", "vq.codebooks=[3K,K]"],
        ["train.method=kmeans", "train.epochs=3"],
        ["train.method=equal", "seed=3"],
    ],
)
def test_an_idle_parameter_is_named_and_not_logged(settings):
    config, key = config_of(*settings), settings[-1].split("=")[0].removesuffix(".window")
    (sentence,) = idle_parameters(config)
    assert sentence.startswith(f"{key} has no effect")
    assert effective_parameters(config) == effective_parameters(config_of(*settings[:-1]))


def test_a_decoders_parameter_does_not_count_for_training():
    config = config_of("decode.method=asot", "asot.preset=breakfast")
    assert idle_parameters(config) == []
    assert effective_parameters(config, "asot", stage="train") == {}
    assert effective_parameters(config, "asot", stage="decode") == {"asot.preset": "breakfast"}


def test_an_idle_parameter_gets_one_note_and_retrains_nothing(hvq):
    command = "run", write_data(Path("data")), "--out", "out", *QUICK, "-Strain.method=kmeans"
    assert "no effect" not in hvq(*command).stderr
    notes = hvq(*command, "-Svq.codebooks=[3K,K]").stderr
    assert notes.count("vq.codebooks has no effect") == 1 and "1 of 1 models come from" in notes
    stored = json.loads(Path("out/models/data/model.json").read_text())
    assert stored["params"]["decode.method"] == "argmax"
    with pytest.warns(UserWarning, match="train.epochs has no effect on the method equal"):
        Segmenter(3, method="equal", epochs=4).fit(clear_recordings()[0])


def test_a_default_that_is_spelled_out_retrains_nothing(hvq):
    command = "run", write_data(Path("data")), "--out", "out", *QUICK, "-Strain.method=asot"
    hvq(*command, "-Strain.epochs=1")
    assert "from the cache" in hvq(*command, "-Strain.epochs=1", "-Sasot.entropy=0.07").stderr


@pytest.fixture
def nearest(monkeypatch):
    """The module of the how-to, in the current folder and not yet imported."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("nearest.py").write_text(re.findall(r"```python\n(.*?)```", HOW_TO, re.DOTALL)[0])
    yield Path("nearest.py")
    sys.modules.pop("nearest", None)


def test_the_how_to(hvq, nearest):
    Path("new.npy").write_bytes((write_data(Path("DATA")) / "r0.npy").read_bytes())
    run, predict = (shlex.split(line) for line in re.findall(r"^hvq (.*)", HOW_TO, re.MULTILINE))
    hvq(*run, *QUICK)
    assert json.loads(Path("results/scores.json").read_text())["mof"] > 90

    del sys.modules["nearest"]
    assert "--set train.method=nearest:METHOD" in hvq(*predict[:-2], status=1).stderr
    with pytest.raises(UserError, match="needs the code of nearest:METHOD"):
        Segmenter.load("results/models/DATA")
    Path("names.txt").write_text("1 pour\n")
    hvq("name", "results", "names.txt")
    assert "nearest" not in sys.modules
    hvq(*predict)
    assert (
        contents(Path("labelled"))["new.csv"] == contents(Path("results"))["segments/DATA/r0.csv"]
    )

    assert "from the cache" in hvq(*run, *QUICK).stderr
    assert "from the cache" not in hvq(*run, *QUICK, "-Strain.options.restarts=2").stderr
    nearest.write_text(nearest.read_text() + "# edited\n")
    assert "from the cache" not in hvq(*run, *QUICK).stderr


def test_scores_of_the_wrong_shape_are_refused(nearest):
    nearest.write_text(nearest.read_text().replace("best_of(features", "best_of(features[1:]"))
    with pytest.raises(UserError, match="a row for each frame"):
        Segmenter(3, method="nearest:METHOD").fit(clear_recordings()[0])


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["train.method=nowhere:METHOD"], "No module named 'nowhere'"),
        (["train.method=nearest:fit"], "must set fit = Method"),
        (["train.method=nearest:METHOD", "train.options.restart=2"], "did you mean restarts"),
        (["train.method=nearest:METHOD", "train.options={restarts:0}"], "restarts=0"),
        (["train.method=nearest:METHOD", "train.code=gone"], "train.code=gone does not exist"),
    ],
)
def test_a_wrong_method_or_option_gives_one_line(hvq, nearest, settings, words):
    options = (f"-S{setting}" for setting in settings)
    done = hvq("run", write_data(Path("data")), "--out", "out", *QUICK, *options, status=1)
    assert words in done.stderr.splitlines()[-1] and "Traceback" not in done.stderr
