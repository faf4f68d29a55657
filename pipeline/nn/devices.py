"""Which devices `train.device` stands for."""

from pipeline.support.errors import UserError


def find_devices(choice: str) -> list[str]:
    """The devices to spread jobs over."""
    if choice == "cpu":
        return ["cpu"]
    import torch

    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if choice == "auto":
        return gpus or ["cpu"]
    chosen = [gpu for gpu in gpus if choice in ("cuda", gpu)]
    if not chosen:
        raise UserError(
            f"train.device={choice}: PyTorch sees {len(gpus)} GPUs here; use auto or cpu"
        )
    return chosen
