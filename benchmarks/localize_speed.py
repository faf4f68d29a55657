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
from benchmarks.localize_stretches import read_stretches, split
from pipeline.localization.batches import Batch
from pipeline.localization.config import LocalizeConfig
from pipeline.localization.examples import Example, RecordingFeatures, draws
from pipeline.localization.localizer import Localizer
from pipeline.localization.losses import total_loss
from pipeline.localization.training import Modality, train_network
from pipeline.support.threads import one_thread

UPDATES, ROUNDS = 40, 3


def batched(examples, model):
    modality = Modality(slice(None), model.mean, model.scale)
    train_network(examples, len(model.labels), modality, model.config, "cpu")


def loop(examples, model, plain):
    """One recording at a time, with plain layers or with the product's own network."""
    train = model.config.train
    network = PlainCmcs(model.networks[0]) if plain else model.networks[0].requires_grad_()
    optimiser = torch.optim.Adam(
        network.parameters(), train.learning_rate, weight_decay=train.weight_decay, fused=True
    )
    for draw in draws(examples, model.config):
        optimiser.zero_grad()
        for index, phase in zip(*draw, strict=True):
            snippets = examples[index].features[phase :: model.config.stride]
            features = torch.from_numpy((snippets - model.mean) / model.scale).T
            target = torch.zeros(len(model.labels) + 1)
            target[examples[index].classes] = 1
            if plain:
                classification, diversity, norm = network(
                    dropout1d(features, train.dropout), target
                )
                loss = classification + train.diversity * diversity + train.norm * norm
            else:
                batch = Batch.of([dropout1d(features, train.dropout).T.numpy()], "cpu")
                loss = total_loss(network(batch), batch, target[None], train)
            loss.backward()
        optimiser.step()


def milliseconds(work, *arguments):
    started = time.process_time()
    work(*arguments)
    return 1000 * (time.process_time() - started) / UPDATES


def compare(name, recordings, tags):
    config = LocalizeConfig().updated({"train.updates": UPDATES, "train.device": "cpu"})
    model, _ = Localizer.train(recordings, tags, config)
    examples = [
        Example(recording.features, [model.labels.index(label) for label in found])
        for recording, found in zip(recordings, tags, strict=True)
    ]
    rounds = [
        [
            milliseconds(batched, examples, model),
            milliseconds(loop, examples, model, True),
            milliseconds(loop, examples, model, False),
        ]
        for _ in range(ROUNDS)
    ]
    together, *loops = np.median(rounds, axis=0)
    cells = [f"{together:.1f}", *(f"{time:.1f} ({time / together:.1f}×)" for time in loops)]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main(root):
    print("| CPU ms an update | Batched | Loop, plain layers | Loop, same network |")
    print("|---|---|---|---|")
    for name in ("hapt", "salads-cnn"):
        train, _ = split(read_stretches(root / name)[0])
        compare(f"`{name}`", [s.recording for s in train], [s.tags for s in train])
    rng = np.random.default_rng(0)
    wide = [
        RecordingFeatures(str(n), rng.standard_normal((frames, 1024), np.float32))
        for n, frames in enumerate(rng.integers(100, 700, 48))
    ]
    compare("synthetic, 400 × 1024", wide, [[str(n % 20)] for n in range(len(wide))])


if __name__ == "__main__":
    with one_thread():
        main(Path(sys.argv[1]))
