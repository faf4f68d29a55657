"""Write the modules that each stage imports into its `deps`, since DVC does not follow imports."""

import os
from pathlib import Path

from imports import ROOT, closure
from ruamel.yaml import YAML

PACKAGE = ROOT / "pipeline"
PIPELINES = [ROOT / "dvc.yaml", *sorted(ROOT.glob("stages/*/dvc.yaml"))]
STAGES = ("prepare", "train", "decode", "match", "evaluate")  # the other two always run
LOGGING = ("pipeline/tracking/", "stages/command.py")

# The stages that depend on a folder as a whole, which keeps DVC quick and `dvc exp show` narrow.
# Any other lists only the modules it imports, so that an edit to a decoder does not rerun training.
FOLDERS = {
    "support": STAGES,
    "data": STAGES,
    "video": ("prepare",),
    "nn": ("prepare", "train"),
    "analysis": ("decode",),
    "segmentation/methods": ("train", "decode"),
    "segmentation/decoding": ("decode",),
    "segmentation/evaluation": ("match", "evaluate"),
}
# Every stage loads all sections of the parameters, but these act in some stages only.
SECTIONS = closure("pipeline.config", "pipeline.segmentation.effective")
SECTIONS_ACT_IN = {"segmentation": ("train", "decode"), "video": ("prepare",)}


def imported_by(module):
    """The registry loads methods by name, which no import statement shows."""
    methods = (PACKAGE / "segmentation/methods").rglob("*.py") if module == "stages.train" else []
    names = (".".join(path.relative_to(ROOT).with_suffix("").parts) for path in methods)
    return closure(module, *names)


def _is_code(path):
    return path.suffix == ".py" or any(path.rglob("*.py"))


def deps_of(stage, home):
    """Its other dependencies as they stand, then its code."""
    module = stage["cmd"].split()[-1]
    # From a side pipeline DVC would hash a folder's __pycache__ too, so those list files.
    name = module.removeprefix("stages.")
    folders = [PACKAGE / folder for folder, stages in FOLDERS.items() if name in stages]

    def listed_as(path):
        return next((folder for folder in folders if path.is_relative_to(folder)), path)

    def acts(file):
        if name in STAGES and file in SECTIONS:
            return name in SECTIONS_ACT_IN.get(file.split("/")[1], STAGES)
        return not file.startswith(LOGGING)

    def is_other(dep):
        path = (home / dep).resolve()
        if path.is_relative_to(PACKAGE):  # such as templates
            return path.exists() and not _is_code(path) and listed_as(path) == path
        return path.suffix != ".py"

    # DVC's own time grows with every dependency. A stage that always runs needs none on its
    # code, and logging cannot change an output.
    files = () if stage.get("always_changed") else imported_by(module)
    code = {listed_as(ROOT / file) for file in filter(acts, files)}
    relative = sorted(Path(os.path.relpath(path, home)).as_posix() for path in code)
    return [*filter(is_other, stage.get("deps", [])), *relative]


if __name__ == "__main__":
    yaml = YAML()
    yaml.indent(sequence=4, offset=2)
    yaml.width = 120
    for path in PIPELINES:
        pipeline = yaml.load(path)
        for stage in pipeline["stages"].values():
            stage["deps"] = deps_of(stage, path.parent)
            if not stage["deps"]:
                del stage["deps"]
        yaml.dump(pipeline, path)
