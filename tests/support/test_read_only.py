"""An installation that cannot be written to, for a user without a home."""

import os
import shutil
import sys

import pytest
from helpers import ROOT, shell

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the tests use POSIX permissions")
SCRIPT = "import pipeline.probe; print(pipeline.probe.twice(21))"


@pytest.fixture
def run(tmp_path):
    """Files stand where the cache folders would be made, which stops even root."""
    package = tmp_path / "site/pipeline"
    shutil.copytree(ROOT / "pipeline", package, ignore=shutil.ignore_patterns("__pycache__"))
    kernel = "from numba import njit\n@njit(cache=True)\ndef twice(x): return 2 * x"
    (package / "probe.py").write_text(kernel)
    for blocked in (package / "__pycache__", tmp_path / "home"):
        blocked.touch()
    (tmp_path / "tmp").mkdir()
    places = {"HOME": "home", "XDG_CACHE_HOME": "home/cache", "TMPDIR": "tmp", "PYTHONPATH": "site"}
    environment = {name: str(tmp_path / place) for name, place in places.items()}
    return lambda script: shell(sys.executable, "-c", script, NUMBA_CACHE_DIR="", **environment)


@pytest.mark.parametrize("first", ["", "import numba; "])
def test_kernels_are_kept_in_a_private_temporary_folder(run, tmp_path, first):
    assert run(first + SCRIPT) == "42\n"
    (folder,) = (tmp_path / "tmp").iterdir()
    assert list(folder.rglob("*.nbi")) and folder.stat().st_mode & 0o777 == 0o700


def test_a_folder_that_others_can_write_to_is_not_used(run, tmp_path):
    open_to_all = tmp_path / f"tmp/hvq-kernels-{os.getuid()}"
    open_to_all.mkdir()
    open_to_all.chmod(0o777)
    assert run(SCRIPT) == "42\n"
    assert list((tmp_path / "tmp").rglob("*")) == [open_to_all]
