"""A decoded recording as the CSV tables that users get."""

from pipeline.segmentation.decoding.decoders import Decoded
from pipeline.segments import Ints
from pipeline.support.files import csv_text


def segment_table(decoded: Decoded) -> str:
    rows = zip(
        decoded.steps.rows(), decoded.confidence.astype(float).round(4).tolist(), strict=True
    )
    return csv_text(
        ("start", "stop", "step", "confidence"), ((*row, confidence) for row, confidence in rows)
    )


def code_table(decoded: Decoded, hierarchy: Ints) -> str:
    """A column per level, from the finest."""
    ancestors = hierarchy.tolist()
    levels = [f"level_{level + 1}" for level in range(hierarchy.shape[1])]
    return csv_text(
        ("start", "stop", *levels),
        ((start, stop, *ancestors[code]) for start, stop, code in decoded.codes.rows()),
    )
