"""Run independent jobs in local processes or on a Dask cluster."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config
from joblib.externals.loky import process_executor

from pipeline.support.console import track
from pipeline.support.errors import UserError, first_line
from pipeline.support.startup import tune_memory

Job = TypeVar("Job")
Result = TypeVar("Result")

CONNECT_SECONDS = 20
LEAK_BYTES = 2 * 2**30
KILLED = "a worker process was killed, perhaps for want of memory; lower run.jobs and run again"

# joblib replaces a worker that has grown, between jobs and at no loss, and warns of a leak.
warnings.filterwarnings("ignore", "A worker stopped while some jobs")


def _start_worker() -> None:
    tune_memory()
    # Its own limit of 300 MB would replace every worker that loads PyTorch after its first job.
    process_executor._MAX_MEMORY_LEAK_SIZE = LEAK_BYTES


def _dask_client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise UserError(
            "run.scheduler needs Dask; install this package with its dask extra"
        ) from None
    try:
        return Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise UserError(
            f"run.scheduler={address}: {first_line(error)}; start the scheduler first"
        ) from error


def require_shared(folder: Path) -> None:
    """Called inside a job, whose worker may be on another machine."""
    if not folder.is_dir():
        raise UserError(
            f"run.scheduler: a worker cannot see {folder}; use a folder that all workers share"
        )


def run_jobs(
    work: Callable[[Job], Result],
    jobs: Sequence[Job],
    title: str,
    workers: int,
    scheduler: str | None = None,
) -> Iterator[Result]:
    """The results in the order in which they finish. Jobs start in the order given."""
    if not jobs:
        return
    with ExitStack() as stack:
        count = min(workers, len(jobs))
        if scheduler:
            stack.enter_context(_dask_client(scheduler))
            stack.enter_context(parallel_config("dask", wait_for_workers_timeout=24 * 3600))
            count = max(2, len(jobs))  # with 1, joblib would run the job here
        else:
            stack.enter_context(parallel_config("loky", initializer=_start_worker))
        parallel = Parallel(
            count, return_as="generator_unordered", batch_size=1, pre_dispatch="all"
        )
        try:
            yield from track(parallel(delayed(work)(job) for job in jobs), title, len(jobs))
        except BrokenExecutor as error:
            raise UserError(KILLED) from error
