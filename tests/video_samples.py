"""Small synthetic videos for the video tests."""

from fractions import Fraction

import av
import cv2
import numpy as np


def texture(height=96, width=128, seed=0):
    noise = np.random.default_rng(seed).random((height, width, 3)).astype(np.float32)
    return cv2.normalize(
        cv2.GaussianBlur(noise, (0, 0), 2), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U
    )


def sliding(count, dx=2, dy=0, **options):
    image = texture(**options)
    return [np.roll(image, (n * dy, n * dx), (0, 1)) for n in range(count)]


def encode(path, images, codec="libx264", pixels="yuv420p", times=None, prepare=None, **options):
    """At 25 frames a second, or at `times` in milliseconds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    muxing = {"movflags": "faststart"} if path.suffix == ".mp4" else {}
    with av.open(str(path.absolute()), "w", options=muxing) as container:
        stream = container.add_stream(codec, 25, options)
        stream.height, stream.width = images[0].shape[:2]
        stream.pix_fmt = pixels
        if times:
            stream.codec_context.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
            if times:
                frame.pts, frame.time_base = times[index], Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def difference(first, second):
    return np.abs(first.astype(float) - second).mean()
