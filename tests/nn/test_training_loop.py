"""The one training loop, held to torch.optim's own classes."""

import copy
import sys

import pytest
import torch
from helpers import ROOT, shell
from torch import nn

from pipeline.nn.training_loop import Optimiser, run_epochs, run_updates, stepped
from pipeline.support.errors import UserError

CLASSES = {
    "adam": torch.optim.Adam,
    "adamw": torch.optim.AdamW,
    "sgd": lambda weights, **settings: torch.optim.SGD(weights, momentum=0.9, **settings),
}


@pytest.mark.parametrize("rule", CLASSES)
def test_updates_equal_those_of_the_class(rule):
    torch.manual_seed(0)
    ours = nn.ModuleList(nn.Linear(4, 2) for _ in range(3))
    ours[2].requires_grad_(False)
    theirs = copy.deepcopy(ours)
    optimiser = Optimiser(ours, stepped(0.1, [3, 6]), rule, decay=0.05, max_norm=2)
    reference = CLASSES[rule](theirs.parameters(), lr=0.1, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.MultiStepLR(reference, [3, 6])
    for step, x in enumerate(torch.randn(8, 5, 4)):
        used = [0, 2] if step % 2 else [0, 1, 2]  # one layer has no gradient at times
        total = optimiser.step((ours[0](x) + ours[n](x)).square().sum() for n in used)
        reference.zero_grad()
        expected = sum((theirs[0](x) + theirs[n](x)).square().sum() for n in used)
        expected.backward()
        nn.utils.clip_grad_norm_(theirs.parameters(), 2)
        reference.step()
        schedule.step()
        torch.testing.assert_close(total, expected)
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


def test_a_curve_holds_the_means_of_at_most_100_spans():
    optimiser, losses = Optimiser(nn.Linear(1, 1), stepped(0)), iter(torch.arange(1.0, 999))
    curve = run_updates(optimiser, lambda loss: loss, losses, 250, "", "")
    assert len(curve) == 100 and curve[3] == 2 and curve[250] == 249.5 and next(losses) == 251


@pytest.mark.parametrize("loss", [lambda w: w.sum() * torch.inf, lambda w: (0 * w).sqrt().sum()])
def test_a_loss_or_weight_that_is_not_finite_stops_training(loss):
    network = nn.Linear(1, 1)
    optimiser = Optimiser(network, stepped(0.1))
    epochs = run_epochs(
        optimiser, lambda w: optimiser.step([loss(w)]), lambda _: [network.weight], 1, cure="rest"
    )
    with pytest.raises(UserError, match="diverged; rest"):
        list(epochs)


def test_no_other_module_takes_a_step():
    stepping = [p.name for p in (ROOT / "pipeline").rglob("*.py") if ".backward()" in p.read_text()]
    assert stepping == ["training_loop.py"]


def test_training_does_not_load_the_compiler():
    script = (
        "import sys, numpy, pipeline;"
        "pipeline.Segmenter(2, method='cte', epochs=1).fit(numpy.eye(30));"
        "print('torch._dynamo' in sys.modules)"
    )
    assert shell(sys.executable, "-c", script, cwd=ROOT).split()[-1] == "False"
