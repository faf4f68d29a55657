"""The checks of CMCS: its network, losses, hard negatives and detections."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from stand_in_gpu import stand_in_gpu

from benchmarks.localize_reference import PlainCmcs
from pipeline.data.time_axis import TimeAxis
from pipeline.localization import demo, preparation, training
from pipeline.localization.batches import Batch
from pipeline.localization.config import Detect, LocalizeConfig, LocalizerTraining, Network
from pipeline.localization.detection import above_mean, contrast
from pipeline.localization.examples import Draw, Example, RecordingFeatures
from pipeline.localization.localizer import Localizer
from pipeline.localization.losses import classification_loss, diversity_loss, norm_loss, total_loss
from pipeline.localization.negatives import frame_change, still_frames
from pipeline.localization.network import Cmcs
from pipeline.nn.streams import working_on
from pipeline.support.errors import UserError

LENGTHS = [1, 2, 15, 16, 17, 32, 70]  # around the size of a block


def network_of(width=6, labels=3, **sizes):
    return Cmcs(width, labels, Network().updated(sizes), torch.Generator().manual_seed(0))


def random_batch():
    rng = np.random.default_rng(0)
    recordings = [4 * rng.standard_normal((n, 6), np.float32) for n in LENGTHS]
    tags = torch.tensor([[n % 2, 1, n % 3 == 0, 0] for n in LENGTHS], dtype=torch.float32)
    return recordings, Batch.of(recordings, "cpu"), tags


def trained(count=12, seed=0, **settings):
    made = demo.synthetic_recordings(count, seed)
    values = {"train.updates": 20, "train.batch": 8, "train.device": "cpu", "seed": seed}
    values |= {key.replace("__", "."): value for key, value in settings.items()}
    recordings = [RecordingFeatures(item.name, item.features) for item in made]
    model, history = Localizer.train(
        recordings, [[item.label] for item in made], LocalizeConfig().updated(values)
    )
    return model, history, made


@pytest.mark.parametrize(
    ("width", "labels", "embedding", "hidden", "count"),
    [(1024, 20, 32, 16, 40_981), (2048, 20, 32, 16, 73_749), (1024, 100, 256, 128, 741_269)],
)
def test_the_network_has_the_published_size(width, labels, embedding, hidden, count):
    network = network_of(width, labels, embedding=embedding, hidden=hidden)
    assert sum(weights.numel() for weights in network.parameters()) == count


def test_a_batch_gives_the_losses_and_gradients_of_one_recording_at_a_time():
    recordings, batch, tags = random_batch()
    batch.features.view(-1, 6)[batch.mask == 0] = 99  # padding must not matter
    network = network_of()
    plain, output = PlainCmcs(network), network(batch)
    expected = torch.stack(
        [torch.stack(plain(torch.tensor(x).T, y)) for x, y in zip(recordings, tags, strict=True)]
    )
    terms = [term(output.branches, batch) for term in (diversity_loss, norm_loss)]
    found = torch.stack([classification_loss(output.pooled, tags), *terms], 1)
    torch.testing.assert_close(found, expected)

    total_loss(output, batch, tags, LocalizerTraining()).sum().backward()
    (expected @ torch.tensor([1, 0.2, 0.2])).sum().backward()
    torch.testing.assert_close(network.embed.weight.grad, plain.embed.weight.grad[..., 0])
    torch.testing.assert_close(network.attend.weight.grad, plain.attend.weight.grad[..., 0])


def test_attention_sums_to_one_in_each_recording_however_large_its_logits():
    _, batch, _ = random_batch()
    extreme = batch.softmax(torch.linspace(-1e4, 1e4, len(batch.mask)))
    for weights in (network_of()(batch).attention, extreme):
        torch.testing.assert_close(batch.total(weights), torch.ones(len(LENGTHS)))
        assert not weights[batch.mask == 0].any()


def test_identical_branches_are_fully_alike_and_their_order_does_not_matter():
    _, batch, _ = random_batch()
    branches = network_of()(batch).branches.detach()
    same = branches[:1].expand(4, -1, -1)
    assert diversity_loss(same, batch).numpy() == pytest.approx(1, abs=1e-3)
    assert not norm_loss(same, batch).any()
    for term in (diversity_loss, norm_loss):
        torch.testing.assert_close(term(branches[[2, 0, 3, 1]], batch), term(branches, batch))


def test_scores_that_underflow_leave_the_gradient_finite():
    _, batch, _ = random_batch()
    branches = (1e4 * network_of()(batch).branches).detach().requires_grad_()
    diversity_loss(branches, batch).sum().backward()
    assert branches.grad.isfinite().all()


def test_one_branch_has_only_the_classification_loss():
    _, batch, tags = random_batch()
    output = network_of(branches=1)(batch)
    assert total_loss(output, batch, tags, LocalizerTraining()).equal(
        classification_loss(output.pooled, tags)
    )


def test_an_update_in_several_passes_is_the_same_update(monkeypatch):
    whole = trained(train__updates=3)[1].losses
    monkeypatch.setattr(training, "PASS_SNIPPETS", 100)
    assert trained(train__updates=3)[1].losses == pytest.approx(whole, rel=1e-4)


def test_batches_gathered_on_the_device_equal_those_read_from_the_file(monkeypatch):
    recordings, _, _ = random_batch()
    examples = [Example(x, [0]) for x in recordings] + [Example(recordings[-1], [1], np.r_[3:40])]
    modality = training.Modality(slice(1, None), np.ones(5, "f4"), np.full(5, 2, "f4"))
    draw, batches = Draw(np.array([7, 0, 6, 5, 3]), np.array([1, 0, 1, 0, 1])), []
    for room in (2**20, 0):
        monkeypatch.setattr(training, "HOST_BYTES", room)
        batches.append(training.Batcher(examples, modality, 2, "cpu").batch(draw))
    kept, read = (batch.features.flatten(0, 1)[batch.mask == 1] for batch in batches)
    assert kept.equal(read) and batches[0].owners.equal(batches[1].owners)
    np.testing.assert_allclose(kept[:18], (recordings[-1][4:40:2, 1:] - 1) / 2)


def test_on_a_gpu_the_features_are_uploaded_once_and_the_losses_are_the_same(monkeypatch):
    examples = [Example(x, [n % 2]) for n, x in enumerate(random_batch()[0])]
    modality = training.Modality(slice(None), np.zeros(6, "f4"), np.ones(6, "f4"))
    config = LocalizeConfig().updated({"train.updates": 4})
    _, expected = training.train_network(examples, 2, modality, config, "cpu")
    read, kept_features = [], Example.kept_features
    monkeypatch.setattr(Example, "kept_features", lambda *a: read.append(1) or kept_features(*a))
    with stand_in_gpu() as gpu, working_on(gpu.device):
        _, losses = training.train_network(examples, 2, modality, config, gpu.device)
    assert losses == pytest.approx(expected, rel=1e-4)
    assert gpu.uploads and len(read) == len(examples)


def test_the_seed_decides_the_model_and_the_rate_slows_when_told():
    first, again, slowed = (trained(train__slow_after=share)[1].losses for share in (1, 1, 0.5))
    assert first == again
    assert min(at for at in first if first[at] != slowed[at]) == 12


@pytest.mark.parametrize("still", [0.1, 0])
def test_a_planted_motionless_stretch_is_mined(still):
    motion = np.random.default_rng(0).uniform(1, 2, 1000)
    motion[400:680] = still  # more than a quarter, so all ties
    assert still_frames(motion, 10).tolist() == list(range(400, 680))


def test_mining_drops_flicker_and_gives_nothing_for_constant_motion():
    motion = np.random.default_rng(0).uniform(1, 2, 1000)
    assert not len(still_frames(motion, 25))
    assert not len(still_frames(np.ones(1000), 25))
    assert not len(still_frames(np.ones(1), None))
    motion[400:600] = 0.1
    assert still_frames(motion, 25)[[0, -1]] == pytest.approx([400, 599], abs=8)


def test_motion_comes_from_the_flow_if_there_is_any_and_from_the_features_otherwise():
    made = demo.synthetic_recordings(4)
    mined = still_frames(frame_change(made[0].features, np.ones(demo.WIDTH)), None)
    assert len(mined) and (made[0].parts[mined] == demo.CONTEXT).all()
    config = LocalizeConfig().updated({"train.updates": 1, "train.hard_negatives": True})
    recordings = [RecordingFeatures(item.name, item.features) for item in made]
    steady = [replace(r, motion=np.ones(len(r.features))) for r in recordings]
    counts = [
        Localizer.train(r, [["a"]] * 4, config)[1].hard_negatives for r in (recordings, steady)
    ]
    assert counts == [4, 0]


def intervals(scores, frames=None, stride=1, dilation=0):
    detect = Detect().updated({"dilation": dilation})
    found = above_mean(np.array(scores, float), 0.8, frames or len(scores), stride, detect)
    return np.array(list(found))


def test_detections_are_centred_on_their_snippets_and_reach_the_end():
    assert intervals([0, 0, 1, 1, 1, 1, 0, 0])[:, :2].tolist() == [[2, 6]]
    assert intervals([0, 0, 1, 1, 1, 1, 0, 0], dilation=1.25)[:, :2].tolist() == [[1.375, 6.625]]
    ((start, end, _),) = intervals([0, 0, 1, 1], frames=62, stride=15)
    assert start == pytest.approx(30, abs=0.5) and end == 62


def test_a_constant_score_marks_the_whole_recording():
    assert intervals([0.3] * 5).tolist() == [[0, 5, 1 + 0.25 * 0.8]]


def test_surroundings_are_pooled_and_clipped_at_the_start():
    curve = np.array([0.5, *[1] * 8, 0.2, 0.2, 0.9])
    assert contrast(curve, np.array([1]), np.array([9])) == pytest.approx(1 - 0.3)
    assert contrast(curve, np.array([0]), np.array([12])) == pytest.approx(curve.mean())


def test_late_fusion_averages_the_logits_of_two_separately_trained_streams():
    logits = {}
    for fusion in ("late", "first", "second", "early"):
        model, _, made = trained(model__fusion=fusion, model__split=12)
        logits[fusion] = np.column_stack(model.logits(made[0].features))
    assert logits["late"] == pytest.approx((logits["first"] + logits["second"]) / 2, abs=1e-5)
    assert not np.allclose(logits["late"], logits["early"], atol=0.1)


@pytest.mark.parametrize(
    ("fps", "frames", "stride"), [(None, 2000, 1), (30, 2000, 15), (30, 200, 3), (1.9, 2000, 1)]
)
def test_the_stride_follows_the_rate_but_leaves_enough_snippets(fps, frames, stride):
    recording = RecordingFeatures("r", np.ones((frames, 2), np.float16), fps and TimeAxis(fps))
    model, _ = Localizer.train([recording], [["a"]], LocalizeConfig().updated({"train.updates": 1}))
    assert model.config.stride == stride
    (found,) = model.detect(RecordingFeatures("short", np.ones((1, 2), np.float16)))
    assert found[1:3] == (0, 1)


def test_a_small_set_gets_fewer_updates_and_a_large_one_more():
    assert max(trained(2, train__updates=None)[1].losses) == 160
    rare = [[[str(n % 20)] for n in range(count)] for count in (48, 200, 4800)]
    assert [preparation.choose_updates(tags, 24) for tags in rare] == [320, 1000, 10_000]
    assert preparation.choose_updates([["common"]] * 4800, 24) == 1667


def test_a_recording_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(preparation, "MAX_VALUES", 1000)
    with pytest.raises(UserError, match=r"recording_00 has .* model\.stride"):
        trained()


def marked_shares(seed, **settings):
    """How much of each part of the synthetic recordings is marked, and its mean score."""
    model, _, made = trained(8, seed, train__updates=150, detect__method="threshold", **settings)
    parts = np.concatenate([item.parts for item in made])
    curves = [
        model.scores(RecordingFeatures("", item.features))[1][model.labels.index(item.label)]
        for item in made
    ]
    scores, marks = np.concatenate(curves), np.concatenate([c > c.mean() for c in curves])
    return np.array([[x[parts == part].mean() for part in demo.PARTS] for x in (marks, scores)])


def test_hard_negatives_lower_the_context_and_diversity_covers_the_faint_part():
    plain, negatives, diverse = (
        np.mean([marked_shares(seed, **settings) for seed in range(6)], axis=0)
        for settings in (
            {"train__diversity": 0},
            {"train__diversity": 0, "train__hard_negatives": True},
            {},
        )
    )
    assert negatives[1, demo.CONTEXT] < plain[1, demo.CONTEXT] / 2
    assert negatives[1, demo.CLEAR] > 0.9
    assert diverse[0, demo.FAINT] > plain[0, demo.FAINT] + 0.05
