"""The two-stream networks and their flow input, against the paper's definitions."""

import numpy as np
import pytest
import torch
from scipy.ndimage import gaussian_filter, map_coordinates
from video_samples import encode, sliding

from pipeline.classify import config
from pipeline.classify.clips import StoredClip, store_clip
from pipeline.classify.scoring import class_scores, clip_logits, fit_svm
from pipeline.video.config import FLOWS
from pipeline.video.flow import flow_estimator, from_levels, grey, mirrored, stack_fields, to_levels
from pipeline.video.streams.design import Design
from pipeline.video.streams.inputs import stream_input, views
from pipeline.video.streams.model import Classifier
from pipeline.video.streams.moments import UNIT_SIDE
from pipeline.video.streams.networks import StreamNetwork


def design(**values):
    networks = {"rgb_network": "cnn-m", "flow_network": "cnn-m", "size": 64, "width": 0.05}
    return Design().updated(networks | values).completed()


def smooth_fields(count):
    noise = np.random.default_rng(0).normal(size=(count, 12, 16, 2))
    return list(8 * gaussian_filter(noise, (0, 2, 2, 0)).astype(np.float32))


def fields_of(images, method="farneback"):
    greys = [grey(np.ascontiguousarray(image)) for image in images]
    return list(map(flow_estimator(method), greys, greys[1:]))


@pytest.mark.parametrize(
    ("name", "channels", "count"), [("rgb", 3, 90_627_813), ("flow", 20, 90_707_781)]
)
def test_cnn_m_has_the_published_parameters_and_shapes(name, channels, count):
    with torch.device("meta"):
        stream, x = (
            StreamNetwork(design(size=224, width=1), name, [101]),
            torch.zeros(1, channels, 224, 224),
        )
    assert sum(parameter.numel() for parameter in stream.parameters()) == count
    shapes = [tuple((x := layer(x)).shape[1:]) for layer in stream.trunk]
    assert shapes == [
        (96, 54, 54),
        (256, 13, 13),
        (512, 13, 13),
        (512, 13, 13),
        (512, 6, 6),
        (4096,),
        (2048,),
    ]
    norms = sum(isinstance(layer, torch.nn.LocalResponseNorm) for layer in stream.modules())
    assert norms == (2 if name == "rgb" else 1)


@pytest.mark.parametrize("method", FLOWS)
def test_a_moving_texture_gives_its_shift_and_mean_subtraction_removes_it(method):
    fields = fields_of(sliding(3, dx=3, dy=2), method)
    plain, centred = (
        stack_fields(fields, False, subtract).reshape(4, 96, 128)[:, 24:-24, 24:-24]
        for subtract in (False, True)
    )
    assert np.abs(plain - np.array([3, 2, 3, 2])[:, None, None]).mean() < 0.1
    assert np.abs(centred).mean() < 0.2


def test_mean_subtraction_ignores_any_constant_vector():
    fields = smooth_fields(2)
    moved = [fields[0] + np.float32([4, -7]), fields[1] + np.float32([-1, 2])]
    np.testing.assert_allclose(*(stack_fields(f, False, True) for f in (fields, moved)), atol=1e-5)


def test_trajectories_equal_flow_stacking_for_one_field_and_for_constant_flow():
    for fields in smooth_fields(1), [np.full((8, 9, 2), (n, 1.5), np.float32) for n in range(4)]:
        np.testing.assert_allclose(
            *(stack_fields(fields, t, False) for t in (True, False)), atol=1e-5
        )


def test_trajectories_match_a_loop_over_pixels():
    fields = smooth_fields(4)
    expected = np.zeros((4, 2, 12, 16))
    for row, column in np.ndindex(12, 16):
        x, y = float(column), float(row)
        for k, field in enumerate(fields):
            dx, dy = (
                map_coordinates(field[..., c], [[y], [x]], order=1, mode="nearest")[0]
                for c in (0, 1)
            )
            expected[k, :, row, column] = dx, dy
            x, y = x + dx, y + dy
    np.testing.assert_allclose(stack_fields(fields, True, False), expected, atol=0.05)
    assert np.abs(stack_fields(fields, False, False) - expected).max() > 1


