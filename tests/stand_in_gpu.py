"""A GPU for machines without one. Its tensors say `meta`, and hold real numbers on the host.

It refuses what CUDA refuses: mixing devices, reading a value during a capture, capturing on the
default stream, and any work beside another thread's capture. A graph replays recorded operations
on the same memory, as a real one does.
"""

import threading
from contextlib import contextmanager, nullcontext
from unittest.mock import patch

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

from pipeline.nn.streams import _free_streams

NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
GPUS = ["stand-in", pytest.param("cuda:0", marks=[pytest.mark.cuda, NO_GPU])]
aten = torch.ops.aten
INDEXING = aten.index.Tensor, aten.index_put_.default, aten._index_put_impl_.default


class OnGpu(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        tensor = cls._make_wrapper_subclass(
            cls,
            values.shape,
            strides=values.stride(),
            storage_offset=values.storage_offset(),
            dtype=values.dtype,
            device="meta",
        )
        tensor.numbers = values
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operation, types, arguments=(), options=None):
        raise AssertionError(f"{operation} ran outside `working_on`")


class Graph:
    def __init__(self, gpu):
        self.gpu, self.operations, self.overwritten = gpu, [], []

    def record(self, operation, arguments, options):
        names = [argument.name for argument in operation._schema.arguments]
        given = dict(zip(names, arguments, strict=False)) | options
        for argument in operation._schema.arguments:
            if argument.alias_info and argument.alias_info.is_write:
                self.overwritten += [(t, t.clone()) for t in tree_leaves(given[argument.name])]
        result = operation(*arguments, **options)
        if not operation.is_view:
            self.operations.append((operation, arguments, options, result))
        return result

    def replay(self):
        self.gpu.check_thread()
        self.gpu.replays.append(threading.get_ident())
        for operation, arguments, options, result in self.operations:
            again = operation(*arguments, **options)
            for old, new in zip(tree_leaves(result), tree_leaves(again), strict=True):
                if old is not new:
                    old.copy_(new)

    def reset(self):
        self.gpu.check_thread()
        self.operations = None


class Stream:
    def __init__(self, gpu):
        self.gpu = gpu

    def synchronize(self):
        self.gpu.check_thread()

    def record_event(self):
        return Event(self.gpu)


class Event:
    """It is not done when first asked, so that its job steps aside."""

    def __init__(self, gpu):
        self.gpu, self.asked = gpu, 0

    def query(self):
        self.gpu.check_thread()
        self.asked += 1
        return self.asked > 1


class Dispatch(TorchDispatchMode):
    def __init__(self, gpu):
        super().__init__()
        self.gpu = gpu

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        gpu, options = self.gpu, dict(options or {})
        tensors = [t for t in tree_leaves((arguments, options)) if isinstance(t, torch.Tensor)]
        there = [t for t in tensors if isinstance(t, OnGpu)]
        target = options.get("device") or (there[0].device if there else torch.device("cpu"))
        if operation is aten.copy_.default:
            target = arguments[0].device
        if not there and target.type == "cpu":
            return operation(*arguments, **options)
        gpu.check_thread()
        here = [t for t in tensors if not isinstance(t, OnGpu) and t.ndim]
        copying = operation in (aten.copy_.default, aten._to_copy.default)
        if here and not (copying or (operation in INDEXING and isinstance(arguments[0], OnGpu))):
            raise AssertionError(f"{operation} mixes tensors of the host and of the GPU")
        reads = target.type == "cpu" or operation in (
            aten._local_scalar_dense.default,
            aten.nonzero.default,
            aten.bincount.default,
        )
        gpu.uploads += bool(here)
        gpu.downloads += reads
        if gpu.capture and (here or reads):
            raise RuntimeError(f"{operation} is not permitted when stream is capturing")
        if "device" in options:
            options["device"] = torch.device("cpu")
        arguments, options = tree_map_only(OnGpu, lambda t: t.numbers, (arguments, options))
        if gpu.capture:
            result = gpu.capture.record(operation, arguments, options)
        else:
            result = operation(*arguments, **options)
        if target.type == "cpu":
            return result
        same = {id(t.numbers): t for t in there}  # an operation in place returns its input

        def wrapped(value):
            if not isinstance(value, torch.Tensor):
                return value
            return same[id(value)] if id(value) in same else OnGpu(value)

        return tree_map(wrapped, result)


class StandInGpu:
    device = "meta"

    def __init__(self):
        self.uploads = self.downloads = 0
        self.graphs, self.replays = [], []  # the second holds each replay's thread
        self.capture = self._capturer = None
        self.in_use, self._local = set(), threading.local()

    def check_thread(self):
        assert self._capturer in (None, threading.get_ident()), "CUDA work beside a capture"

    def current_stream(self):
        return getattr(self._local, "stream", None)

    @contextmanager
    def stream(self, stream):
        assert stream not in self.in_use, "two jobs share a stream"
        self.in_use.add(stream)
        self._local.stream = stream
        try:
            with Dispatch(self):
                yield
        finally:
            self._local.stream = None
            self.in_use.remove(stream)

    @contextmanager
    def graph(self, graph, stream):
        assert stream and self.capture is None
        self.capture, self._capturer = graph, threading.get_ident()
        try:
            yield
        finally:
            self.capture = self._capturer = None
            for tensor, before in reversed(graph.overwritten):  # a capture runs nothing
                tensor.copy_(before)
        self.graphs.append(graph)


@contextmanager
def stand_in_gpu():
    """Use its `device` inside `working_on(device)`."""
    gpu = StandInGpu()
    with patch.multiple(
        torch.cuda,
        CUDAGraph=lambda: Graph(gpu),
        Stream=lambda device: Stream(gpu),
        device=nullcontext,
        stream=gpu.stream,
        current_stream=gpu.current_stream,
        graph=gpu.graph,
    ):
        _free_streams.cache_clear()
        yield gpu


@contextmanager
def device_of(kind):
    """For a test that runs on each of `GPUS`."""
    if kind == "stand-in":
        with stand_in_gpu() as gpu:
            yield gpu.device
    else:
        yield kind
