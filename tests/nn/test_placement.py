"""Real processes and threads, on GPUs that are only names."""

import multiprocessing
import os
import signal
import threading
import time
from functools import partial

import pytest
import torch

from pipeline.config import Config
from pipeline.nn.devices import find_devices
from pipeline.nn.placement import Share, run_placed
from pipeline.segmentation.effective import training_parameters
from pipeline.segmentation.methods.registry import load_method
from pipeline.support.errors import UserError
from pipeline.support.gpu_memory import GpuMemoryError
from pipeline.support.resources import Run

THREE_AT_ONCE = threading.Barrier(3, timeout=60)  # one in each process


@pytest.fixture(autouse=True)
def two_gpus(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)


def gpu_processes():
    """joblib keeps the CPU workers of earlier tests for reuse."""
    return [child for child in multiprocessing.active_children() if "Loky" not in child.name]


def whereabouts(job, device):
    THREE_AT_ONCE.wait()
    return job, device, os.getpid(), torch.get_num_threads()


def test_each_gpu_has_one_process_whose_jobs_run_side_by_side(capsys):
    results = list(run_placed(whereabouts, range(12), "Training", "auto", Run()))
    assert sorted(job for job, *_ in results) == list(range(12))
    places = {tuple(place) for _, *place in results}
    assert sorted((device, threads) for device, _, threads in places) == [
        ("cuda:0", 1),
        ("cuda:1", 1),
    ]
    assert len({process for _, process, _ in places} - {os.getpid()}) == 2
    assert "Training on cuda:0, cuda:1" in capsys.readouterr().err
    assert not gpu_processes()


@pytest.mark.parametrize(
    ("choice", "jobs", "limit", "expected"),
    [
        ("cuda", 50, "auto", {"cuda:0": (25, 10), "cuda:1": (25, 10)}),
        ("cuda", 50, 4, {"cuda:0": (25, 2), "cuda:1": (25, 2)}),
        ("cuda", 50, 1, {"cuda:0": (50, 1)}),
        ("auto", 1, "auto", {"cuda:0": (1, 1)}),
        ("cuda:1", 3, 16, {"cuda:1": (3, 3)}),
    ],
)
def test_threads_follow_the_jobs_and_not_the_cores(monkeypatch, choice, jobs, limit, expected):
    monkeypatch.setattr("pipeline.nn.placement._in_processes", iter)
    shares = run_placed(print, range(jobs), "", choice, Run(jobs=limit))
    assert {share.device: (len(share.jobs), share.threads) for share in shares} == expected


@pytest.mark.parametrize(
    ("method", "choice", "expected"),
    [
        ("hvq", "auto", ["cpu"]),
        ("hvq-paper", "auto", ["cuda:0", "cuda:1"]),
        ("hvq-paper", "cpu", ["cpu"]),
        ("asot", "cuda:1", ["cuda:1"]),
        ("kmeans", "cuda", ["cpu"]),
    ],
)
def test_auto_takes_a_gpu_only_for_a_method_that_gains(method, choice, expected):
    values = training_parameters(Config().updated({"train.method": method, "train.device": choice}))
    assert find_devices(load_method(method).device_choice(values)) == expected


def failing(job, device):
    if job == "raises":
        raise UserError("training diverged")
    if job == "dies":
        os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(600)


@pytest.mark.parametrize(("job", "message"), [("raises", "diverged"), ("dies", "was killed")])
def test_a_failure_ends_the_other_jobs_at_once(job, message):
    with pytest.raises(UserError, match=message):
        list(run_placed(failing, ["waits", job], "", "cuda:0", Run()))
    assert not gpu_processes()


def needing(running, gigabytes, device):
    """A job on a GPU of 10 GB."""
    running.append(gigabytes)
    try:
        if threading.current_thread() is not threading.main_thread():
            THREE_AT_ONCE.wait()
            needed = sum(running)
            THREE_AT_ONCE.wait()
        else:
            needed = sum(running)
        if device != "cpu" and needed > 10:
            raise GpuMemoryError("the GPU ran out of memory")
        return gigabytes, device
    finally:
        running.remove(gigabytes)


def test_a_job_without_memory_is_tried_alone_and_then_on_the_cpu(capsys):
    share = partial(Share, partial(needing, []), [4, 7, 11], "cuda:0", 3)
    assert sorted(share("auto").results()) == [(4, "cuda:0"), (7, "cuda:0"), (11, "cpu")]
    assert "so it runs on the CPU" in capsys.readouterr().err
    with pytest.raises(GpuMemoryError):
        list(share("cuda").results())