@pytest.mark.parametrize("trajectories", [False, True])
def test_mirroring_a_stack_is_stacking_the_mirrored_video(trajectories):
    images = sliding(3, dx=3, dy=2)
    images = [np.hstack([image[:, :48], images[0][:, 48:]]) for image in images]  # the left moves
    stack = stack_fields(fields_of(images), trajectories, False)
    of_mirror = stack_fields(fields_of([image[:, ::-1] for image in images]), trajectories, False)
    assert (
        np.abs(mirrored(stack) - of_mirror).mean()
        < 0.05
        < np.abs(stack[..., ::-1] - of_mirror).mean()
    )
    assert np.array_equal(mirrored(mirrored(stack)), stack)


def test_eight_bits_err_by_at_most_half_a_step():
    values = np.linspace(-25, 25, 10_001, dtype=np.float32)
    restored = from_levels(to_levels(values))
    assert np.abs(restored - values.clip(-20, 20)).max() <= 40 / 254 / 2 + 1e-5
    assert restored[5000] == 0


def test_stored_bidirectional_flow_has_the_backward_fields_first_in_time_order(tmp_path):
    image, settings = sliding(1)[0], design(frames=4, bidirectional=True, subtract_mean=False)
    video = encode(tmp_path / "a.mp4", [np.roll(image, x, 1) for x in (0, 1, 3, 6, 10)], crf="10")
    with StoredClip(store_clip(video, settings, tmp_path)) as clip:
        middle, end = (stream_input(clip, "flow", centre, 4, settings) for centre in (2, 4))
    for stack, shifts in (middle, [-1, -2, 3, 4]), (end, [-3, -4, 4, 4]):
        dx = np.median(stack[:, 0], axis=(1, 2)) * 96 / UNIT_SIDE
        assert dx == pytest.approx(shifts, abs=0.15)


def test_testing_fits_the_clip_or_takes_the_papers_25_positions_and_10_views(tmp_path):
    settings = design()
    classifier = Classifier(settings, {"rgb": StreamNetwork(settings, "rgb", [3])}, {}).to("cpu")
    with StoredClip(
        store_clip(encode(tmp_path / "a.mp4", sliding(24)), settings, tmp_path)
    ) as clip:
        assert clip_logits(classifier, clip, config.Testing())["rgb"].shape == (3, 1, 3)
        assert clip_logits(classifier, clip, config.Testing(25, "all"))["rgb"].shape == (25, 10, 3)
        x = stream_input(clip, "rgb", 0, 1, settings)
    crops = views(x, "rgb", settings, every=True)
    assert len(np.unique(crops, axis=0)) == 10 and np.array_equal(crops[4], x[..., -64:, -64:])
    assert len(views(x, "rgb", design(flip=False), every=True)) == 5


def test_a_batch_of_one_task_sends_no_gradient_to_the_other_head():
    stream = StreamNetwork(design(), "flow", [3, 5])
    stream.loss(
        torch.randn(2, 10, 2, 64, 64), torch.tensor([1, 1]), torch.tensor([4, 0])
    ).backward()
    assert stream.heads[0].weight.grad is None
    assert stream.heads[1].weight.grad.any() and stream.trunk.conv1[0].weight.grad.any()


@pytest.mark.parametrize("classes", [2, 3])
def test_the_svm_learns_to_distrust_a_misleading_stream(classes):
    one_hot = np.eye(classes)[:, None, None]
    clips = [{"rgb": 5 * one_hot[k - 1], "flow": 2 * one_hot[k]} for k in range(classes)]
    svm = fit_svm(clips, range(classes), seed=0)
    for label, logits in enumerate(clips):
        scores = class_scores(logits, "two-stream", svm)
        assert scores["svm"].argmax() == label != scores["average"].argmax()
