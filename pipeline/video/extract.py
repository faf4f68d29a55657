"""Turn a folder of videos into a data folder. Finished videos are skipped."""

import math
import time
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np

from pipeline.data.features.extraction import INDEX, Extraction, Source
from pipeline.nn.devices import find_devices
from pipeline.nn.placement import run_placed
from pipeline.support.console import note
from pipeline.support.errors import UserError
from pipeline.support.files import digest, digest_code, remove
from pipeline.support.gpu_memory import GpuMemoryError, gpu_memory_explained
from pipeline.support.jobs import require_shared
from pipeline.support.output import Content, OutputFolder
from pipeline.support.resources import Run
from pipeline.support.threads import one_thread
from pipeline.video.config import FAMILIES, Extract
from pipeline.video.files import (
    find_label_files,
    public_files,
    require_extra,
    require_videos,
    stamp,
    with_model,
)

if TYPE_CHECKING:
    from pipeline.video.features import Extractor, Timing

PAUSE = 20  # between two writes of the index, in multiples of the time that the last one took
_loading = Lock()  # the jobs of one GPU are threads, which share its networks


@dataclass(frozen=True)
class ExtractionJob:
    name: str
    video: Path
    key: str
    settings: Extract
    recipe: str  # a hash of the settings, the weights and the code
    number: int
    scratch: Path
    threads: int

    @property
    def folder(self) -> Path:
        return self.scratch / str(self.number)


@lru_cache(1)
def _extractor(settings: Extract, recipe: str, device: str) -> "Extractor":
    """A worker loads the networks once. `recipe` tells it when their files have changed."""
    from pipeline.video.features import Extractor

    return Extractor(settings, device)


def _extract(job: ExtractionJob, device: str) -> tuple[ExtractionJob, "Timing | str"]:
    """The video's timing, or what is wrong with it."""
    require_shared(job.scratch)
    remove(job.folder)  # what an attempt that ran out of memory has left
    job.folder.mkdir()
    with gpu_memory_explained(), _loading:
        extractor = _extractor(job.settings, job.recipe, device)
    try:
        with gpu_memory_explained(), one_thread():
            return job, extractor.write(job.video, job.folder, job.threads)
    except GpuMemoryError:
        raise  # no fault of the video's
    except UserError as error:
        return job, str(error)


def _outputs(name: str, settings: Extract) -> dict[str, str]:
    """A recording's files: their names in the data folder, and in a job's."""
    kinds = ["features"] if settings.flow == "none" else ["features", "motion"]
    return {f"{kind}/{name}.npy": f"{kind}.npy" for kind in kinds}


def _is_whole(file: Path) -> bool:
    try:
        np.load(file, mmap_mode="r")  # reads the header, and checks the size against it
    except (OSError, ValueError, EOFError):
        return False
    return True


def _explain_weights(settings: Extract) -> None:
    if settings.backbone not in FAMILIES:
        return
    if settings.weights is None:
        note(
            f"extract.weights is not set, so both {settings.backbone} streams are ResNet-18 with "
            "ImageNet weights, which have not been trained on video"
        )
    elif public_files(Path(settings.weights)) and settings.flow not in ("tvl1", "none"):
        note("the public I3D flow weights were trained on TV-L1; extract.flow=tvl1 is nearer")


def _publish(output: OutputFolder, index: Extraction, jobs: list[ExtractionJob]) -> None:
    files: dict[str, Content] = {
        name: job.folder / own
        for job in jobs
        for name, own in _outputs(job.name, job.settings).items()
    }
    output.write(files | {INDEX: index.to_bytes()})
    for job in jobs:
        remove(job.folder)


def _run(
    jobs: list[ExtractionJob], run: Run, device: str, output: OutputFolder, index: Extraction
) -> list[str]:
    """Finished videos go into the folder at once, or in batches if the index is slow to write."""
    errors, finished, due = [], [], -math.inf
    for job, result in run_placed(_extract, jobs, "Extracting", device, run):
        if isinstance(result, str):
            errors.append(result)
            remove(job.folder)
            continue
        uneven = result.axis.to_json() if len(result.axis.starts) > 1 else None
        source = Source(result.frames, result.axis.fps, str(job.video), job.key, uneven)
        index.recordings[job.name] = source
        finished.append(job)
        if (started := time.monotonic()) > due:
            _publish(output, index, finished)
            finished, due = [], started + PAUSE * (time.monotonic() - started)
    _publish(output, index, finished)
    return sorted(errors)


def extract_videos(videos: Path, out: Path, settings: Extract, run: Run, device: str) -> list[str]:
    """Make `out` mirror `videos`, and return a line for each video that could not be read."""
    found = {name: path.absolute() for name, path in require_videos(videos).items()}
    output, settings = OutputFolder(out, videos), with_model(settings)
    weights = stamp(Path(settings.weights)) if settings.weights else None
    recipe = digest(settings.flat(), weights, digest_code("video/**/*.py"))
    keys = {name: digest(stamp(path), recipe) for name, path in found.items()}
    with output.locked(), output.scratch() as scratch:
        done = {
            name: replace(source, video=str(found[name]))
            for name, source in Extraction.read(out).recordings.items()
            if source.key == keys.get(name)
            and all(_is_whole(out / file) for file in _outputs(name, settings))
        }
        waiting = [name for name in found if name not in done]
        if done:
            note(f"{len(done)} of {len(found)} videos are already extracted")
        if waiting:  # wrong settings end the command before anything is replaced
            output.check_replaceable(file for name in waiting for file in _outputs(name, settings))
            require_extra()
            find_devices("auto" if run.scheduler else device)
            _extractor(settings, recipe, "cpu")
            _explain_weights(settings)
        # Features of other settings go first, so that an interrupted run leaves no mixture.
        kept = {file for name in done for file in _outputs(name, settings)}
        index = Extraction(settings.flat(), done)
        output.write({INDEX: index.to_bytes()} | find_label_files(videos), lambda f: f not in kept)

        waiting.sort(key=lambda name: -sum(size for _, size, _ in stamp(found[name])))
        threads = run.threads_for(len(waiting))
        jobs = [
            ExtractionJob(name, found[name], keys[name], settings, recipe, n, scratch, threads)
            for n, name in enumerate(waiting)
        ]
        return _run(jobs, run, device, output, index)
