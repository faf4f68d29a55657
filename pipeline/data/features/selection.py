"""Choose the same feature columns in every recording of an activity."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import mode
from typing import Self

from pipeline.data.features.headings import words
from pipeline.data.features.patterns import stated_columns
from pipeline.data.features.signals import Signal
from pipeline.support.errors import UserError, some

LEAK = "repeats the labels"


@dataclass(frozen=True)
class Chosen:
    positions: list[int]  # in the order of the activity's columns
    left_out: dict[str, str]
    by_position: bool = False  # the file's names are not the activity's


def _own_features(signal: Signal, patterns: list[str] | None, leaks: Collection[str]) -> list[int]:
    """The features of one recording, taken alone. An array may still begin with its clocks."""
    names = signal.names
    if not (signal.left_out or patterns or leaks):
        return list(range(len(names)))
    usual = [at for at, name in enumerate(names) if name not in signal.left_out]
    if patterns:
        # Positions count all of a file's columns, and those of text are not among `names`.
        everything = signal.file_columns or names
        automatic = [at for at, name in enumerate(everything) if name not in signal.left_out]
        stated = {everything[at] for at in stated_columns(patterns, everything, automatic)}
        usual = [at for at, name in enumerate(names) if name in stated]
    return [at for at in usual if names[at] not in leaks]


def _by_name(signal: Signal, wanted: list[str]) -> list[int] | None:
    """Format 1 named a column by all its header cells, of which the first may be a scorer."""
    tails = [heading.partition("/")[2] for heading in signal.headings]
    for have, want in (
        (signal.names, wanted),
        (signal.headings, wanted),
        (tails, [name.partition("/")[2] or name for name in wanted]),
        (map(str.casefold, signal.names), [name.casefold() for name in wanted]),
        (map(words, signal.names), [words(name) for name in wanted]),
    ):
        positions = {name: at for at, name in enumerate(have)}
        if len(set(want)) == len(want) and all(name in positions for name in want):
            return [positions[name] for name in want]
    return None


def _shared_names_first(positions: list[int], names: list[str], wanted: list[str]) -> list[int]:
    """Columns with a wanted name go to its place. The others fill the places left, in order."""
    named = {names[at]: at for at in positions}
    others = (at for at in positions if names[at] not in wanted)
    if len(named) < len(positions) or len(set(wanted)) != len(positions):
        return positions
    return [named[name] if name in named else next(others) for name in wanted]


@dataclass(frozen=True)
class Selection:
    width: int
    names: list[str] | None
    patterns: list[str] | None
    leaks: Collection[str]
    clocks: int = 0  # leading columns of index or time that the arrays usually have
    for_model: bool = False

    @classmethod
    def usual(
        cls, signals: Sequence[Signal], patterns: list[str] | None, leaks: Collection[str]
    ) -> Self:
        """What most recordings agree on, so that one odd recording decides nothing."""
        owns = []
        for signal in signals:
            try:
                owns.append((signal, _own_features(signal, patterns, leaks)))
            except UserError:
                continue  # reported when its columns are chosen
        clocks = [0 if patterns else _clocks(signal) for signal, _ in owns]
        widths = [len(own) - count for (_, own), count in zip(owns, clocks, strict=True)]
        width = min(Counter(widths).most_common(), key=lambda w: (-w[1], w[0]), default=(0,))[0]
        named = [[s.names[at] for at in own] for s, own in owns if s.named and len(own) == width]
        usual = mode(frozenset(names) for names in named) if named else None
        names = next((own for own in named if frozenset(own) == usual), None)
        surplus = [max(0, min(len(o) - width, n)) for (_, o), n in zip(owns, clocks, strict=True)]
        return cls(width, names, patterns, leaks, mode(surplus or [0]))

    def choose(self, signal: Signal) -> Chosen:
        names, reasons = signal.names, dict(signal.left_out)
        positions = _by_name(signal, self.names) if self.names and signal.named else None
        by_position = bool(self.names) and signal.named and positions is None
        if positions is None and self.for_model and not signal.named and len(names) == self.width:
            positions = list(range(self.width))  # the features alone
        if positions is None:
            positions = _own_features(signal, self.patterns, self.leaks)
            clocks = 0 if self.patterns else _clocks(signal)
            surplus = len(positions) - self.width
            if not 0 <= surplus <= max(clocks, 0 if signal.named else self.clocks):
                raise self._mismatch(signal, len(positions) - clocks)
            reasons |= {names[at]: "an index or time" for at in positions[:surplus]}
            positions = positions[surplus:]
        if by_position and self.names:
            positions = _shared_names_first(positions, names, self.names)
        if len(positions) < len(names):
            others = "not among the model's" if self.for_model else "not in the other recordings"
            why = "not in data.columns" if self.patterns else others
            reasons = dict.fromkeys(names, why) | reasons
            reasons |= {name: LEAK for name in self.leaks if name in reasons}
        for at in positions if reasons else ():
            reasons.pop(names[at], None)
        return Chosen(positions, reasons, by_position)

    def _mismatch(self, signal: Signal, width: int) -> UserError:
        others = "the model takes" if self.for_model else "the other recordings have"
        found = f"has {width} features a frame where {others} {self.width}"
        if self.names and signal.named:
            missing = [name for name in self.names if name not in signal.names]
            return UserError(
                f"{found}, and lacks {some(missing)}; give every recording the same features"
                + ("" if self.for_model else ", or choose those they share with data.columns")
            )
        return UserError(f"{found}; give every recording the same features, or set data.frames_in")


def _clocks(signal: Signal) -> int:
    return 0 if signal.header else signal.clocks.get(signal.time_axis or 0, 0)
