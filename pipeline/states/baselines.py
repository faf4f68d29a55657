"""What the joint model is compared with. `separate` needs nothing here: it is β = 0."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pipeline.segments import Floats, Ints
from pipeline.states.classifiers import LinearClassifier, Scaled
from pipeline.states.clips import Clip, ClipLabelling
from pipeline.support.errors import UserError
from pipeline.support.threads import one_thread


def with_random_features(clip: Clip, seed: int) -> Clip:
    """Leaves the solver nothing but the constraints and the coupling."""
    rng = np.random.default_rng([seed, *clip.name.encode(errors="replace")])
    return replace(
        clip,
        action_features=rng.standard_normal(clip.action_features.shape, np.float32),
        tracklet_features=rng.standard_normal(clip.tracklet_features.shape, np.float32),
    )


def _clusters(features: Floats, count: int, seed: int) -> tuple[Ints, Floats]:
    from sklearn.cluster import KMeans

    if len(features) < count:
        raise UserError("fit.method=kmeans needs two chunks and three tracklets; add clips")
    with one_thread():
        kmeans = KMeans(count, n_init=10, random_state=seed).fit(features)
    return kmeans.labels_, kmeans.cluster_centers_


def _nearer(scaled: Scaled, centres: Floats, other: Floats) -> LinearClassifier:
    """A score for each centre, positive where it is nearer than `other`."""
    return scaled.unscaled((centres - other).T, ((other**2).sum() - (centres**2).sum(axis=1)) / 2)


def kmeans_classifiers(
    clips: Sequence[Clip], chunks: Scaled, tracklets: Scaled, seed: int
) -> tuple[LinearClassifier, LinearClassifier]:
    """The action is the smaller of two clusters; the states, the earliest and latest of three."""
    labels, centres = _clusters(chunks.features, 2, seed)
    action = np.bincount(labels, minlength=2).argmin()
    actions = _nearer(chunks, centres[[action]], centres[1 - action])

    middles = [clip.tracklet_spans.mean(axis=1) for clip in clips]
    progress = np.concatenate([(times - times.min()) / np.ptp(times) for times in middles])
    labels, centres = _clusters(tracklets.features, 3, seed)
    sizes = np.bincount(labels, minlength=3).clip(1)
    first, neither, last = np.argsort(np.bincount(labels, progress, minlength=3) / sizes)
    return actions, _nearer(tracklets, centres[[first, last]], centres[neither])


def nearest_clusters(
    clip: Clip, actions: LinearClassifier, states: LinearClassifier
) -> ClipLabelling:
    """k-means knows no constraints: every tracklet takes its cluster's state."""
    scores = np.pad(states.scores([clip.tracklet_features]), ((0, 0), (1, 0)))
    return ClipLabelling(
        int(actions.scores([clip.action_features]).argmax()), scores.argmax(axis=1)
    )
