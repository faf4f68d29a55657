from pipeline.data.labels.formats.registry import read_annotations

__all__ = ["read_annotations"]
