"""The methods that `train.method` can name."""

import re
import sys
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from pipeline.segmentation.decoding.config import DECODERS
from pipeline.segmentation.methods.asot.config import Asot
from pipeline.segmentation.methods.cte.config import Cte
from pipeline.segmentation.methods.declaration import Method
from pipeline.segmentation.methods.hvq.config import Hvq
from pipeline.segmentation.methods.hvq_paper.config import HvqPaper
from pipeline.support.errors import UserError, first_line
from pipeline.support.parameters import Parameters

# Each module holds a `METHOD`.
METHODS = {
    "hvq": "pipeline.segmentation.methods.hvq.config",
    "hvq-paper": "pipeline.segmentation.methods.hvq_paper.config",
    "asot": "pipeline.segmentation.methods.asot.config",
    "cte": "pipeline.segmentation.methods.cte.config",
    "tw-finch": "pipeline.segmentation.methods.tw_finch",
    "kmeans": "pipeline.segmentation.methods.kmeans",
    "equal": "pipeline.segmentation.methods.equal",
}


@dataclass(frozen=True)
class MethodSections(Parameters):
    """Options with a section in params.yaml. Any other method's come from `train.options`."""

    hvq: Hvq = field(default_factory=Hvq)
    hvq_paper: HvqPaper = field(default_factory=HvqPaper)
    asot: Asot = field(default_factory=Asot)
    cte: Cte = field(default_factory=Cte)


SECTIONS = {type(section): name for name, section in vars(MethodSections()).items()}


def method_name(value: Any) -> str:
    """Only checks the form: the name may come from a file, and importing runs code."""
    if str(value).lower() in METHODS:
        return str(value).lower()
    if not re.fullmatch(r"\w+(\.\w+)*:\w+", str(value)):
        raise UserError(f"use one of {', '.join(METHODS)}, or package.module:name for your own")
    return str(value)


def load_method(name: str) -> Method:
    return import_module(METHODS[name]).METHOD if name in METHODS else _users_method(name)


def _users_method(name: str) -> Method:
    module, _, attribute = name.partition(":")
    if str(Path.cwd()) not in sys.path:  # as under `python -m`, but hiding no installed package
        sys.path.append(str(Path.cwd()))
    try:
        method = getattr(import_module(module), attribute, None)
    except (ImportError, SyntaxError) as error:
        raise UserError(
            f"train.method={name}: {first_line(error)}; "
            f"{module} must import from this folder or be installed"
        ) from error
    if not isinstance(method, Method):
        raise UserError(f"train.method={name}: {module} must set {attribute} = Method(fit, scorer)")
    if method.decoder not in DECODERS:
        raise UserError(f"train.method={name}: its decoder must be one of {', '.join(DECODERS)}")
    return method
