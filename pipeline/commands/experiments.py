"""Read the results of DVC experiments, without applying them to the checkout."""

import json
import re
import shutil
import subprocess
from fnmatch import fnmatchcase
from pathlib import Path

from pipeline.comparison.runs import ScoredRun
from pipeline.support.errors import UserError, reading


def _git(*arguments: str) -> list[str]:
    """No lines where there is no git or no repository."""
    if not shutil.which("git"):
        return []
    return subprocess.run(["git", *arguments], capture_output=True, text=True).stdout.splitlines()


def _in_natural_order(name: str) -> list[str]:
    return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def experiments_named(pattern: str) -> list[ScoredRun]:
    """In the order of their names. DVC keeps each as refs/exps/<its baseline commit>/<name>."""
    commits: dict[str, list[str]] = {}
    for line in _git("for-each-ref", "--format=%(objectname) %(refname)", "refs/exps"):
        found = re.fullmatch(r"(\w+) refs/exps/[0-9a-f]{2}/[0-9a-f]+/(.+)", line)
        if found and fnmatchcase(found[2], pattern):
            commits.setdefault(found[2], []).append(found[1])
    runs = []
    for name in sorted(commits, key=_in_natural_order):
        if len(commits[name]) > 1:
            raise UserError(f"several commits have an experiment {name}; use `dvc exp rename`")
        with reading(f"the experiment {name}", "fetch its outputs with `dvc exp pull`"):
            from dvc.api import DVCFileSystem  # type: ignore[import-untyped]

            files = DVCFileSystem(str(Path.cwd()), rev=commits[name][0])
            evaluation, described = (
                json.loads(files.read_text(f"/output/{file}", "utf-8"))
                for file in ("evaluation.json", "run.json")
            )
        runs.append(ScoredRun(name, evaluation, described["params"]))
    return runs
