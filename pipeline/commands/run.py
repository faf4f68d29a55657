"""All stages in one process, without DVC."""

from contextlib import nullcontext
from pathlib import Path

from pipeline.commands.finished_run import (
    drop_kept_run,
    finished_workspace,
    keep_finished_run,
    open_run,
    private_workspace,
    refuse_edited_segments,
)
from pipeline.config import Config
from pipeline.data.catalogue.data_sets import with_data_defaults
from pipeline.data.result_tables import GROUP_TABLE, TABLES
from pipeline.segmentation.effective import note_idle_parameters
from pipeline.support.errors import UserError
from pipeline.support.files import files_under, remove
from pipeline.support.output import OutputFolder
from pipeline.tracking import Tracker
from pipeline.workflow import decode, download, evaluate, match, prepare, report, train
from pipeline.workflow.group_table import read_groups
from pipeline.workflow.naming import attach_names_to_last_run, give_names
from pipeline.workflow.summary import log_summary
from pipeline.workflow.workspace import Workspace

STAGES = [module.STAGE for module in (download, prepare, train, decode, match, evaluate, report)]
FOLDERS = ("segments", "codes", "models")
ALWAYS = ("report.html", "run.json", "names.csv", "measures.json", "loss.csv", *TABLES)
WITH_LABELS = (
    *("scores.json", "activities.csv", "seed_scores.csv", "recording_scores.csv"),
    *("matching.csv", "lengths.csv", "epochs.csv"),
)


def _results(config: Config, root: Path, labelled: bool = True) -> list[str]:
    """The single files that a run writes. A names file that it reads is the user's."""
    names = [*ALWAYS, *(WITH_LABELS if labelled else ())]
    if config.data.groups:
        names.append(GROUP_TABLE)
    if not config.train.curves and "epochs.csv" in names:
        names.remove("epochs.csv")
    own = Path(config.match.names).resolve() if config.match.names else None
    return [name for name in names if (root / name).resolve() != own]


def _publish(config: Config, workspace: Workspace, output: OutputFolder) -> None:
    labelled = (workspace / "truth.json").read_text().strip() != "{}"
    paths = [workspace / name for name in (*FOLDERS, *_results(config, output.root, labelled))]
    files = {
        f.relative_to(workspace.root).as_posix(): f
        for p in paths
        if p.exists()
        for f in files_under(p)
    }
    for model in (workspace / "models").iterdir():  # so that a copied model keeps its names
        files[f"models/{model.name}/names.csv"] = workspace / "names.csv"
    ours = {*FOLDERS, *_results(config, output.root), "epochs.csv", GROUP_TABLE}
    output.write(files, outdated=lambda name: name.split("/")[0] in ours)


def _refuse_edited_names(config: Config, output: OutputFolder) -> None:
    try:
        output.check_replaceable({"names.csv"} & set(_results(config, output.root)))
    except UserError:
        raise UserError(
            f"{output.root / 'names.csv'} is not as hvq wrote it and would be lost; "
            f"run `hvq name {output.root}` to keep its names, or move it"
        ) from None


def run_pipeline(
    config: Config, out: Path, tracker: Tracker | None, retrain: bool = False
) -> Workspace:
    config, workspace = with_data_defaults(config), private_workspace(out, retrain)
    note_idle_parameters(config)
    inputs = [download.data_folder(config, workspace)] if config.data.root else []
    output = OutputFolder(out, *inputs)
    if earlier := finished_workspace(out):
        refuse_edited_segments(out, earlier)
    _refuse_edited_names(config, output)
    output.check_replaceable(_results(config, out))
    if config.data.groups:
        read_groups(Path(config.data.groups))  # a bad table fails before training
    with output.locked(), tracker or nullcontext():
        if earlier:
            attach_names_to_last_run(config, earlier)
        keep_finished_run(out)
        remove(workspace / "run.json")  # written last, so it marks a finished run
        for stage in STAGES:
            stage.run(config, workspace, tracker)
        _publish(config, workspace, output)
        drop_kept_run(out)
        if tracker:
            log_summary(config, workspace, tracker)
        remove(workspace / "report.html")  # the published copy is enough
    return workspace


def rename_steps(folder: Path, names: Path) -> None:
    """Rerun only what the names affect, in the output folder of a finished run."""
    config, workspace = open_run(folder)
    refuse_edited_segments(folder, workspace)
    if workspace.root == folder:
        raise UserError(f"{folder} belongs to the pipeline; set its parameter match.names instead")
    config, output = config.updated({"match.names": None}), OutputFolder(folder)
    with output.locked():
        give_names(names, workspace)
        for module in (match, evaluate, report):
            module.STAGE.run(config, workspace, None)
        if names.resolve() == (folder / "names.csv").resolve():
            # Its names are now the run's, which writes the file anew and keeps it up to date.
            (folder / "names.csv").replace(output.private / "edited-names.csv")
        _publish(config, workspace, output)
        remove(workspace / "report.html")
