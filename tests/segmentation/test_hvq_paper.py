import numpy as np
import pytest
import torch
from helpers import clear_recordings
from stand_in_gpu import GPUS, device_of
from torch.nn.functional import normalize

from benchmarks import baseline
from pipeline import Segmenter
from pipeline.config import Config
from pipeline.nn.cuda_graphs import padded_length
from pipeline.nn.streams import working_on
from pipeline.segmentation.methods.hvq_paper import method as hvq_paper
from pipeline.segmentation.methods.hvq_paper.config import HvqPaper
from pipeline.segmentation.methods.hvq_paper.method import Training
from pipeline.segmentation.methods.hvq_paper.quantiser import Quantiser
from pipeline.segmentation.training import train_activity


def paired(fast, slow):
    """Each parameter of the fast network, with a function that reads its twin in the baseline."""

    def linear(layer, conv):
        yield layer.weight, lambda get: get(conv.weight)[:, :, 0].T
        yield layer.bias, lambda get: get(conv.bias)

    def stage(ours, theirs):
        entry, *layers = theirs
        yield from linear(ours.entry, entry)
        yield (
            ours.taps,
            lambda get: torch.stack([get(x.dilated.weight).permute(2, 1, 0) for x in layers]),
        )
        yield ours.tap_bias, lambda get: torch.stack([get(x.dilated.bias) for x in layers])
        yield ours.mix, lambda get: torch.stack([get(x.mix.weight)[:, :, 0].T for x in layers])
        yield ours.mix_bias, lambda get: torch.stack([get(x.mix.bias) for x in layers])

    for ours, theirs in zip(
        [*fast.encoder, *fast.decoder], [*slow.encoder, *slow.decoder[:2]], strict=True
    ):
        yield from stage(ours, theirs)
    yield from linear(fast.output, slow.decoder[2])


def twins(sizes):
    torch.manual_seed(0)
    slow = baseline.Baseline(6, sizes)
    fast = hvq_paper.Autoencoder(6, sizes, HvqPaper(), torch.Generator())
    with torch.no_grad():
        for parameter, twin in paired(fast, slow):
            parameter.copy_(twin(lambda tensor: tensor))
        for level, codes in zip(fast.quantiser.levels, slow.codes, strict=True):
            level.codes.copy_(codes)
    return fast, slow


@pytest.mark.parametrize("padded", [False, True])
@pytest.mark.parametrize(("frames", "sizes"), [(1, [2]), (37, [6, 3]), (701, [9, 6, 3])])
def test_loss_gradients_and_codes_equal_the_obvious_implementation(frames, sizes, padded):
    fast, slow = twins(sizes)
    x, spare = torch.randn(frames, 6), torch.randint(frames, (len(sizes), sizes[0]))
    expected = slow(x, spare)
    expected.backward()
    inputs, mask = normalize(x), None
    if padded:
        inputs, mask = (
            torch.cat([inputs, torch.randn(50, 6)]),
            (torch.arange(frames + 50) < frames)[:, None].float(),
        )
    loss = fast(spare, inputs, mask)
    loss.backward()
    assert loss.item() == pytest.approx(expected.item(), rel=1e-4)
    for parameter, twin in paired(fast, slow):
        gradient = twin(lambda tensor: tensor.grad)
        assert (parameter.grad - gradient).abs().max() <= 1e-3 * gradient.abs().max()
    for level, codes, counts in zip(fast.quantiser.levels, slow.codes, slow.counts, strict=True):
        torch.testing.assert_close(level.codes, codes, atol=1e-4, rtol=1e-4)
        torch.testing.assert_close(level.counts, counts)


@pytest.mark.parametrize("kind", ["cpu", *GPUS])
def test_several_steps_follow_the_obvious_implementation(kind):
    fast, slow = twins([4, 2])
    optimiser = baseline.optimiser(slow)
    with device_of(kind) as device, working_on(device), Training(fast.to(device)) as training:
        for frames in (300, 600, 120, 590, 310):  # two padded lengths, used again for shorter ones
            x, spare = torch.randn(frames, 6), torch.randint(frames, (2, 4))
            optimiser.zero_grad()
            expected = slow(x, spare)
            expected.backward()
            optimiser.step()
            loss = training.update((normalize(x).to(device), spare.to(device)))
            assert loss.item() == pytest.approx(expected.item(), rel=5e-3)
        assert len(training.captured) == (0 if kind == "cpu" else 2)


def test_padded_lengths_are_few_and_tight():
    sizes = {frames: padded_length(frames) for frames in range(400, 10_000, 7)}
    assert len(set(sizes.values())) <= 10
    assert all(frames <= size <= 1.6 * frames for frames, size in sizes.items())


def trained(settings):
    config = Config().updated({"train.method": "hvq-paper", **settings})
    return train_activity(clear_recordings()[0], config, 3, 0, "cpu")


def test_each_level_quantises_the_one_before():
    quantiser = Quantiser([8, 4, 2], 5, decay=0.8)
    quantiser.start(torch.randn(200, 5, generator=torch.Generator().manual_seed(0)), seed=0)
    hierarchy = quantiser.hierarchy()
    fine, middle, coarse = quantiser.levels
    assert hierarchy[:, 1].tolist() == middle.nearest(fine.codes).tolist()
    assert hierarchy[:, 2].tolist() == coarse.nearest(middle.codes[hierarchy[:, 1]]).tolist()


@pytest.mark.parametrize("sizes", [[3], [6, 3], [9, 6, 3]])
def test_steps_are_numbered_by_time_and_scores_follow(sizes):
    result = trained({"vq.codebooks": sizes, "train.epochs": 2})
    scores, hierarchy = result.scores, result.model.structure.hierarchy
    steps = np.concatenate([hierarchy[s.codes, -1] for s in scores])
    times = np.concatenate([np.linspace(0, 1, s.frames, endpoint=False) for s in scores])
    means = [times[steps == step].mean() for step in np.unique(steps)]
    assert len(means) > 1 and means == sorted(means)
    assert (np.concatenate([s.log_scores.argmax(axis=1) for s in scores]) == steps).mean() > 0.8


def test_the_classifier_replaces_the_scores():
    first, second = (
        trained({"train.epochs": 1, "train.classifier": on}).scores[0] for on in (False, True)
    )
    assert (first.codes == second.codes).all()
    assert not np.allclose(first.log_scores, second.log_scores, atol=0.01)


def test_the_classifier_learns_the_steps_from_7000_frames():
    features = np.array_split(np.concatenate(clear_recordings(count=30, steps=5)[0]), 10)
    settings = {"train.method": "hvq-paper", "train.epochs": 2, "train.classifier": True}
    result = train_activity(features, Config().updated(settings), 5, 0, "cpu")
    steps = np.concatenate([result.model.structure.hierarchy[s.codes, -1] for s in result.scores])
    log_scores = np.concatenate([s.log_scores for s in result.scores])
    assert np.bincount(steps).max() < 0.5 * len(steps)
    assert (log_scores.argmax(axis=1) == steps).mean() > 0.9
    assert np.exp(log_scores.max(axis=1)).mean() > 0.8  # flat scores would leave FIFA to its prior


def test_the_published_recipe_does_not_depend_on_tuned_defaults():
    features, _ = clear_recordings(count=2)
    segmenter = Segmenter(3, method="hvq-paper").fit(features)
    assert segmenter.model_.structure.hierarchy.shape == (6, 2)
    assert all((np.diff(steps) >= 0).all() for steps in segmenter.labels_)
