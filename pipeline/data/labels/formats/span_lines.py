"""Lines of `first last label` without a header, as JIGSAWS has them."""

import re

from pipeline.data.labels.formats.annotation import Annotation, Span, from_numbers, read_time

TIME = r"\d+(?::\d\d){0,2}(?:\.\d+)?"
BETWEEN = r"\s*[\s,;]\s*"
FORMS = (
    re.compile(rf"(?P<start>{TIME}){BETWEEN}(?P<stop>{TIME}){BETWEEN}(?P<label>\S.*)"),
    re.compile(rf"(?P<label>[^\d\s][^\t,;]*?){BETWEEN}(?P<start>{TIME}){BETWEEN}(?P<stop>{TIME})"),
)


def read(lines: list[str]) -> list[Annotation] | None:
    if not (form := next((own for own in FORMS if own.fullmatch(lines[-1].strip())), None)):
        return None
    filled = [line.strip() for line in lines if line.strip(" \t,;")]
    matches = [match for line in filled if (match := form.fullmatch(line))]
    # Lines that repeat are labels of frames, and further numbers are some other table.
    if len({match["start"] for match in matches}) < len(filled) or any(
        re.search(r"[\t,;]|^[\d.]+ +\d", match["label"].rstrip(",;")) for match in matches
    ):
        return None
    spans: list[Span] = [
        (read_time(m["start"]) or 0, read_time(m["stop"]) or 0, m["label"].strip('",;'))
        for m in matches
    ]
    if ":" in matches[0]["start"]:
        return [Annotation(sorted(spans), in_seconds=True)]
    return [from_numbers(spans, inclusive=not re.search(r"[\t,;]", filled[0]))]
