"""The published recipe written the obvious way. It is the speed baseline and the tests' oracle."""

import torch
from torch import nn
from torch.nn.functional import mse_loss, normalize

WIDTH, LAYERS = 32, 10


class Layer(nn.Module):
    def __init__(self, dilation):
        super().__init__()
        self.dilated = nn.Conv1d(WIDTH, WIDTH, 3, padding=dilation, dilation=dilation)
        self.mix = nn.Conv1d(WIDTH, WIDTH, 1)

    def forward(self, x):
        return x + self.mix(self.dilated(x).relu())


def stage(inputs):
    return nn.Sequential(nn.Conv1d(inputs, WIDTH, 1), *(Layer(2**i) for i in range(LAYERS)))


class Baseline(nn.Module):
    def __init__(self, features, sizes):
        super().__init__()
        self.encoder = nn.Sequential(stage(features), stage(WIDTH))
        self.decoder = nn.Sequential(stage(WIDTH), stage(WIDTH), nn.Conv1d(WIDTH, features, 1))
        self.codes = nn.ParameterList(torch.randn(size, WIDTH) for size in sizes).requires_grad_(
            False
        )
        self.counts = nn.ParameterList(torch.zeros(size) for size in sizes).requires_grad_(False)

    def forward(self, frames, spare_rows):
        """The loss on one recording (frames, features); `spare_rows` replace dead codes."""
        frames = normalize(frames)
        x = self.encoder(frames.T[None])[0].T
        loss = 0
        for level, (codes, counts) in enumerate(zip(self.codes, self.counts, strict=True)):
            with torch.no_grad():
                assigned = (normalize(x) @ normalize(codes).T).argmax(dim=1)
                sizes = torch.bincount(assigned, minlength=len(codes))
                sums = torch.zeros_like(codes).index_add_(0, assigned, normalize(x))
                sums[sizes == 0] = codes[sizes == 0]
                counts.copy_(0.8 * counts + 0.2 * sizes)
                codes.copy_(0.8 * codes + 0.2 * normalize(sums))
                dead = counts < (1 if level else 3)
                codes[dead] = x[spare_rows[level, : len(codes)][dead]]
            loss = loss + mse_loss(x, codes[assigned])
            x = x + (codes[assigned] - x).detach()
        return loss + 0.002 * mse_loss(self.decoder(x.T[None])[0].T, frames)


def optimiser(network):
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    return torch.optim.AdamW(trained, lr=1e-3, weight_decay=1e-4)


def fifa(log_probabilities, counts, mean_frames, sharpness=0.1, iterations=100):
    """The release's FIFA on one recording, by autograd. Returns each step's stop."""
    frames = len(log_probabilities)
    times = torch.linspace(0, 1, frames, dtype=log_probabilities.dtype)
    log_lengths = (counts / frames + 1e-16).log().to(times.dtype).requires_grad_()
    descent = torch.optim.SGD([log_lengths], lr=0.6)
    for _ in range(iterations):
        lengths = log_lengths.exp()
        ends = lengths.cumsum(0)[:, None]
        masks = (sharpness * (times - ends + lengths[:, None])).sigmoid()
        masks = masks * (sharpness * (ends - times)).sigmoid()
        energy = (-log_probabilities.T * masks).mean()
        energy = energy + 0.001 * (lengths - mean_frames / frames).abs().sum()
        descent.zero_grad()
        (energy + (lengths.sum() - 1).abs()).backward()
        descent.step()
    lengths = log_lengths.detach().exp()
    return (lengths.cumsum(0) / lengths.sum() * frames).round().long()
