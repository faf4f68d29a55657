"""How a page names its data."""

from collections.abc import Sequence
from pathlib import Path

from pipeline.support.errors import some

SYNTHETIC = ".synthetic"  # an empty file, by which a generator marks its folder


def data_title(sources: Sequence[Path]) -> str:
    """The names of these files and folders. A page may be shared, so it shows no paths."""
    paths = [source.resolve() for source in sources]
    marked = any((folder / SYNTHETIC).exists() for path in paths for folder in (path, path.parent))
    return some([path.name for path in paths]) + (" (synthetic)" if marked else "")
