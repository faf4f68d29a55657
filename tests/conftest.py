import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, SHARED

from stages.common import borrow_compiled_kernels

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
os.environ.pop("MLFLOW_TRACKING_URI", None)


@pytest.fixture(autouse=True)
def private_folders(tmp_path, monkeypatch):
    """No test writes into the checkout or the user's download cache."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HVQ_CACHE", str(tmp_path / "download-cache"))


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip(f"the real data is not in {SHARED}; set HVQ_TEST_DATA to its folder")
    return SHARED


@pytest.fixture
def hvq(capsys, monkeypatch):
    """Runs the command in this process, and returns its exit status and output."""
    from pipeline.cli import main

    def run(*arguments, status=0):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["hvq", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        assert (ended.value.code or 0) == status, out + err
        return subprocess.CompletedProcess(arguments, status, out, err)

    return run


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if executable is None:
        pytest.skip("Chromium is not on PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=quiet)


@pytest.fixture
def open_page(browser):
    """Opens a file offline; a script error or any request for another file fails the test."""
    faults = []
    context = browser.new_context(offline=True, viewport={"width": 1280, "height": 900})

    def open_file(path):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda r: r.url.startswith("http") and faults.append(r.url))
        page.goto(Path(path).resolve().as_uri())
        return page

    yield open_file
    context.close()
    assert not faults


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A git repository of its own with the project's current files, for real dvc commands."""
    folder = tmp_path_factory.mktemp("checkout")
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for command in (
        "init -q",
        "config user.name test",
        "config user.email test@example.invalid",
        "add -A",
        "commit -qm start",
    ):
        subprocess.run(["git", *command.split()], cwd=folder, check=True)
    borrow_compiled_kernels(ROOT, folder)
    return folder
