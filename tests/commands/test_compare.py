import io
import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import write_data
from scipy.stats import ttest_rel

from pipeline.commands.run import run_pipeline
from pipeline.config import Config

RUNS = {
    "kmeans": {"train.method": "kmeans"},
    "equal": {"train.method": "equal"},
    "four": {"train.method": "equal", "data.steps": 4},
    "four-again": {"train.method": "equal", "data.steps": 4, "seed": 1},
    "easier": {"train.method": "equal", "evaluate.matching": "recording"},
    "other": {"train.method": "kmeans", "data.root": "a_b&c"},
}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    write_data(folder / "data")
    write_data(folder / "a_b&c", seed=1)
    for name, params in RUNS.items():
        root = folder / params.get("data.root", "data")
        config = Config().updated(params | {"data.root": root, "run.jobs": 1})
        run_pipeline(config, folder / name, None)
    return folder


@pytest.fixture(autouse=True)
def among_the_runs(private_folders, finished):
    os.chdir(finished)


def table(hvq, *arguments):
    text = hvq("compare", *arguments, "--format", "csv").stdout
    return pd.read_csv(io.StringIO(text), index_col="method")


def test_rows_are_what_differs_and_seeds_are_pooled(hvq):
    found = table(hvq, "kmeans", "equal", "four", "four-again", "other", "--score", "mof")
    assert list(found.index) == ["kmeans", "equal", "equal data.steps=4"]
    own = [json.loads(Path(run, "scores.json").read_text())["mof"] for run in ("kmeans", "other")]
    assert found.loc["kmeans", ["data", "a_b&c"]].tolist() == own
    assert found.loc["kmeans", "mean of all"] == pytest.approx(sum(own) / 2, abs=1e-3)
    assert found["data seeds"].tolist() == [1, 1, 2]
    assert found["mean of all"].isna().tolist() == [False, True, True]


def test_the_interval_of_a_mean_over_recordings_is_students(hvq):
    found = table(hvq, "kmeans", "equal", "--score", "jsd").loc["equal"]
    equal, kmeans = (pd.read_csv(f"{run}/recording_scores.csv").jsd for run in ("equal", "kmeans"))
    expected = ttest_rel(equal, kmeans).confidence_interval()
    assert found[["data low", "data high"]].tolist() == pytest.approx(expected, abs=1e-3)


def test_other_protocols_and_other_labels_are_refused(hvq, tmp_path):
    assert "easier protocol" in hvq("compare", "kmeans", "easier", status=1).stderr
    shutil.copytree("data", tmp_path / "data")
    labels = tmp_path / "data/labels/r0.txt"
    labels.write_text(labels.read_text().replace("s1", "s0", 1))
    hvq(
        "run", tmp_path / "data", "--out", tmp_path / "out", "--no-tracking", "-Strain.method=equal"
    )
    assert (
        "different recordings or labels"
        in hvq("compare", "kmeans", tmp_path / "out", status=1).stderr
    )
    assert "nowhere" in hvq("compare", "kmeans", "nowhere", status=1).stderr


@pytest.mark.parametrize(
    ("form", "name"), [("text", "a_b&c"), ("markdown", r"a_b\&c"), ("latex", r"a\_b\&c")]
)
def test_every_format_keeps_names_as_text_and_names_the_protocol(hvq, form, name):
    assert name in hvq("compare", "other", "--format", form).stdout
    assert "the easier protocol" in hvq("compare", "easier", "--format", form).stdout


def test_figures_of_several_runs(hvq, tmp_path):
    out = tmp_path / "figure.svg"
    hvq("plot", "kmeans", "four", "--recording", "r3", "--out", out)
    assert all(
        f">{text}<" in out.read_text() for text in ("r3", "truth", "kmeans", "unmatched step")
    )
    hvq("plot", "equal", "four", "four-again", "--against", "data.steps", "--out", out)
    assert all(f">{text}<" in out.read_text() for text in ("data.steps", "4", "equal"))
    assert "one data set" in hvq("plot", "kmeans", "other", "--out", out, status=1).stderr
