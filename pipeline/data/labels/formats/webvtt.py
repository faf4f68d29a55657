"""WebVTT chapters."""

import html

from pipeline.data.labels.formats.annotation import Annotation, Span


def read(text: str) -> list[Annotation]:
    import webvtt

    def seconds(stamp: webvtt.models.Timestamp) -> float:
        hours, minutes, whole, milliseconds = stamp.to_tuple()
        return float(3600 * hours + 60 * minutes + whole + milliseconds / 1000)

    spans = [
        (seconds(cue.start_time), seconds(cue.end_time), html.unescape(cue.text).strip())
        for cue in webvtt.from_string(text).captions
    ]
    return [Annotation(spans, in_seconds=True)]


def _stamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def write(spans: list[Span]) -> str:
    # Escaping ">" also keeps "-->" out of a title.
    cues = [
        f"{number}\n{_stamp(start)} --> {_stamp(stop)}\n{html.escape(label, quote=False)}\n"
        for number, (start, stop, label) in enumerate(spans, 1)
    ]
    return "\n".join(["WEBVTT\n", *cues])
