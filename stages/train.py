"""Train a model for each activity and seed."""

from dataclasses import replace

from pipeline.config import Config
from pipeline.support.errors import UserError
from pipeline.tracking import Log
from pipeline.workflow.train import STAGE
from pipeline.workflow.workspace import Workspace
from stages.common import run_stage


def train_known_code(config: Config, workspace: Workspace, log: Log) -> None:
    if ":" in config.train.method and not config.train.code:
        raise UserError(
            "train.code: name the file or folder of your method's code, "
            "so that DVC sees when it changes"
        )
    STAGE.work(config, workspace, log)


if __name__ == "__main__":
    run_stage(replace(STAGE, work=train_known_code))
