"""Stage 7: write the report, and the description of the run."""

from pipeline.config import Config
from pipeline.support.files import read_json, write_json
from pipeline.tracking import Log
from pipeline.workflow.workspace import Stage, Workspace

RUN_FORMAT = 1


def report(config: Config, workspace: Workspace, log: Log) -> None:
    from pipeline.workflow.findings import write_findings  # late, to load while MLflow does

    write_findings(config, workspace)
    log.metrics["megabytes"] = (workspace / "report.html").stat().st_size / 1e6
    dataset = read_json(workspace / "dataset.json")
    description = {
        "format": RUN_FORMAT,
        "params": config.flat() | {"decode.method": config.decoder},
        "data": dataset["name"],
        "fps": dataset["fps"],
        "times": dataset.get("times"),
    }
    write_json(workspace / "run.json", description)
    log.artifacts.append(workspace / "run.json")


STAGE = Stage("report", ("data.groups",), report)
