"""Read a new video at the frame rate that a model was trained at."""

from dataclasses import replace
from pathlib import Path

from pipeline.config import Config
from pipeline.data.features.preparation import rates_differ
from pipeline.video.config import Extract
from pipeline.video.reading import nominal_fps, open_stream


def settings_for(video: Path, config: Config, trained_fps: float | None) -> Extract:
    """`trained_fps` is the rate of the model's frames, each of which may span several rows."""
    settings = config.extract
    if not trained_fps or settings.fps:
        return settings
    wanted = trained_fps * settings.stride * config.data.samples_a_frame
    with open_stream(video) as stream:
        differs = rates_differ(nominal_fps(stream), wanted)
    return replace(settings, fps=wanted) if differs else settings
