"""What the features do around each snippet: their level, their slope and their spread."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from pipeline.localization.snippets import snippet_count
from pipeline.segments import Floats

MAX_COMPONENTS = 128  # wider features are reduced to this many principal components
SMOOTHING = 0.1  # the Gaussian's standard deviation, as a share of an action's duration
SMOOTHING_RANGE = 0.5, 16  # snippets
LEAST_SPREAD = 0.05  # keeps the logarithm of a constant feature finite
BLOCK_VALUES = 2**22  # standardised at a time


def principal_axes(samples: Sequence[Floats]) -> Floats:
    """(features, components), from standardised rows. Few features are kept as they are."""
    if samples[0].shape[1] <= MAX_COMPONENTS:
        return np.eye(samples[0].shape[1], dtype=np.float32)
    from sklearn.utils.extmath import randomized_svd

    _, spreads, axes = randomized_svd(np.concatenate(samples), MAX_COMPONENTS, random_state=0)
    return axes[spreads >= 1e-3 * spreads[0]].T.astype(np.float32)


def smoothed(values: Floats, duration: float, derivative: int = 0) -> Floats:
    """Along the first axis, which counts snippets, as does an action's `duration`."""
    width = np.clip(SMOOTHING * duration, *SMOOTHING_RANGE)
    return gaussian_filter1d(values, width, 0, derivative, mode="nearest")


def describe(
    features: Floats, mean: Floats, projection: Floats, stride: int, duration: float
) -> Floats:
    """(snippets, 3 × components), from every frame of (frames, features).

    `projection` is (features, components), and `duration` is an action's, in snippets.
    """
    rows = max(1, BLOCK_VALUES // features.shape[1])
    frames = np.concatenate(
        [(features[at : at + rows] - mean) @ projection for at in range(0, len(features), rows)]
    )
    starts = np.arange(snippet_count(len(frames), stride)) * stride
    sizes = np.diff(starts, append=len(frames))[:, None].astype(np.float32)
    means, squares = (np.add.reduceat(values, starts) / sizes for values in (frames, frames**2))
    level, slope = smoothed(means, duration), smoothed(means, duration, derivative=1)
    spread = np.sqrt(np.maximum(smoothed(squares, duration) - level**2, 0))
    return np.hstack([level, slope, np.log(spread + LEAST_SPREAD)])
