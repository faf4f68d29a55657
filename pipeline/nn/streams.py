"""Several jobs on one GPU: each has a thread and a CUDA stream, and they take turns on the host.

While a graph is captured, PyTorch allows no other CUDA work on any thread. So one job runs at a
time, and it steps aside only while the GPU is busy with updates that it has already been given.
Imports, thread limits and the warnings filter, which belong to the process, are then safe as well.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from queue import LifoQueue
from threading import Lock, local
from typing import TYPE_CHECKING

from pipeline.support.gpu_memory import gpu_memory_explained

if TYPE_CHECKING:
    from torch.cuda import Event, Stream

STREAMS = 10  # on each GPU
POLL_SECONDS = 0.0005

_turn = Lock()
_this_thread = local()


@cache
def _free_streams(device: str) -> "LifoQueue[Stream]":
    """Made once, since PyTorch hands out the same 32 in rotation, and jobs must not share one."""
    import torch

    streams: LifoQueue[Stream] = LifoQueue()
    for _ in range(STREAMS):
        streams.put(torch.cuda.Stream(device))
    return streams


@contextmanager
def working_on(device: str) -> Iterator[None]:
    """Around all of a job's work with tensors; it may be nested.

    Take any file lock first: its holder may be waiting for a turn.
    """
    if device == "cpu" or getattr(_this_thread, "working", False):
        yield
        return
    import torch

    with gpu_memory_explained():
        with _turn:
            streams = _free_streams(device)
        stream, _this_thread.working = streams.get(), True
        try:
            # With the stream alone, leaving would select the first GPU and open a context there.
            with _turn, torch.cuda.device(device), torch.cuda.stream(stream):
                yield
        finally:
            _this_thread.working = False
            streams.put(stream)


def step_aside_until(event: "Event") -> None:
    """Inside `working_on`. It polls, because even waiting on the GPU would spoil a capture."""
    while not event.query():
        _turn.release()
        try:
            time.sleep(POLL_SECONDS)
        finally:
            _turn.acquire()
