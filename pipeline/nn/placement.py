"""Where jobs run: in a process for each core, in one process for each GPU, or on a cluster."""

import gc
import multiprocessing
import signal
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar, cast

from pipeline.nn.devices import find_devices
from pipeline.nn.streams import STREAMS
from pipeline.support.console import note, track
from pipeline.support.errors import UserError
from pipeline.support.gpu_memory import GpuMemoryError
from pipeline.support.jobs import KILLED, run_jobs
from pipeline.support.resources import Run
from pipeline.support.startup import tune_memory
from pipeline.support.threads import one_thread

Job = TypeVar("Job")
Result = TypeVar("Result")
Work = Callable[[Job, str], Result]  # does a job on the named device


def run_placed(
    work: Work[Job, Result], jobs: Sequence[Job], title: str, choice: str, run: Run
) -> Iterator[Result]:
    """The results as they finish. `choice` is a `train.device`; give the largest jobs first."""
    if not jobs:
        return
    if run.scheduler:
        on_worker = partial(_on_first_device, work, choice)
        yield from run_jobs(on_worker, jobs, title, run.workers, run.scheduler)
        return
    devices = find_devices(choice)
    if devices == ["cpu"]:
        note(f"{title} on the CPU")
        yield from run_jobs(partial(_on_first_device, work, "cpu"), jobs, title, run.workers)
        return
    at_once = min(len(jobs), run.jobs if isinstance(run.jobs, int) else STREAMS * len(devices))
    devices = devices[:at_once]
    threads = min(STREAMS, -(-at_once // len(devices)))
    note(f"{title} on {', '.join(devices)}")
    shares = [
        Share(work, jobs[number :: len(devices)], device, threads, choice)
        for number, device in enumerate(devices)
    ]
    yield from track(_in_processes(shares), title, len(jobs))


def _on_first_device(work: Work[Job, Result], choice: str, job: Job) -> Result:
    return _alone(work, job, find_devices(choice)[0], choice)


def _alone(work: Work[Job, Result], job: Job, device: str, choice: str) -> Result:
    try:
        return work(job, device)
    except GpuMemoryError:
        if choice != "auto":
            raise
    note(f"A job does not fit into the memory of {device}, so it runs on the CPU.")
    return work(job, "cpu")


@dataclass(frozen=True)
class Share:
    """The jobs of one GPU."""

    work: Work[Any, Any]
    jobs: Sequence[Any]
    device: str
    threads: int
    choice: str

    def results(self) -> Iterator[Any]:
        """Jobs that run out of memory beside others are done again, one by one, at the end."""
        crowded_out = []

        def attempt(job: Any) -> list[Any]:
            try:
                return [self.work(job, self.device)]
            except GpuMemoryError:  # caught here, since its traceback holds on to the memory
                crowded_out.append(job)
                return []

        # After an error the parent ends this process, so the pool is not waited for.
        pool = ThreadPoolExecutor(self.threads)
        for finished in as_completed([pool.submit(attempt, job) for job in self.jobs]):
            yield from finished.result()
        for job in crowded_out:
            gc.collect()  # the tensors of failed attempts
            yield _alone(self.work, job, self.device, self.choice)


def _serve(share: Share, parent: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers it
    tune_memory()
    import torch  # noqa: F401  `one_thread` covers only the libraries that are loaded

    with one_thread():  # so that a job which ends lifts no limit for the others
        try:
            for result in share.results():
                sys.stdout.flush()  # the parent ends this process after the last result
                parent.send(result)
        except Exception as error:
            error.add_note(traceback.format_exc())
            parent.send(error)


def _in_processes(shares: list[Share]) -> Iterator[Any]:
    """joblib cannot tie a process to a GPU, and CUDA does not survive a fork."""
    context = multiprocessing.get_context("spawn")
    owed: dict[Connection, int] = {}
    with ExitStack() as stack:
        for share in shares:
            ours, theirs = context.Pipe(duplex=False)
            process = context.Process(target=_serve, args=(share, theirs))
            with theirs:
                process.start()
            stack.enter_context(ours)
            stack.callback(process.join)
            stack.callback(process.kill)
            owed[ours] = len(share.jobs)
        while busy := [pipe for pipe, count in owed.items() if count]:
            pipe = cast(Connection, wait(busy)[0])
            try:
                result = pipe.recv()
            except EOFError:
                raise UserError(KILLED) from None
            if isinstance(result, Exception):
                raise result
            owed[pipe] -= 1
            yield result
