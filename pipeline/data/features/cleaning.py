"""Make a recording's numbers fit to train on: no gaps, no lost digits, and the common rate."""

import numpy as np

from pipeline.segments import Floats
from pipeline.support.errors import UserError

# What loggers and old file formats write where they have no reading.
SENTINELS = np.array(
    [
        *(
            sign * (10**digits - less)
            for sign in (-1, 1)
            for digits in range(3, 9)
            for less in (1, 0.1, 0.01)
        ),
        *(-32768, 32767, 65535, -(2**31), 2**31 - 1, 2**32 - 1),
    ]
)
HUGE = (1e30, 3.5e38)  # and the fill values of netCDF and the like, up to the largest float32
OFFSET_SPREADS = 2**12  # a 32-bit float then keeps about 11 bits of a column's changes


def is_plain(frames: Floats) -> bool:
    """Whether all values are finite and smaller than any sentinel, as most recordings' are."""
    if frames.dtype == np.float16:  # NumPy compares these slowly, and their bits sort the same
        return bool((frames.view(np.uint16) & 0x7FFF).max() < np.float16(999).view(np.uint16))
    return -999 < float(frames.min()) <= float(frames.max()) < 999


def sentinels_to_gaps(frames: Floats) -> tuple[Floats, list[float]]:
    """Also returns the codes found. A code counts only far outside its column's other values."""
    found: set[float] = set()
    ends = np.fmin.reduce(frames, axis=0), np.fmax.reduce(frames, axis=0)
    for extremes in (own.astype(np.float64) for own in ends):
        sizes = np.abs(extremes)
        coded = np.isclose(extremes[:, None], SENTINELS, rtol=1e-7, atol=0).any(axis=1)
        for column in np.flatnonzero(coded | ((HUGE[0] <= sizes) & (sizes <= HUGE[1]))):
            values, code = frames[:, column].astype(np.float64), extremes[column]
            others = values[(values != code) & np.isfinite(values)]
            spread = np.ptp(others) if len(others) else 0
            # A switch may well read 0 or 65535, so only the negative codes need no other range.
            if np.abs(others - code).min(initial=np.inf) > 3 * spread and (spread or code < 0):
                frames = frames if found else frames.astype(np.float64)
                frames[values == code, column] = np.nan
                found.add(float(code))
    return frames, sorted(found)


def fill_gaps(frames: Floats) -> int:
    """Interpolate non-finite values in place, along time, and count them.

    Gaps at either end take the nearest value; a column with no value at all becomes zero.
    """
    missing = ~np.isfinite(frames)
    if missing.all():
        raise UserError("holds no finite value; remove it or export the recording again")
    for column in np.flatnonzero(missing.any(axis=0)):
        gaps, known = np.flatnonzero(missing[:, column]), np.flatnonzero(~missing[:, column])
        frames[gaps, column] = np.interp(gaps, known, frames[known, column]) if len(known) else 0
    return int(np.count_nonzero(missing))


def find_offsets(frames: Floats) -> list[float] | None:
    """What to subtract from each column, if some lie so far from 0 that 32 bits would blur them."""
    if frames.dtype.itemsize < (8 if frames.dtype.kind == "f" else 4):
        return None
    sample = np.array(frames[:: 1 + len(frames) // 1000], np.float64)
    sample[~np.isfinite(sample)] = np.nan
    ranks = np.outer([0.05, 0.5, 0.95], np.isfinite(sample).sum(axis=0)).astype(np.int64)
    low, middle, high = np.nan_to_num(np.take_along_axis(np.sort(sample, axis=0), ranks, axis=0))
    sizes, spreads = np.abs(middle), high - low
    far = np.where(spreads > 0, sizes > OFFSET_SPREADS * spreads, sizes > 2**16) & (sizes < HUGE[0])
    return np.where(far, middle, 0).tolist() if far.any() else None


def narrowed(frames: Floats) -> Floats:
    """A copy in 32-bit floats. 16-bit ones stay so."""
    with np.errstate(over="ignore"):
        return np.array(frames, np.float16 if frames.dtype == np.float16 else np.float32, order="C")


def resampled(frames: Floats, step: float) -> Floats:
    """Frame i describes the samples from i·step on: their mean, or a value between two."""
    starts = np.arange(int(np.ceil(len(frames) / step - 1e-9))) * step
    if step > 1:
        firsts = np.ceil(starts - 1e-9).astype(np.int64).clip(max=len(frames) - 1)
        sums = np.add.reduceat(frames, firsts, dtype=np.float64)
        return narrowed(sums / np.diff(firsts, append=len(frames)).clip(1)[:, None])
    before = starts.astype(np.int64)
    after, share = np.minimum(before + 1, len(frames) - 1), (starts - before)[:, None]
    return narrowed(frames[before] * (1 - share) + frames[after] * share)
