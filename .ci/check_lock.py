"""Fail unless every dvc.lock matches its pipeline's code, commands and parameters."""

import sys
from pathlib import Path

from dvc.repo import Repo


def stale_parts(repo):
    for stage in repo.index.stages:
        if stage.changed_stage():
            yield f"{stage.addressing}: its definition"
        for dependency in stage.deps:
            # Outputs of earlier stages are not in git, so a clean checkout lacks them.
            if "output" not in Path(dependency.def_path).parts and dependency.status():
                yield f"{stage.addressing}: {dependency.def_path}"


if __name__ == "__main__":
    projects = [Path(), *(path.parent for path in Path("stages").glob("*/dvc.yaml"))]
    stale = [part for project in projects for part in stale_parts(Repo(str(project)))]
    for part in stale:
        print(f"dvc.lock is out of date for {part}")
    if stale:
        sys.exit("Run `make lock` and commit the lock files and metrics.")
    print("Every dvc.lock matches the code and the parameters.")
