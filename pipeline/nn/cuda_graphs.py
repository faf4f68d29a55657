"""Run a training step as a CUDA graph. On a GPU a narrow network is bound by kernel launches."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from pipeline.nn.streams import step_aside_until
from pipeline.support.console import note
from pipeline.support.errors import first_line
from pipeline.support.gpu_memory import is_gpu_memory_error

SHORTEST, GROWTH = 512, 1.5
QUEUED = 2  # updates that a job may be ahead of the GPU


def padded_length(frames: int) -> int:
    """A few lengths serve all recordings, since each needs a graph of its own."""
    size = SHORTEST
    while size < frames:
        size = math.ceil(size * GROWTH / 64) * 64
    return size


def padded(frames: Tensor) -> tuple[Tensor, Tensor]:
    """(frames, features) → the same with rows of zeros added, and a mask (rows, 1) of the rest."""
    rows = 0, 0, 0, padded_length(len(frames)) - len(frames)
    pad = torch.nn.functional.pad
    return pad(frames, rows), pad(frames.new_ones(len(frames), 1), rows)


@dataclass(frozen=True)
class Captured:
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    loss: Tensor


class GraphedStep:
    """On a GPU, replays a step from one graph for each shape of its inputs. Use it in `working_on`.

    A replay repeats only the GPU's work, so the step must neither read a tensor's value nor
    depend on a number in Python that changes, such as a falling learning rate.
    """

    def __init__(self, step: Callable[..., Tensor]) -> None:
        self._step = step
        self.captured: dict[tuple[torch.Size, ...], Captured] = {}
        self._graphs: list[torch.cuda.CUDAGraph] = []  # including one whose capture failed
        self._queued: deque[torch.cuda.Event] = deque()
        self._capturable = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        """All at once and in this job's turn: a graph frees its stream's cuBLAS workspace."""
        if self._graphs:
            torch.cuda.current_stream().synchronize()
        while self._graphs:
            self._graphs.pop().reset()
        self.captured.clear()
        self._queued.clear()

    def __call__(self, *inputs: Tensor) -> Tensor:
        """The loss, which the next call may overwrite."""
        if captured := self.captured.get(tuple(tensor.shape for tensor in inputs)):
            return self._replay(captured, inputs)
        # Capture needs a warm-up. It records without running, so the warm-up is the real step.
        loss = self._step(*inputs)
        if self._capturable and not inputs[0].is_cpu:
            self._capture([tensor.clone() for tensor in inputs])
        return loss

    def _replay(self, captured: Captured, inputs: tuple[Tensor, ...]) -> Tensor:
        if len(self._queued) == QUEUED:
            step_aside_until(self._queued.popleft())
        for fixed, given in zip(captured.inputs, inputs, strict=True):
            fixed.copy_(given)
        captured.graph.replay()
        self._queued.append(torch.cuda.current_stream().record_event())
        return captured.loss

    def _capture(self, inputs: list[Tensor]) -> None:
        self._graphs.append(graph := torch.cuda.CUDAGraph())
        try:
            # On the job's own stream, whose cuBLAS workspace no other job's graphs then share.
            with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
                loss = self._step(*inputs)
        except RuntimeError as error:
            if is_gpu_memory_error(error):
                raise
            self._capturable = False
            note(f"No CUDA graph could be captured ({first_line(error)}); training runs eagerly.")
        else:
            self.captured[tuple(tensor.shape for tensor in inputs)] = Captured(graph, inputs, loss)
