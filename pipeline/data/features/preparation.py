"""Turn an activity's recordings into features: all alike, and as a model was trained on them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import median_low
from typing import Any

import numpy as np

from pipeline.data.config import Reading
from pipeline.data.features import cleaning, poses
from pipeline.data.features.sampling import Sampling
from pipeline.data.features.selection import Selection
from pipeline.data.features.signals import Signal
from pipeline.data.features.table import MAX_WIDTH, Columns, check_shape
from pipeline.data.features.windows import power_floors, window_statistics, window_width
from pipeline.data.time_axis import TimeAxis
from pipeline.segments import Floats
from pipeline.support.errors import UserError

SAME_RATE = 1.05  # rates closer than this are left as they are


@dataclass(frozen=True)
class Prepared:
    features: Floats  # frames × features
    sampling: Sampling
    left_out: dict[str, str]  # the reason, by column
    gaps: int  # values filled in
    notes: list[str]  # each is said once, with the recordings that it applies to


def rates_differ(rate: float, other: float) -> bool:
    return max(rate / other, other / rate) > SAME_RATE


def _stated_rate(signal: Signal) -> float | None:
    return signal.clock.fps if signal.clock else signal.fps


class Preparer:
    """Settles what the recordings share from all of them, or takes it from a model."""

    def __init__(
        self,
        signals: Sequence[Signal],
        data: Reading,
        expected: Columns | None = None,
        leaks: Collection[str] = (),
        one_rate: bool = True,
    ) -> None:
        """The signals' time axes are known. `leaks` names the columns that repeat the labels."""
        self._data, self._expected = data, expected
        self._per_column = window_width(data.window)
        self._settling = expected is None  # the first recording adds to the plan
        rates = [rate for signal in signals if (rate := _stated_rate(signal))]
        # data.fps corrects the files' rate, unless they differ and it says where they should meet.
        self._own_rates = bool(rates) and rates_differ(min(rates), max(rates))
        self._plan: dict[str, Any] = dict(expected.preparation) if expected else {}
        if expected:
            width, dropped = expected.width // self._per_column, self._plan.get("dropped", ())
            self._selection = Selection(width, expected.names, data.columns, dropped, 0, True)
            return
        self._selection = Selection.usual(signals, data.columns, leaks)
        names = self._selection.names
        # Video keeps its own frames, which motion and thumbnails refer to.
        if one_rate and (data.fps or rates) and not any(own.video_frames for own in signals):
            self._plan["fps"] = data.fps or median_low(rates)
        if leaks and not names:
            self._plan["dropped"] = sorted(leaks)
        tracked = any(signal.tracked for signal in signals)
        if data.pose == "egocentric" or (
            data.pose == "auto" and tracked and names and poses.is_flat_pose(names)
        ):
            self._plan["egocentric"] = True

    @property
    def columns(self) -> Columns:
        """Complete once a recording has been prepared."""
        selection = self._selection
        return self._expected or Columns(
            selection.width * self._per_column, selection.names, self._plan
        )

    def _clock(self, signal: Signal, notes: list[str]) -> TimeAxis | None:
        stated, given = _stated_rate(signal), self._data.fps
        rate = stated if stated and self._own_rates else given or stated
        if not rate:
            if signal.unitless:
                notes.append("the time has no unit; set data.time_unit or data.fps for seconds")
            return None
        if stated and rates_differ(stated, rate):
            notes.append(f"took data.fps={rate:g} instead of the files' own {stated:.4g} a second")
        if signal.clock:
            agrees = abs(signal.clock.fps / rate - 1) < 1e-3
            return signal.clock if agrees else signal.clock.at_rate(rate)
        counted = signal.unitless or signal.numbers
        if counted and (signal.unitless or counted.times[0] == 1):  # which say nothing of second 0
            counted = counted.from_zero()
        return counted.at_rate(rate) if counted else TimeAxis(rate)

    def _finite(self, frames: Floats, notes: list[str]) -> tuple[Floats, int]:
        """Finite features of at most 32 bits, and the number of values filled in."""
        plain = cleaning.is_plain(frames)
        if not plain:
            frames, codes = cleaning.sentinels_to_gaps(frames)
            notes += [f"took {code:g} for a missing value" for code in codes]
        gaps = 0
        if self._plan.get("egocentric"):
            frames = frames.astype(np.float64)
            absent = np.isfinite(frames).sum(axis=0) == 0
            gaps = cleaning.fill_gaps(frames)
            frames = poses.egocentric(frames, self._selection.names or [], absent)
        elif self._settling and (offsets := cleaning.find_offsets(frames)):
            self._plan["offsets"] = offsets
        if "offsets" in self._plan:
            frames = frames - np.array(self._plan["offsets"])
        features = cleaning.narrowed(frames)
        if not plain and not np.isfinite(features).all():
            if (np.isfinite(frames) & ~np.isfinite(features)).any():
                raise UserError("holds values too large for 32-bit floats; rescale the features")
            gaps = cleaning.fill_gaps(features)
        return features, gaps

    def prepare(self, signal: Signal) -> Prepared:
        chosen, notes = self._selection.choose(signal), list(signal.notes)
        if len(chosen.positions) > MAX_WIDTH:
            raise UserError(
                f"has {len(chosen.positions):,} features a frame, past the limit of "
                f"{MAX_WIDTH:,}; check data.frames_in"
            )
        if chosen.by_position:
            notes.append("took some columns by position, since their names are not the others'")
        frames = signal.values()
        if chosen.positions != list(range(frames.shape[1])):
            frames = frames[:, chosen.positions]
        features, gaps = self._finite(frames, notes)

        clock, common, step = self._clock(signal, notes), self._plan.get("fps"), 1.0
        if clock and common and not signal.video_frames and rates_differ(clock.fps, common):
            step = clock.fps / common
            check_shape((int(len(features) / step), features.shape[1]))
            features = cleaning.resampled(features, step)
            notes.append(f"resampled from {clock.fps:.3g} to {common:.3g} a second")
        if self._data.window:
            if self._settling and (floors := power_floors(features)):
                self._plan["floors"] = floors
            window, hop = self._data.window, self._data.hop
            features = window_statistics(features, window, hop, self._plan.get("floors"))
        self._settling = False
        sampling = Sampling(
            signal.samples,
            step * self._data.samples_a_frame,
            clock,
            signal.numbers,
            signal.rows,
            signal.present,
            signal.video_frames,
        )
        return Prepared(features, sampling, chosen.left_out, gaps, notes)
