"""Moving a network's weights in and out of plain arrays."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from pipeline.segments import Floats
from pipeline.support.model_files import Arrays

Network = TypeVar("Network", bound=nn.Module)


def to_tensor(features: Floats, device: str) -> Tensor:
    return torch.from_numpy(np.array(features, np.float32)).to(device)


def weights_of(network: nn.Module, prefix: str = "") -> Arrays:
    return {
        prefix + name: value.cpu().numpy().copy() for name, value in network.state_dict().items()
    }


def restored(
    build: Callable[[torch.Generator], Network], weights: Arrays, device: str, prefix: str = ""
) -> Network:
    """A network in evaluation mode, with the weights that `weights_of` gave."""
    network = build(torch.Generator())
    network.load_state_dict(
        {name: torch.tensor(weights[prefix + name]) for name in network.state_dict()}
    )
    return network.to(device).eval().requires_grad_(False)
