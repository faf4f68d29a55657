"""The release's optional classifier, which learns the steps from the embeddings.

With the release's settings alone it stays at chance on some thousand frames: the embeddings differ
little beside their common mean, and there are too few updates at so low a rate. So its inputs are
standardised, and fewer frames get a higher rate.
"""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from pipeline.nn.mlp import Mlp, train_mlp
from pipeline.nn.training_loop import Optimiser, stepped

WIDTH, EPOCHS, DECAY, STARTING_DEVIATION = 64, 15, 1e-4, 0.01
RELEASE_RATE, HIGHEST_RATE = 1e-5, 1e-2
ENOUGH_FRAMES = 1_000_000  # for the release's rate


def train_classifier(
    embeddings: Tensor, targets: Tensor, steps: int, generator: torch.Generator
) -> Mlp:
    """From embeddings (frames, width) and each frame's step."""
    classifier = Mlp([embeddings.shape[1], WIDTH, steps], torch.relu, generator)
    for name, weight in classifier.named_parameters():
        if name.endswith("bias"):
            torch.nn.init.zeros_(weight)
        else:
            torch.nn.init.normal_(weight, 0, STARTING_DEVIATION, generator)
    rate = min(HIGHEST_RATE, RELEASE_RATE * max(1, ENOUGH_FRAMES / len(embeddings)))
    optimiser = Optimiser(classifier.to(embeddings.device), stepped(rate), "adamw", DECAY)
    mean, deviation = embeddings.mean(dim=0), embeddings.std(dim=0, correction=0).clamp(min=1e-4)
    inputs = (embeddings - mean) / deviation
    list(train_mlp(classifier, inputs, targets, cross_entropy, optimiser, EPOCHS, generator))

    weight, bias = classifier.layers[0].parameters()
    with torch.no_grad():  # the first layer takes over the standardising
        weight.div_(deviation[:, None])
        bias.sub_(mean @ weight)
    return classifier
