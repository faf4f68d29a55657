"""Find the steps of a procedure in unlabelled recordings."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipeline.support.startup import find_room_for_kernels

if TYPE_CHECKING:
    from pipeline.segmentation.segmenter import Segmenter
    from pipeline.support.errors import UserError

__version__ = "0.2.0"
__all__ = ["Segmenter", "UserError"]
_HOMES = {"Segmenter": "pipeline.segmentation.segmenter", "UserError": "pipeline.support.errors"}

find_room_for_kernels(Path(__file__).parent)  # before any module that numba compiles


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `hvq --help` loads no numeric library.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
