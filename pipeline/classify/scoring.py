"""Score a clip with each stream, and fuse the streams."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.special import softmax

from pipeline.classify.config import Testing
from pipeline.segments import Floats
from pipeline.video.streams.design import Design
from pipeline.video.streams.inputs import stream_input, views
from pipeline.video.streams.model import Classifier
from pipeline.video.streams.moments import FrameSource

MOST_POSITIONS = 25  # unless test.positions asks for more
LONGEST = 256  # frames that I3D takes at once; a longer clip is scored in equal parts
Logits = dict[str, Floats]  # by stream: positions × views × classes


def _windows(frames: int, design: Design, testing: Testing) -> tuple[list[int], int]:
    """The centre of each window, and their length."""
    if design.family == "i3d" and testing.positions is None:
        count = max(1, -(-frames // LONGEST))
        length = max(design.frames, frames // count)
    else:
        length = design.frames  # windows that overlap add little to those that cover the clip
        count = testing.positions or min(MOST_POSITIONS, max(1, -(-frames // length)))
    return [int((index + 0.5) * frames / count) for index in range(count)], length


def frames_seen(frames: int, design: Design, testing: Testing) -> set[int]:
    """Those that `clip_logits` may read, of a clip of this length."""
    centres, length = _windows(frames, design, testing)
    return {centre + n for centre in centres for n in range(-(length // 2), length // 2 + 2)}


@torch.inference_mode()
def clip_logits(
    classifier: Classifier, clip: FrameSource, testing: Testing, task: int = 0
) -> Logits:
    design, logits = classifier.design, {}
    every = testing.views == "all"
    centres, length = _windows(clip.frames, design, testing)
    for name, stream in classifier.streams.items():
        device, rows = next(stream.parameters()).device, {}
        for centre in set(centres):  # a short clip has the same ones several times
            batch = views(stream_input(clip, name, centre, length, design), name, design, every)
            rows[centre] = stream(torch.from_numpy(batch).to(device), task).cpu().numpy()
        logits[name] = np.stack([rows[centre] for centre in centres])
    return logits


def _svm_input(scores: Sequence[Floats]) -> Floats:
    """Each stream's scores at unit length, side by side, and a 1 for the bias."""
    parts = [s / np.linalg.norm(s, axis=-1, keepdims=True) for s in scores]
    return np.concatenate([*parts, np.ones_like(parts[0][..., :1])], axis=-1)


def fit_svm(held_out: Sequence[Logits], labels: Sequence[int], seed: int) -> Floats:
    """Every position of a held-out clip is a sample, since there are few such clips."""
    from sklearn.svm import LinearSVC

    rows = [_svm_input([softmax(x, axis=2).mean(1) for x in clip.values()]) for clip in held_out]
    counts = np.array([len(row) for row in rows])
    svm = LinearSVC(fit_intercept=False, random_state=seed)
    # A clip weighs as one sample, however many positions it has.
    svm.fit(np.vstack(rows), np.repeat(labels, counts), np.repeat(1 / counts, counts))
    return svm.coef_ if len(svm.coef_) > 1 else np.vstack([-svm.coef_, svm.coef_])


def class_scores(logits: Logits, family: str, svm: Floats | None) -> dict[str, Floats]:
    """The scores of each stream and of each fusion. The last is the model's answer."""
    if family == "i3d":
        means = {name: x.mean(axis=(0, 1)) for name, x in logits.items()}
        scores = {name: softmax(mean) for name, mean in means.items()}
        fused = softmax(sum(means.values()))
    else:
        scores = {name: softmax(x, axis=2).mean(axis=(0, 1)) for name, x in logits.items()}
        fused = np.mean(list(scores.values()), axis=0)
    if len(scores) == 1:
        return scores
    by_svm = {} if svm is None else {"svm": svm @ _svm_input(list(scores.values()))}
    return scores | {"average": fused} | by_svm
