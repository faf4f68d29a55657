"""I3D's structure, its weight files, and inflation."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional
from video_samples import encode, sliding, texture

from pipeline.classify.scoring import class_scores
from pipeline.support.errors import UserError
from pipeline.video.backbones import imagenet_scaled, pretrained_resnet
from pipeline.video.streams import i3d
from pipeline.video.streams.inflation import inflate, inflate_kernel
from pipeline.video.streams.model import PUBLIC, load_classifier, load_public_stream
from pipeline.video.streams.networks import StreamNetwork

# From the paper's architecture, and apart from the code under test.
BLOCKS = """3b 64 96 128 16 32 32; 3c 128 128 192 32 96 64; 4b 192 96 208 16 48 64;
4c 160 112 224 24 64 64; 4d 128 128 256 24 64 64; 4e 112 144 288 32 64 64;
4f 256 160 320 32 128 128; 5b 256 160 320 32 128 128; 5c 384 192 384 48 128 128"""


def public_state(channels, classes=400):
    units = {"Conv3d_1a_7x7": (64, channels, 7), "Conv3d_2b_1x1": (64, 64, 1)}
    units["Conv3d_2c_3x3"], inputs = (192, 64, 3), 192
    for label, *sizes in map(str.split, BLOCKS.split(";")):
        a, b, c, d, e, f = map(int, sizes)
        branches = {"b0": (a, inputs, 1), "b1a": (b, inputs, 1), "b1b": (c, b, 3)}
        branches |= {"b2a": (d, inputs, 1), "b2b": (e, d, 3), "b3b": (f, inputs, 1)}
        units |= {f"Mixed_{label}.{branch}": shape for branch, shape in branches.items()}
        inputs = a + c + e + f
    torch.manual_seed(channels)
    state = {"logits.conv3d.weight": torch.randn(classes, 1024, 1, 1, 1)}
    state["logits.conv3d.bias"] = torch.randn(classes)
    for name, (outputs, inputs, k) in units.items():
        state[f"{name}.conv3d.weight"] = nn.init.kaiming_uniform_(
            torch.empty(outputs, inputs, k, k, k)
        )
        for key, value in {
            "weight": 1.0,
            "bias": 0.0,
            "running_mean": 0.0,
            "running_var": 1.0,
        }.items():
            state[f"{name}.bn.{key}"] = torch.full((outputs,), value)
    return state


@pytest.mark.parametrize(
    ("name", "whole", "trunk"), [("rgb", 12_697_264, 12_287_264), ("flow", 12_675_312, 12_265_312)]
)
def test_the_published_parameter_counts(name, whole, trunk):
    with torch.device("meta"):
        stream = StreamNetwork(PUBLIC, name, [400])
    counts = [sum(p.numel() for p in part.parameters()) for part in (stream, stream.trunk)]
    assert counts == [whole, trunk]


def test_the_published_shapes():
    with torch.device("meta"):
        network, x = i3d.Inception(3).eval(), torch.zeros(1, 3, 64, 224, 224)
        steps = [network.steps(torch.zeros(1, 3, t, 224, 224)).shape[1:] for t in (16, 21, 64, 79)]
    assert steps == [(1024, 1), (1024, 2), (1024, 7), (1024, 9)]
    assert [(x := layer(x)).shape[1:4] for layer in network.children()] == [
        *[(64, 32, 112), (64, 32, 56), (64, 32, 56), (192, 32, 56)],
        *[(channels, 32, 28) for channels in (192, 256, 480)],
        *[(channels, 16, 14) for channels in (480, 512, 512, 512, 528, 832)],
        *[(channels, 8, 7) for channels in (832, 832, 1024)],
    ]


def test_the_first_layer_pads_as_tensorflow_does():
    padded = i3d.pad_same(torch.ones(1, 1, 4, 5, 6), (7, 7, 7), (2, 2, 2))[0, 0]
    assert torch.equal(padded, functional.pad(torch.ones(4, 5, 6), (2, 3, 3, 3, 2, 3)))


def test_an_inflated_inception_repeats_the_2d_network_where_no_padding_reaches(monkeypatch):
    torch.manual_seed(0)
    network, flat = (
        i3d.Inception(3, width=0.1).double().eval().requires_grad_(False) for _ in range(2)
    )
    for unit, flat_unit in zip(network.modules(), flat.modules(), strict=True):
        if isinstance(unit, nn.Conv3d):
            kernel = nn.init.kaiming_normal_(unit.weight[:, :, 0].clone())
            unit.weight.copy_(inflate_kernel(kernel, unit.kernel_size[0]))
            torch.testing.assert_close(unit.weight.sum(2), kernel)
            flat_unit.weight.data, flat_unit.kernel_size = (
                kernel[:, :, None],
                (1, *kernel.shape[2:]),
            )
    image = torch.rand(1, 3, 1, 16, 16, dtype=torch.double)
    expected = nn.Sequential(*flat.children())(image)

    def matching_steps(frames):
        maps = nn.Sequential(*network.children())(image.expand(-1, -1, frames, -1, -1))
        same = torch.isclose(maps, expected, rtol=0, atol=1e-11).transpose(0, 2).flatten(1).all(1)
        return same.nonzero().flatten().tolist()

    assert matching_steps(128) == [6, 7, 8, 9] and matching_steps(64) == []
    pad = functional.pad
    monkeypatch.setattr(
        functional, "pad", lambda x, n: pad(pad(x, n[:4]), [0, 0, 0, 0, *n[4:]], "replicate")
    )
    assert matching_steps(64) == list(range(8))


@pytest.mark.parametrize("name", ["resnet18", "resnet50"])
@torch.inference_mode()
def test_an_inflated_resnet_on_a_repeated_image_gives_the_real_2d_activations(name):
    network = pretrained_resnet(name).eval()
    image = imagenet_scaled(torch.from_numpy(texture(32, 32)).permute(2, 0, 1)[None])
    expected = network.maps(image)[:, :, None]
    inflate(network)
    maps = network.eval().maps(image[:, :, None].expand(-1, -1, 32, -1, -1))
    assert maps.shape[2] == 2 and expected.any()
    torch.testing.assert_close(maps, expected.expand_as(maps), atol=1e-3, rtol=1e-3)


def test_public_files_load_strictly_and_never_run_code(tmp_path):
    state, file = public_state(2), tmp_path / "flow_imagenet.pt"
    assert len(state) == 287
    torch.save(state, file, _use_new_zipfile_serialization=False)  # as old PyTorch wrote them
    stream = load_public_stream(file)
    assert stream.stream == "flow"
    assert torch.equal(stream.trunk.Mixed_4b.b1a.conv3d.weight, state["Mixed_4b.b1a.conv3d.weight"])
    torch.save(state | {"Mixed_3b.b0.bn.num_batches_tracked": torch.tensor(5)}, file)
    assert load_classifier(tmp_path).design.streams == "flow"

    lacking = {key: value for key, value in state.items() if key != "Mixed_5c.b0.bn.bias"}
    for wrong, words in [
        (state | {"other": torch.ones(1)}, "unknown key other"),
        (lacking, "lacks Mixed_5c.b0.bn.bias"),
        ({"model": nn.Linear(1, 1)}, "Weights only load failed"),
    ]:
        torch.save(wrong, file)
        with pytest.raises(UserError, match=words):
            load_public_stream(file)


def test_public_files_extract_2048_columns(hvq, tmp_path):
    torch.save(public_state(3, 2), tmp_path / "rgb_imagenet.pt")
    torch.save(public_state(2, 2), tmp_path / "flow_imagenet.pt")
    (tmp_path / "label_map.txt").write_text("abseiling\nair drumming\n")
    assert load_classifier(tmp_path).tasks == {"public": ["abseiling", "air drumming"]}
    encode(tmp_path / "a.mp4", sliding(3))
    done = hvq(
        "extract", "a.mp4", "--out", "data", "-S", "extract.backbone=i3d", "-S", "extract.weights=."
    )
    assert "TV-L1" in done.stderr
    assert np.load(tmp_path / "data/features/a.npy").shape == (3, 2048)


def test_fusion_adds_logits():
    logits = {"rgb": np.array([[[9.0, 8, 0]]]), "flow": np.array([[[0.0, 8, 9]]])}
    assert class_scores(logits, "i3d", None)["average"].argmax() == 1
    assert class_scores(logits, "two-stream", None)["average"].argmax() != 1
