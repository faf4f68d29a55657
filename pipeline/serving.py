"""The loader that `mlflow.pyfunc.load_model` calls."""

from typing import Any

from pipeline.segmentation.segmenter import Segmenter


def _load_pyfunc(path: str) -> Any:
    return Segmenter.load(path)
