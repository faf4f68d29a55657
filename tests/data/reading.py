"""Read a folder as `hvq check` does, and keep the arrays."""

from pathlib import Path
from tempfile import mkdtemp

from pipeline.config import Config
from pipeline.data.dataset import read_dataset
from pipeline.data.layout import find_layout

CASES = Path(__file__).parents[1] / "cases"


def read(root, cache=None, **settings):
    config = Config().updated({f"data.{key}": value for key, value in settings.items()})
    layout = find_layout(Path(root), config.data.mapping, config.data.labels)
    cache = cache or Path(mkdtemp(dir=Path.cwd()))
    return read_dataset(layout, config, cache / "stores", cache / "stamps")


def arrays(dataset):
    """Each recording's features, in a folder of one activity and no problem."""
    assert not dataset.problems
    (store,) = dataset.stores.values()
    return dict(zip(store.recordings, store.sequences(), strict=True))


def write_files(root, files):
    """Text, bytes, data frames (as CSV) or a function of the path, by relative name."""
    for name, content in files.items():
        path = Path(root) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if callable(content):
            content(path)
        elif hasattr(content, "to_csv"):
            content.to_csv(path, index=False)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(root)
