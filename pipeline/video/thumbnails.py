"""Small JPEG pictures of given rows, decoding only the stretches of video that hold them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from av.video.stream import VideoStream

from pipeline.support.errors import UserError
from pipeline.video.config import Extract
from pipeline.video.reading import Converter, nominal_fps, open_stream, packets
from pipeline.video.rows import row_times

QUALITY = 75


def _packets(stream: VideoStream) -> Iterator[Any]:
    return (packet for packet in packets(stream) if packet.size)


def _frame_numbers(video: Path, rows: Sequence[int], settings: Extract) -> list[int]:
    if settings.fps is None:
        return [row * settings.stride for row in rows]
    with open_stream(video) as stream:
        shown = (packet for packet in _packets(stream) if not packet.is_discard)
        times = np.sort([float((p.dts if p.pts is None else p.pts) * p.time_base) for p in shown])
        moments, _ = row_times(times - times[0], nominal_fps(stream), settings)
    wanted = moments.take(rows, mode="clip") + times[0] + 1e-6
    return (np.searchsorted(times, wanted) - 1).tolist()


def _groups(stream: VideoStream) -> Iterator[list[Any]]:
    """Runs of packets that start at a key frame, and so can be decoded alone."""
    group: list[Any] = []
    for packet in _packets(stream):
        if packet.is_keyframe and group:
            yield group
            group = []
        group.append(packet)
    yield group


def thumbnails(video: Path, rows: Sequence[int], settings: Extract, side: int = 96) -> list[bytes]:
    """A JPEG for each row of the features that `settings` gave, with a shorter side of `side`."""
    numbers = _frame_numbers(video, rows, settings)
    pending, pictures = sorted(set(numbers)), {}
    with open_stream(video) as stream:
        stop, convert = 0, None

        def take(frame: Any) -> None:
            nonlocal convert
            convert = convert or Converter(stream, frame, side)
            bgr = cv2.cvtColor(convert(frame), cv2.COLOR_RGB2BGR)
            _, jpeg = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])
            pictures[pending.pop(0)] = jpeg.tobytes()

        for group in _groups(stream):
            start, stop = stop, stop + sum(not packet.is_discard for packet in group)
            if pending and pending[0] < stop:
                stream.codec_context.flush_buffers()
                frames = (frame for packet in [*group, None] for frame in stream.decode(packet))
                for number, frame in enumerate(frames, start):
                    if pending[0] <= number:
                        take(frame)
                    if not pending or pending[0] >= stop:
                        break
                # Frames that lean on the group before are missing, so the count can fall short.
                while pending and pending[0] < stop:
                    take(frame)
            if not pending:
                break
        if pending:
            raise UserError("is shorter than its features; extract them again")
    return [pictures[number] for number in numbers]
