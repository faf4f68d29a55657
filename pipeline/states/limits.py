"""How much can be solved at once."""

from pipeline.support.errors import UserError

MAX_PAIRS = 10**8  # joint rounding may try every chunk of a clip with every tracklet
MAX_VALUES = 2**29  # 4 GiB as 64-bit floats, and the solver's matrices take up to twice as much


def check_clip(chunks: int, tracklets: int) -> None:
    if chunks * tracklets > MAX_PAIRS:
        raise UserError(
            f"has {chunks:,} chunks and {tracklets:,} tracklets, past the limit of {MAX_PAIRS:,} "
            "pairs; cut the clip closer to the action"
        )


def check_total(values: int) -> None:
    if values > MAX_VALUES:
        raise UserError(
            f"the clips hold {values:,} values, past the limit of {MAX_VALUES:,}; "
            "give fewer clips at a time, or fewer features"
        )
