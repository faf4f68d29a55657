"""Training in batches against one recording at a time, on one thread.

    python -m benchmarks.localize_speed DATA

DATA holds hapt/ and salads-cnn/. All three loops make the same updates from the same recordings.
"""

import sys
import time
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import dropout1d

from benchmarks.localize_reference import PlainCmcs
from benchmarks.localize_stretches import FPS, read_stretches, split
from pipeline.localization.config import Config
from pipeline.localization.localizer import Localizer, Recording
from pipeline.localization.losses import total_loss
from pipeline.localization.training import Example, Modality, draws
from pipeline.support.threads import one_thread

UPDATES, ROUNDS = 40, 3


def loop(recordings, tags, model, plain):
    """One recording at a time, with plain layers or with the product's own network."""
    train, stream = model.config.train, Modality(slice(None), model.mean, model.scale)
    examples = [
        Example(recording.features, [model.labels.index(label) for label in found])
        for recording, found in zip(recordings, tags, strict=True)
    ]
    network = PlainCmcs(model.networks[0]) if plain else model.networks[0].requires_grad_()
    optimiser = torch.optim.Adam(
        network.parameters(), train.learning_rate, weight_decay=train.weight_decay, fused=True
    )
    for drawn, targets in draws(examples, len(model.labels) + 1, model.config):
        optimiser.zero_grad()
        for snippets, target in zip(drawn, torch.from_numpy(targets), strict=True):
            if plain:
                features = torch.from_numpy((snippets - model.mean) / model.scale).T
                classification, diversity, norm = network(
                    dropout1d(features, train.dropout), target
                )
                loss = classification + train.diversity * diversity + train.norm * norm
            else:
                gain = dropout1d(torch.ones(len(model.mean), 1), train.dropout).T.numpy()
                batch = stream.batch([snippets], "cpu", gain)
                loss = total_loss(network(batch), batch, target[None], train)
            loss.backward()
        optimiser.step()


def milliseconds(work, *arguments):
    started = time.process_time()
    work(*arguments)
    return 1000 * (time.process_time() - started) / UPDATES


def compare(name, recordings, tags):
    config = Config().updated({"train.updates": UPDATES, "train.device": "cpu"})
    model, _ = Localizer.train(recordings, tags, config)
    rounds = [
        [
            milliseconds(Localizer.train, recordings, tags, config),
            milliseconds(loop, recordings, tags, model, True),
            milliseconds(loop, recordings, tags, model, False),
        ]
        for _ in range(ROUNDS)
    ]
    batched, *loops = np.median(rounds, axis=0)
    cells = [f"{batched:.1f}", *(f"{time:.1f} ({time / batched:.1f}×)" for time in loops)]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main(root):
    print("| CPU ms an update | Batched | Loop, plain layers | Loop, same network |")
    print("|---|---|---|---|")
    for name in FPS:
        train, _ = split(read_stretches(root / name))
        compare(f"`{name}`", [s.recording for s in train], [s.tags for s in train])
    rng = np.random.default_rng(0)
    wide = [
        Recording(str(n), rng.standard_normal((frames, 1024), np.float32))
        for n, frames in enumerate(rng.integers(100, 700, 48))
    ]
    compare("synthetic, 400 × 1024", wide, [[str(n % 20)] for n in range(len(wide))])


if __name__ == "__main__":
    with one_thread():
        main(Path(sys.argv[1]))
