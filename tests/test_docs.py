"""The README's commands and the docs' Python run, and links lead somewhere."""

import re
import shlex

import pytest
from helpers import ROOT, write_data

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def test_the_readmes_commands(hvq, tmp_path):
    data = write_data(tmp_path / "recordings", labels=False)
    (data / "r5.npy").rename("new.npy")
    lines = [line for block in blocks(ROOT / "README.md", "sh") for line in block.splitlines()]
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("hvq ")]
    for arguments in commands:
        hvq(*arguments)
    assert len(commands) >= 5
    assert all(
        (tmp_path / name).exists()
        for name in ("results/report.html", "results/export/elan", "labelled/new.csv", "mlflow.db")
    )


def test_the_python_example():
    (example,) = blocks(ROOT / "docs/results.md", "python")
    names = {}
    exec(example, names)
    assert names["loaded"].predict(names["recordings"][0]).tolist() == names["steps"][0].tolist()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles
            ]
