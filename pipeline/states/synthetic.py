"""Generated clips with a planted action and planted states, for the pipeline and for tests."""

from collections.abc import Mapping

import numpy as np

from pipeline.report.data_title import SYNTHETIC
from pipeline.states.archives import archive_bytes
from pipeline.states.clips import Clip
from pipeline.states.precision import Truth
from pipeline.support.files import csv_text

CHUNK, TRACKLET = 0.4, 0.8  # seconds
STRENGTH = 8  # the length of a planted direction, against noise of 1 in each feature
FALSE_SHARE = 0.4


def planted_clips(
    count: int = 30,
    seed: int = 0,
    sizes: tuple[int, int] = (40, 30),
    widths: tuple[int, int] = (24, 32),
    decoy: bool = False,
) -> tuple[list[Clip], dict[str, Truth]]:
    """`sizes` and `widths` are for chunks and for tracklets.

    A decoy is a second action, as strong as the true one, well before or after the change of state.
    """
    rng = np.random.default_rng(seed)
    (chunks, tracklets), duration = sizes, sizes[0] * CHUNK
    actions, states = (rng.normal(size=(2, width)) for width in widths)
    for directions in (actions, states):
        directions *= STRENGTH / np.linalg.norm(directions, axis=1, keepdims=True)

    clips, truths = [], {}
    for index in range(count):
        times = (np.arange(chunks) + 0.5) * CHUNK
        chunk = rng.integers(chunks // 4, chunks - chunks // 4)
        action_features = rng.normal(size=(chunks, widths[0]))
        action_features[chunk] += actions[0]
        if decoy:
            margin = rng.integers(chunks // 8)
            action_features[rng.choice([margin, -1 - margin])] += actions[1]

        starts = np.sort(rng.uniform(0, duration - TRACKLET, tracklets))
        spans = np.column_stack([starts, starts + TRACKLET])
        labels = np.select([spans[:, 1] < times[chunk], starts > times[chunk]], [1, 2])
        labels[rng.random(tracklets) < FALSE_SHARE] = 0
        tracklet_features = rng.normal(size=(tracklets, widths[1]))
        tracklet_features[labels > 0] += states[labels[labels > 0] - 1]

        name = f"clip{index:03d}"
        clips.append(Clip(name, action_features, times, tracklet_features, spans))
        action = round(chunk * CHUNK, 6), round((chunk + 1) * CHUNK, 6)
        truths[name] = Truth([action], tracklets=dict(enumerate(labels.tolist())))
    return clips, truths


def clip_files(clips: list[Clip], truths: Mapping[str, Truth]) -> dict[str, bytes]:
    """A folder of archives with labels.csv, by file name."""
    rows: list[tuple[object, ...]] = []
    for clip in clips:
        truth = truths[clip.name]
        rows += [(clip.name, *span, "action", "") for span in truth.actions]
        rows += [
            (clip.name, *clip.tracklet_spans[m], ("none", "before", "after")[state], m)
            for m, state in truth.tracklets.items()
        ]
    labels = csv_text(("clip", "start", "stop", "label", "tracklet"), rows)
    return {f"{c.name}.npz": archive_bytes(c) for c in clips} | {
        "labels.csv": labels.encode(),
        SYNTHETIC: b"",
    }
