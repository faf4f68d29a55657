"""The model cache stays below its size, beside other runs."""

import os
import sys

import pytest
from helpers import ROOT, shell, write_data

from pipeline.workflow import pruning
from pipeline.workflow.pruning import claimed


@pytest.fixture
def models(tmp_path, monkeypatch):
    """Entries a to e of 100 bytes each, last used in this order, and room for two idle ones."""
    monkeypatch.setattr(pruning, "MOST_BYTES", 250)
    for age, name in enumerate("abcde"):
        (tmp_path / "models" / name).mkdir(parents=True)
        (tmp_path / "models" / name / "weights").write_bytes(bytes(100))
        (tmp_path / "models" / f"{name}.lock").touch()
        os.utime(tmp_path / "models" / name, (age, age))
    return tmp_path / "models"


def use(*entries):
    with claimed(entries):
        pass


def left(models):
    return "".join(sorted(path.name for path in models.glob("[!.]*") if path.is_dir()))


def test_the_least_recently_used_go_first(models):
    use(models / "a")
    assert left(models) == "ade" and not (models / "b.lock").exists()
    use(models / "new")
    assert left(models) == "ae"


def test_what_another_run_needs_or_writes_is_kept(models):
    for name in ("new", "abandoned"):
        (models / f".partial-{name}").mkdir()
    with claimed([models / "a", models / "new"]):
        use(models / "e")
        assert left(models) == "acde"
        assert [path.name for path in models.glob(".partial-*")] == [".partial-new"]


def test_the_claim_of_a_killed_run_lapses(models):
    script = (
        "import os, pathlib, sys; from pipeline.workflow.pruning import claimed\n"
        "with claimed([pathlib.Path(sys.argv[1])]): os._exit(9)"
    )
    shell(sys.executable, "-c", script, models / "a", cwd=ROOT, status=9)
    use(models / "e")
    assert left(models) == "cde" and len(list(models.glob(".claims/*.txt"))) == 1


def test_a_run_prunes_its_cache(hvq, tmp_path, monkeypatch):
    monkeypatch.setattr(pruning, "MOST_BYTES", 0)
    run = "run", write_data(tmp_path / "data"), "--out", "out", "--no-tracking"
    for steps in (2, 3):
        hvq(*run, "-S", "train.method=equal", "-S", f"data.steps={steps}")
    assert len(list(tmp_path.glob("out/.hvq/cache/models/*/checksum.json"))) == 1
