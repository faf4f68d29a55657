"""The package as users install it, away from the checkout."""

import site
import sys
import sysconfig

import pytest
from helpers import shell


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_runs(checkout, tmp_path, source):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    target = f"git+{checkout.as_uri()}"
    if source == "wheel":
        shell(*pip, "wheel", "--no-deps", "-w", "dist", checkout)
        (target,) = tmp_path.glob("dist/*.whl")
    shell(sys.executable, "-m", "venv", "--without-pip", "env")
    shell(*pip, "--python", "env", "install", "--no-deps", target)
    # The dependencies are borrowed from this environment, but not its link to the checkout.
    folder = sysconfig.get_path("purelib", vars={"base": tmp_path / "env"})
    (tmp_path / folder / "dependencies.pth").write_text(site.getsitepackages()[0])
    assert folder in shell("env/bin/python", "-c", "import pipeline; print(pipeline.__file__)")
    shell(
        "env/bin/hvq",
        "run",
        "demo",
        "--out",
        "out",
        "--no-tracking",
        "-S",
        "train.method=equal",
        "-S",
        "decode.method=argmax",
    )
    assert "showActivity" in (tmp_path / "out/report.html").read_text()
