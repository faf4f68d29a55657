"""Stage 1: make the data available, and record which files it is."""

from collections.abc import Iterator
from pathlib import Path

from pipeline.config import Config
from pipeline.data.catalogue.download import fetch
from pipeline.data.file_kinds import readable
from pipeline.data.listing import entries
from pipeline.data.split_file import names_to_test
from pipeline.support.errors import UserError
from pipeline.support.files import PRIVATE, digest, files_under, whole, write_json
from pipeline.tracking import Log
from pipeline.workflow.workspace import Stage, Workspace

DEEPEST = 6  # folders; nothing below this is read, and links may form a loop


def data_folder(config: Config, workspace: Workspace) -> Path:
    if config.data.root:
        root = Path(config.data.root)
        if not root.is_dir():
            raise UserError(
                f"data.root={root} is not a folder; give the folder that holds the recordings "
                "(as an absolute path, for a queued experiment)"
            )
        return root
    return workspace / "source" / "demo" if config.data.name == "demo" else fetch(config.data.name)


def _stamps(path: Path, depth: int = 0) -> Iterator[tuple[str, int, int]]:
    """What changes when a file is replaced, found without reading it. Results are passed over."""
    if path.is_file():
        yield path.name, path.stat().st_size, path.stat().st_mtime_ns
    elif path.is_dir() and depth < DEEPEST and not (depth and (path / PRIVATE / "run").exists()):
        for entry in entries(path):
            for name, size, changed in _stamps(entry, depth + 1):
                yield f"{path.name}/{name}", size, changed


def _inputs(config: Config) -> str | None:
    """A hash of the user's files, through which DVC sees them change.

    They cannot be its dependencies: DVC does not expand ~, and weights may be a name on a hub.
    """
    given = filter(None, (config.data.root, config.data.labels, config.extract.weights))
    stamps = [list(_stamps(Path(path).resolve())) for path in given]
    return digest(stamps) if stamps else None


def download(config: Config, workspace: Workspace, log: Log) -> None:
    root = data_folder(config, workspace)
    synthetic = not config.data.root and config.data.name == "demo"
    name = readable(root.resolve().name)
    source = {"name": f"{name} (synthetic)" if synthetic else name}
    with whole(workspace / "source") as partial:
        if synthetic:
            from pipeline.data.catalogue.demo import write_demo  # late, to load while MLflow does

            write_demo(partial / "demo")
        elif not config.data.root:
            source["files"] = digest(
                [(str(p.relative_to(root)), p.stat().st_size) for p in files_under(root)]
            )
        if inputs := _inputs(config):
            source["inputs"] = inputs
        write_json(partial / "source.json", source)
    # Training depends on this file, so that DVC sees an edit to a split file.
    write_json(workspace / "test.json", names_to_test(config.data))
    log.artifacts.append(workspace / "source" / "source.json")


KEYS = ("data.name", "data.root", "data.labels", "data.test", "extract.weights")
STAGE = Stage("download", KEYS, download)
