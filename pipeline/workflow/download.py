"""Stage 1: make the data available, and record which files it is."""

from pathlib import Path

from pipeline.config import Config
from pipeline.data.catalogue.demo import write_demo
from pipeline.data.catalogue.download import fetch
from pipeline.support.errors import UserError
from pipeline.support.files import digest, files_under, whole, write_json
from pipeline.tracking import Log
from pipeline.workflow.workspace import Stage, Workspace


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


def download(config: Config, workspace: Workspace, log: Log) -> None:
    root = data_folder(config, workspace)
    synthetic = not config.data.root and config.data.name == "demo"
    name = root.resolve().name
    source = {"name": f"{name} (synthetic)" if synthetic else name}
    with whole(workspace / "source") as partial:
        if synthetic:
            write_demo(partial / "demo")
        elif not config.data.root:
            source["files"] = digest(
                [(str(p.relative_to(root)), p.stat().st_size) for p in files_under(root)]
            )
        write_json(partial / "source.json", source)
    log.artifacts.append(workspace / "source" / "source.json")


STAGE = Stage("download", ("data.name", "data.root"), download)
