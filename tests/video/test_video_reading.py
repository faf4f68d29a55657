"""Frames, times and thumbnails of video as people record it."""

from fractions import Fraction

import cv2
import numpy as np
import pytest
from video_samples import difference, encode, sliding

from pipeline.support.errors import UserError
from pipeline.video.config import Extract
from pipeline.video.reading import Clock, read_frames
from pipeline.video.thumbnails import thumbnails
from pipeline.video.track import Track


def hdr(stream):
    context = stream.codec_context
    context.color_primaries, context.color_trc, context.colorspace = 9, 18, 9  # BT.2020 with HLG


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("take 1: é.mp4", {}),
        ("hdr.mov", {"pixels": "yuv420p10le", "prepare": hdr}),
        ("web.webm", {"codec": "libvpx"}),
        ("old.avi", {"codec": "mpeg4", "bf": "2"}),
        ("camera.avi", {"codec": "mjpeg", "pixels": "yuvj422p"}),
        ("interlaced.mpg", {"codec": "mpeg2video", "flags": "+ildct+ilme"}),
        ("broadcast.ts", {}),
    ],
)
def test_every_frame_comes_in_order_with_its_time(tmp_path, name, options):
    images = sliding(12, dx=6)
    frames = list(read_frames(encode(tmp_path / name, images, **options)))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(12) / 25, abs=1e-3)
    nearest = [np.argmin([difference(f.image, image) for image in images]) for f in frames]
    assert nearest == list(range(12))


@pytest.mark.parametrize("degrees", [90, 180, -90])
def test_phone_video_is_turned_upright(tmp_path, degrees):
    upright = sliding(2)
    stored = [np.rot90(image, -degrees // 90) for image in upright]
    video = encode(tmp_path / "a.mp4", stored, prepare=lambda s: s.set_display_rotation(degrees))
    assert difference(next(read_frames(video)).image, upright[0]) < 8
    assert difference(cv2.VideoCapture(str(video)).read()[1][..., ::-1], upright[0]) < 8


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
@pytest.mark.parametrize(("flip", "axis"), [("hflip", 1), ("vflip", 0)])
def test_a_mirrored_video_is_shown_as_a_player_shows_it(tmp_path, degrees, flip, axis):
    stored = sliding(2)
    video = encode(
        tmp_path / "a.mp4",
        stored,
        prepare=lambda s: s.set_display_rotation(degrees, **{flip: True}),
    )
    shown = np.flip(np.rot90(stored[0], degrees // 90), axis)  # FFmpeg turns first
    assert difference(next(read_frames(video)).image, shown) < 8


def test_odd_grey_thin_and_anamorphic_frames_get_a_usable_shape(tmp_path):
    def shape(height, width, **options):
        video = encode(tmp_path / "a.mkv", sliding(1, height=height, width=width), **options)
        return next(read_frames(video, 60)).image.shape

    assert shape(33, 55, codec="ffv1", pixels="gray") == (60, 100, 3)
    assert shape(2, 2000) == (60, 240, 3)
    wide = Fraction(2)
    assert shape(
        48, 48, prepare=lambda s: setattr(s.codec_context, "sample_aspect_ratio", wide)
    ) == (60, 120, 3)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_video_that_was_cut_short_is_refused(tmp_path, name):
    video = encode(tmp_path / name, sliding(50), g="1")
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    with pytest.raises(UserError, match=name):
        list(read_frames(video))


@pytest.mark.parametrize(
    ("fps", "rate", "gap"), [(25, 5, 5), (29.97, 12.5, 2), (3, 5, 1), (25, 10, 2)]
)
def test_the_clock_picks_evenly_spaced_frames(fps, rate, gap):
    clock = Clock(rate)
    assert [n for n in range(300) if clock.is_due(n / fps)] == list(range(0, 300, gap))


@pytest.mark.parametrize(
    ("settings", "numbers"),
    [
        ({}, [21, 0, 7, 8, 7]),
        ({"stride": 2}, [42, 0, 14, 16, 14]),
        ({"fps": 20}, [26, 0, 8, 10, 8]),
    ],
)
def test_thumbnails_show_the_frames_of_their_rows(tmp_path, settings, numbers):
    images = sliding(45)
    video = encode(tmp_path / "a.mp4", images, g="8")
    pictures = thumbnails(video, [21, 0, 7, 8, 7], Extract().updated(settings))
    decoded = [cv2.imdecode(np.frombuffer(jpeg, np.uint8), 1)[..., ::-1] for jpeg in pictures]
    assert [np.argmin([difference(x, image) for image in images]) for x in decoded] == numbers


def test_a_track_reads_the_same_in_blocks_as_whole(tmp_path):
    track, times = Track(tmp_path / "track", smoothing=3), np.linspace(-1, 11, 300)
    track.extend(list(np.arange(100) / 10), np.random.default_rng(0).normal(size=(100, 4)))
    blocks = np.vstack([track.at(part) for part in np.array_split(times, 7)])
    np.testing.assert_allclose(blocks, track.at(times), atol=1e-6)
