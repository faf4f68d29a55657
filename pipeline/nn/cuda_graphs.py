"""Run a training step as a CUDA graph. On a GPU a narrow network is bound by kernel launches."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from pipeline.support.console import note
from pipeline.support.errors import first_line

Step = Callable[[Tensor, Tensor | None, Tensor], Tensor]  # frames, mask, other input → loss
Recording = tuple[Tensor, Tensor]  # frames, other input
SHORTEST, GROWTH = 512, 1.5


def padded_length(frames: int) -> int:
    """A few lengths serve all recordings, since each needs a graph of its own."""
    size = SHORTEST
    while size < frames:
        size = math.ceil(size * GROWTH / 64) * 64
    return size


class PaddedStep:
    """Feeds a step from fixed, padded buffers, and on a GPU replays it from a graph."""

    def __init__(self, step: Step) -> None:
        self._step = step
        self._buffers: dict[int, tuple[Tensor, Tensor, Tensor]] = {}
        self._graphs: dict[int, tuple[torch.cuda.CUDAGraph, Tensor]] = {}  # each with its loss
        self._capturable = True

    def __call__(self, recording: Recording) -> Tensor:
        """The loss, which the next call may overwrite."""
        frames, other = recording
        size = padded_length(len(frames))
        if size not in self._buffers:
            blank = frames.new_zeros(size, frames.shape[1]), frames.new_zeros(size, 1)
            self._buffers[size] = (*blank, torch.empty_like(other))
        padded, mask, fixed_other = self._buffers[size]
        padded[: len(frames)] = frames
        mask[: len(frames)], mask[len(frames) :] = 1, 0
        fixed_other.copy_(other)
        if size in self._graphs:
            graph, loss = self._graphs[size]
            graph.replay()
            return loss
        if frames.is_cuda and self._capturable:
            with torch.cuda.device(frames.device):  # streams belong to the current GPU
                return self._run_and_capture(size)
        return self._step(*self._buffers[size])

    def _run_and_capture(self, size: int) -> Tensor:
        # Capture needs a warm-up on a side stream. It records without running, so the warm-up
        # is this recording's real step.
        home, side = torch.cuda.current_stream(), torch.cuda.Stream()
        side.wait_stream(home)
        with torch.cuda.stream(side):
            loss = self._step(*self._buffers[size])
        home.wait_stream(side)
        graph = torch.cuda.CUDAGraph()
        try:
            with torch.cuda.stream(home), torch.cuda.graph(graph, stream=side):
                captured = self._step(*self._buffers[size])
        except RuntimeError as error:
            self._capturable = False
            note(f"No CUDA graph could be captured ({first_line(error)}); training runs eagerly.")
        else:
            self._graphs[size] = graph, captured
        return loss
