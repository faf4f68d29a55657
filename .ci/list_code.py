"""Write the modules that each stage imports into its `deps`, since DVC does not follow imports."""

import os
from pathlib import Path

from imports import ROOT, closure
from ruamel.yaml import YAML

from pipeline.config import METHODS
from pipeline.segmentation.methods.method import load_method

# Loaded by name, which no import statement shows.
UNSEEN = {"stages.train": [load_method(name).__name__ for name in METHODS]}
PIPELINES = [ROOT / "dvc.yaml", *sorted(ROOT.glob("stages/*/dvc.yaml"))]


def _modules(package):
    return {file for file in package.rglob("*.py") if file.name != "__init__.py"}


def deps_of(stage, home):
    """Its other dependencies as they stand, then its code."""
    module = stage["cmd"].split()[-1]
    code = {ROOT / name for name in closure(module, *UNSEEN.get(module, []))}
    # A whole package is named as one. From a side pipeline, DVC would hash its __pycache__ too.
    for package in sorted({file.parent for file in code}) if home == ROOT else []:
        if package.parent.is_relative_to(ROOT / "pipeline") and _modules(package) <= code:
            code = code - _modules(package) | {package}
    others = [dep for dep in stage["deps"] if not (dep.endswith(".py") or _modules(home / dep))]
    return others + sorted(Path(os.path.relpath(path, home)).as_posix() for path in code)


if __name__ == "__main__":
    yaml = YAML()
    yaml.indent(sequence=4, offset=2)
    yaml.width = 120
    for path in PIPELINES:
        pipeline = yaml.load(path)
        for stage in pipeline["stages"].values():
            stage["deps"] = deps_of(stage, path.parent)
        yaml.dump(pipeline, path)
