"""Stream a video's frames, upright and in RGB, with their times."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import cast

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream
from numpy.typing import NDArray

from pipeline.support.errors import UserError, reading

Image = NDArray[np.uint8]  # height × width × 3, RGB

CURE = "check that it plays, and copy or convert it again"
USUAL_FPS = 25  # for a stream that states no rate
MAX_ASPECT = 4  # a thinner frame is squeezed, so that scaling it up cannot exhaust memory
MAX_THREADS = 4  # for one video; decoding gains little from more
MAX_MISSING = 0.05  # of the stated duration; a video that lacks more is cut short


def resized(image: Image, width: int, height: int) -> Image:
    shrinks = width * height <= image.shape[0] * image.shape[1]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, (width, height), interpolation=method))


def scaled(image: Image, side: int) -> Image:
    """To a shorter side of `side`."""
    height, width = image.shape[:2]
    return resized(image, *(round(n * side / min(height, width)) for n in (width, height)))


class Frame:
    """The pixels are converted on first use, so a frame that is passed over costs little."""

    def __init__(self, index: int, time: float, convert: Callable[[], Image]) -> None:
        self.index = index
        self.time = time  # seconds since the first frame
        self._convert = convert

    @cached_property
    def image(self) -> Image:
        image = self._convert()
        del self._convert  # which holds the full-size frame
        return image


def _display_matrix(frame: av.VideoFrame) -> NDArray[np.int32]:
    """2 × 2: a stored point (x, y), times this, is where a player shows it.

    `frame.rotation` will not do, since it reports a mirror image as a half turn.
    """
    stated = frame.side_data.get("DISPLAYMATRIX")
    if stated is None:
        return np.eye(2, dtype=np.int32)
    return np.frombuffer(bytes(stated), np.int32).reshape(3, 3)[:2, :2]


def _upright(image: Image, matrix: NDArray[np.int32]) -> Image:
    """Turned and mirrored by a display matrix, to the nearest quarter turn."""
    if abs(matrix[0, 1]) > abs(matrix[0, 0]):
        image, matrix = image.swapaxes(0, 1), matrix[::-1]
    across, down = np.where(matrix.diagonal() < 0, -1, 1)
    return image[::down, ::across].astype(np.uint8, order="C")


class Converter:
    """Gives every frame the first one's upright shape, with square pixels."""

    def __init__(self, stream: VideoStream, first: av.VideoFrame, side: int | None) -> None:
        width, height = first.width * float(stream.sample_aspect_ratio or 1), float(first.height)
        if side:
            scale = side / min(width, height)
            width, height = (min(n * scale, MAX_ASPECT * side) for n in (width, height))
        self._size = round(width), round(height)
        self._matrix = _display_matrix(first)
        self._reformatter = VideoReformatter()

    def __call__(self, frame: av.VideoFrame) -> Image:
        small = self._reformatter.reformat(
            frame, *self._size, "rgb24", interpolation="AREA", threads=1
        )
        return _upright(cast(Image, small.to_ndarray()), self._matrix)


@contextmanager
def open_stream(path: Path, threads: int = 1) -> Iterator[VideoStream]:
    # An absolute path is never taken for an address, whatever colons its name has.
    with reading(path, CURE), av.open(str(path.absolute()), metadata_errors="ignore") as container:
        stream = container.streams.best("video")
        if not isinstance(stream, VideoStream):
            raise UserError("has no video track; remove it from the folder")
        stream.codec_context.thread_count, stream.thread_type = min(threads, MAX_THREADS), "AUTO"
        yield stream


def packets(stream: VideoStream) -> Iterator["av.Packet[VideoStream]"]:
    """The last one is empty, and makes the decoder give up the frames that it holds back."""
    return cast(InputContainer, stream.container).demux(stream)


def nominal_fps(stream: VideoStream) -> float:
    return float(stream.guessed_rate or stream.average_rate or USUAL_FPS)


def rough_seconds(path: Path) -> float:
    """The length by the header or the bit rate, without decoding; 0 if neither tells."""
    with open_stream(path) as stream:
        return (cast(InputContainer, stream.container).duration or 0) / av.time_base


def _stated_seconds(stream: VideoStream) -> float:
    """The duration in the header, or 0. Formats without one give estimates, which prove nothing."""
    if stream.frames and stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    if clock := stream.metadata.get("DURATION"):  # Matroska gives the time of the end
        hours, minutes, seconds = map(float, clock.split(":"))
        start = float((stream.start_time or 0) * (stream.time_base or 0))
        return 3600 * hours + 60 * minutes + seconds - start
    return 0


def read_frames(path: Path, side: int | None = None, threads: int = 1) -> Iterator[Frame]:
    """Every frame, scaled to a shorter side of `side` if given. Times always increase."""
    with open_stream(path, threads) as stream:
        interval = 1 / nominal_fps(stream)
        convert, origin, time, end = None, 0.0, -interval, 0.0
        for index, decoded in enumerate(
            f for packet in packets(stream) for f in stream.decode(packet)
        ):
            if convert is None:
                convert, origin = Converter(stream, decoded, side), decoded.time or 0.0
            stated = -np.inf if decoded.time is None else decoded.time - origin
            time = stated if stated > time else time + interval
            end = time + max(interval, float(decoded.duration * (decoded.time_base or 0)))
            yield Frame(index, time, partial(convert, decoded))
        if convert is None:
            raise UserError(f"has no frames; {CURE}")
        whole = _stated_seconds(stream)
        if whole - end > max(MAX_MISSING * whole, 5 * interval):
            raise UserError(f"ends after {end:.1f} of its {whole:.1f} seconds; {CURE}")


class Clock:
    """Picks about `rate` frames a second, always a whole number of frames apart."""

    def __init__(self, rate: float) -> None:
        self._period = 1 / rate
        self._picked = self._seen = -np.inf

    def is_due(self, time: float) -> bool:
        # The next frame would be farther from the period than this one. Ties go to this one.
        due = time - self._picked + 0.51 * (time - self._seen) >= self._period
        self._seen = time
        if due:
            self._picked = time
        return bool(due)


def sampled(frames: Iterable[Frame], rate: float) -> Iterator[Frame]:
    clock = Clock(rate)
    return (frame for frame in frames if clock.is_due(frame.time))
