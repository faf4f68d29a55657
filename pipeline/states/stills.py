"""Three small pictures of a video for the page: before, the action, and after."""

import base64
from pathlib import Path

import cv2

from pipeline.segments import Floats
from pipeline.states.clips import Clip
from pipeline.states.precision import ClipPrediction
from pipeline.video.reading import Frame, read_frames, resized

SIDE = 200  # pixels, of the longer side
OUTLINE = (66, 228, 240)  # yellow, in OpenCV's order of colours


def _still(frame: Frame, box: Floats | None) -> str:
    height, width = frame.image.shape[:2]
    scale = SIDE / max(height, width)
    small = resized(frame.image, max(1, round(width * scale)), max(1, round(height * scale)))
    image = cv2.cvtColor(small, cv2.COLOR_RGB2BGR)
    if box is not None:
        x1, y1, x2, y2 = (box * scale).clip(0, SIDE).round().astype(int).tolist()
        cv2.rectangle(image, (x1, y1), (x2, y2), OUTLINE, 2)
    jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.tobytes()).decode()


def stills(video: Path, clip: Clip, found: ClipPrediction) -> dict[str, str]:
    """Data addresses by title. Each state is shown by its tracklet nearest to the action."""
    moments: dict[str, tuple[float, Floats | None]] = {"action": (found.time, None)}
    for title, state in (("before", 1), ("after", 2)):
        if tracklets := [t for t in found.tracklets if t.state == state]:
            shown = tracklets[-1 if state == 1 else 0]
            box = None if clip.tracklet_boxes is None else clip.tracklet_boxes[shown.number]
            moments[title] = ((shown.start + shown.stop) / 2, box)
    frames: dict[str, Frame] = {}
    for frame in read_frames(video):
        due = [title for title, (time, _) in moments.items() if frame.time <= time]
        if not due:
            break
        frames |= dict.fromkeys(due, frame)
    return {title: _still(frame, moments[title][1]) for title, frame in frames.items()}
