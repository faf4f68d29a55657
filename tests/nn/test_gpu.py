"""Training on a GPU: on a stand-in everywhere, and on a real one where there is one."""

from concurrent.futures import ThreadPoolExecutor
from itertools import groupby

import numpy as np
import pytest
import torch
from helpers import clear_recordings, write_data
from stand_in_gpu import GPUS, NO_GPU, device_of, stand_in_gpu

from pipeline.config import Config
from pipeline.nn import placement
from pipeline.nn.cuda_graphs import GraphedStep
from pipeline.nn.streams import STREAMS, working_on
from pipeline.segmentation.methods.registry import METHODS, load_method
from pipeline.segmentation.training import train_activity
from pipeline.support.files import read_json
from pipeline.support.gpu_memory import GpuMemoryError
from pipeline.support.threads import one_thread

ON_GPU = [name for name in METHODS if "train.device" in load_method(name).uses]
GRAPHS = {"hvq-paper": 1, "asot": 2}  # for five short recordings; ASOT's last batch is smaller


def trained(method, device, seed=0, epochs=2):
    settings = {"train.method": method, "train.epochs": epochs}
    if method == "hvq-paper":
        settings |= {"hvq_paper.depth": 3, "hvq_paper.stages": 1, "train.classifier": True}
    return train_activity(clear_recordings(5)[0], Config().updated(settings), 3, seed, device)


@pytest.fixture
def graphs(monkeypatch):
    """How many graphs each finished training had captured."""
    counts, finish = [], GraphedStep.__exit__

    def counted(step, *error):
        counts.append(len(step.captured))
        finish(step, *error)

    monkeypatch.setattr(GraphedStep, "__exit__", counted)
    return counts


def test_the_stand_in_refuses_a_tensor_on_the_wrong_device():
    with stand_in_gpu() as gpu, working_on(gpu.device):
        there = torch.ones(2, device=gpu.device)
        assert (there + 1).cpu().tolist() == [2, 2]
        with pytest.raises(AssertionError, match="mixes tensors"):
            there + torch.ones(2)
        with pytest.raises(AssertionError, match="mixes tensors"):
            torch.ones(2)[there.long()]


@pytest.mark.parametrize("kind", GPUS)
@pytest.mark.parametrize("method", ON_GPU)
def test_a_gpu_learns_what_the_cpu_learns(method, kind, graphs):
    expected = trained(method, "cpu")
    with device_of(kind) as device:
        result = trained(method, device)
    assert sum(graphs) == GRAPHS.get(method, 0)
    np.testing.assert_allclose(result.losses, expected.losses, rtol=0.02)
    for ours, theirs in zip(result.scores, expected.scores, strict=True):
        assert (ours.codes == theirs.codes).mean() > 0.9


@pytest.mark.parametrize("method", GRAPHS)
def test_an_epoch_copies_only_its_draws_and_its_loss(method):
    copies = []
    for epochs in (1, 2):
        with stand_in_gpu() as gpu:
            trained(method, gpu.device, epochs=epochs)
        copies.append(np.array([gpu.uploads, gpu.downloads]))
        assert all(graph.operations is None for graph in gpu.graphs), "a graph outlived its job"
    assert (copies[1] - copies[0]).tolist() == [1, 1]


@pytest.mark.parametrize("kind", GPUS)
def test_jobs_side_by_side_give_what_each_gives_alone(kind, graphs):
    jobs = [("hvq-paper", 0), ("asot", 0), ("hvq-paper", 1)]
    with device_of(kind) as device, one_thread(), ThreadPoolExecutor(len(jobs)) as pool:
        alone = [trained(method, device, seed) for method, seed in jobs]
        together = list(pool.map(lambda job: trained(job[0], device, job[1]), jobs))
    assert sorted(graphs) == [1, 1, 1, 1, 2, 2]
    assert alone[0].losses != alone[2].losses
    for one, other in zip(alone, together, strict=True):
        np.testing.assert_allclose(one.losses, other.losses, rtol=1e-4)


@pytest.mark.parametrize("kind", GPUS)
def test_a_run_trains_its_seeds_and_scores_its_test_recordings_there(
    kind, hvq, tmp_path, monkeypatch
):
    settings = "train.method=hvq-paper train.epochs=2 hvq_paper.depth=2 hvq_paper.stages=1"
    settings += " run.seeds=2 train.curves=true data.test=[r0]"
    run = "run", write_data(tmp_path / "data", count=3), "--out", "out", "--no-tracking"
    with device_of(kind) as device, one_thread():
        if kind == "stand-in":  # which exists in this process only
            monkeypatch.setattr(placement, "find_devices", lambda choice: [device])
            monkeypatch.setattr(placement, "_in_processes", lambda shares: shares[0].results())
        assert f"Training on {device}" in hvq(*run, *(f"-S{s}" for s in settings.split())).stderr
    histories = list(tmp_path.glob("out/.hvq/cache/models/*/history.json"))
    assert len(histories) == 2 and device in {read_json(path)["device"] for path in histories}


def test_jobs_overlap_and_never_share_a_stream():
    def job(start):
        with working_on(gpu.device), GraphedStep(lambda x: x.sum()) as step:
            values = [torch.full((2,), start + n, device=gpu.device) for n in range(12)]
            return [step(value).item() for value in values]

    starts = range(2 * STREAMS)
    with stand_in_gpu() as gpu, ThreadPoolExecutor(len(starts)) as pool:
        sums = list(pool.map(job, starts))
    assert sums == [[2 * (start + n) for n in range(12)] for start in starts]
    assert len(list(groupby(gpu.replays))) > len(starts)


def test_a_step_that_cannot_be_captured_runs_eagerly_and_says_so(capsys):
    with stand_in_gpu() as gpu, working_on(gpu.device):
        x = torch.full((), 3, device=gpu.device)
        with GraphedStep(lambda x: x * x.item()) as step:
            assert [step(x).item(), step(x + 1).item()] == [9, 16] and not step.captured
    assert capsys.readouterr().err.count("training runs eagerly") == 1


def test_want_of_memory_in_a_capture_is_not_taken_for_a_failed_capture():
    def step(x):
        if gpu.capture:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 MiB")
        return x

    explained = pytest.raises(GpuMemoryError, match=r"train\.device=cpu")
    with stand_in_gpu() as gpu, explained, working_on(gpu.device), GraphedStep(step) as update:
        update(torch.ones(1, device=gpu.device))


@pytest.mark.cuda
@NO_GPU
def test_a_real_want_of_memory_is_explained_and_survived():
    with pytest.raises(GpuMemoryError), working_on("cuda:0"):
        torch.empty(2**42, device="cuda:0")
    assert trained("asot", "cuda:0").losses
