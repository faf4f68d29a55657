"""Windowed statistics, which turn raw sensor signals into features."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pipeline.segments import Floats

POWER_FLOOR = 1e-4
FAINT = 0.01  # a standard deviation below which the floor would hide a channel's power
VALUES_AT_ONCE = 2**22


def window_width(window: int | None) -> int:
    """Features per channel: the mean and the bands."""
    return window.bit_length() - 1 if window else 1


def power_floors(signals: Floats) -> list[float] | None:
    """A floor for each channel, if some are in a unit as large as the volt is for an EEG."""
    spreads = signals.std(axis=0, dtype=np.float64)
    faint = (spreads > 0) & (spreads < FAINT)
    return (POWER_FLOOR * np.where(faint, spreads**2, 1)).tolist() if faint.any() else None


def window_statistics(
    signals: Floats, window: int, hop: int, floors: list[float] | None = None
) -> Floats:
    """Frame i describes the window centred on sample i·hop.

    It holds each channel's mean, then each channel's log power in octave bands of FFT bins
    (1, 2–3, 4–7, …; the last band takes in the highest bin).
    """
    padded = np.pad(signals, ((window // 2, (window - 1) // 2), (0, 0)), mode="edge")
    windows = sliding_window_view(padded, window, axis=0)[::hop]  # (frames, channels, window)
    band_starts = 2 ** np.arange(window_width(window) - 1)
    blocks, floor = [], np.reshape(floors or POWER_FLOOR, (-1, 1))
    block_size = max(1, VALUES_AT_ONCE // windows[0].size)
    for start in range(0, len(windows), block_size):
        block = windows[start : start + block_size].astype(np.float64)
        means = block.mean(axis=2)
        power = np.abs(np.fft.rfft((block - means[..., None]) * np.hanning(window))) ** 2
        bands = np.log(floor + np.add.reduceat(power, band_starts, axis=2))
        blocks.append(np.hstack([means, bands.reshape(len(block), -1)]))
    return np.vstack(blocks).astype(np.float32)
