"""The VGG Image Annotator's CSV of temporal segments."""

import csv
import json
from collections import defaultdict

from pipeline.data.labels.formats.annotation import Annotation, Choice, Span, choose_tier
from pipeline.support.errors import UserError

MARK = "# CSV_HEADER = "


def read(lines: list[str], choice: Choice) -> list[Annotation] | None:
    if not (header := next((line for line in lines[:20] if line.startswith(MARK)), None)):
        return None
    names = header.removeprefix(MARK).strip().split(",")
    if "temporal_segment_start" not in names:
        raise UserError("is VIA's general export; export 'Only Temporal Segments as CSV' instead")
    videos: dict[str, dict[str, list[Span]]] = defaultdict(lambda: defaultdict(list))
    for row in csv.DictReader((line for line in lines if not line.startswith("#")), names):
        start, stop = (float(row[f"temporal_segment_{end}"]) for end in ("start", "end"))
        for attribute, label in json.loads(row["metadata"]).items():
            videos[json.loads(row["file_list"])[0]][attribute].append((start, stop, str(label)))
    return [
        Annotation(tiers[choose_tier(tiers, choice.tier)], in_seconds=True, recordings=(video,))
        for video, tiers in videos.items()
    ]
