"""Turn a folder of videos into a data folder. Finished videos are skipped."""

import json
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from pipeline.config import FAMILIES, Extract
from pipeline.console import note
from pipeline.data.layout import EXTRACTION
from pipeline.errors import UserError, reading
from pipeline.files import digest, digest_code, read_json, remove
from pipeline.jobs import require_shared, run_jobs
from pipeline.models.devices import device_for, find_devices
from pipeline.output import Content, OutputFolder
from pipeline.threads import one_thread
from pipeline.video.files import (
    find_label_files,
    public_files,
    require_extra,
    require_videos,
    stamp,
    with_model,
)

if TYPE_CHECKING:
    from pipeline.video.features import Extractor

MAX_THREADS = 4  # for one video's network; decoding keeps no more than these busy
MAX_DRIFT = 0.5  # seconds
Entry = dict[str, Any]  # a recording's part of extraction.json


@dataclass(frozen=True)
class Job:
    name: str
    video: Path
    settings: Extract
    recipe: str  # a hash of the settings, the weights and the code
    device: str
    number: int  # jobs take the GPUs in turn
    folder: Path
    threads: int


@lru_cache(1)
def _extractor(settings: Extract, recipe: str, device: str) -> "Extractor":
    """A worker loads the networks once. `recipe` tells it when their files have changed."""
    from pipeline.video.features import Extractor

    return Extractor(settings, device)


def _extract(job: Job) -> tuple[Job, Entry | str]:
    """The video's timing, or what is wrong with it."""
    require_shared(job.folder.parent)
    extractor = _extractor(job.settings, job.recipe, device_for(job.device, job.number))
    job.folder.mkdir()
    try:
        with one_thread():
            return job, asdict(extractor.write(job.video, job.folder, job.threads))
    except UserError as error:
        return job, str(error)


def _outputs(name: str, settings: Extract) -> dict[str, str]:
    """A recording's files: their names in the data folder, and in a job's."""
    kinds = ["features"] if settings.flow == "none" else ["features", "motion"]
    return {f"{kind}/{name}.npy": f"{kind}.npy" for kind in kinds}


def _index(settings: Extract, recordings: dict[str, Entry]) -> dict[str, Content]:
    index = {"settings": settings.flat(), "recordings": dict(sorted(recordings.items()))}
    return {EXTRACTION: (json.dumps(index, indent=2) + "\n").encode()}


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


def _note_drift(video: Path, seconds: float) -> None:
    if seconds > MAX_DRIFT:
        note(
            f"{video} has a variable frame rate, so times in seconds are up to {seconds:.1f} s "
            "off; set extract.fps for evenly spaced rows"
        )


def extracted_recordings(out: Path) -> dict[str, Entry]:
    if not (out / EXTRACTION).exists():
        return {}
    index = read_json(out / EXTRACTION)
    with reading(out / EXTRACTION, "move it, or choose another --out"):
        return dict(index["recordings"])


def extract_videos(
    videos: Path,
    out: Path,
    settings: Extract,
    workers: int = 1,
    scheduler: str | None = None,
    device: str = "auto",
) -> list[str]:
    """Make `out` mirror `videos`, and return a line for each video that could not be read."""
    found = {name: path.absolute() for name, path in require_videos(videos).items()}
    if out.resolve() == videos.resolve():
        raise UserError(f"--out {out} is the folder of videos; choose another")
    settings = with_model(settings)
    weights = stamp(Path(settings.weights)) if settings.weights else None
    recipe = digest(settings.flat(), weights, digest_code("video/**/*.py"))
    entries = {
        name: {"video": str(path), "key": digest(stamp(path), recipe)}
        for name, path in found.items()
    }
    output = OutputFolder(out)
    with output.locked():
        done = {
            name: entry | entries[name]
            for name, entry in extracted_recordings(out).items()
            if name in found
            and entry.get("key") == entries[name]["key"]
            and all((out / file).is_file() for file in _outputs(name, settings))
        }
        waiting = [name for name in found if name not in done]
        if done:
            note(f"{len(done)} of {len(found)} videos are already extracted")
        if waiting:  # wrong settings end the command before anything is replaced
            output.check_replaceable(file for name in waiting for file in _outputs(name, settings))
            require_extra()
            find_devices("auto" if scheduler else device)
            _extractor(settings, recipe, "cpu")
            _explain_weights(settings)
        # Features of other settings go first, so that an interrupted run leaves no mixture.
        kept = {file for name in done for file in _outputs(name, settings)}
        output.write(
            _index(settings, done) | find_label_files(videos), lambda file: file not in kept
        )

        waiting.sort(key=lambda name: -sum(size for _, size, _ in stamp(found[name])))
        spare = 1 if scheduler else workers // max(1, len(waiting))
        threads, errors = min(max(1, spare), MAX_THREADS), []
        with TemporaryDirectory(prefix=".partial-", dir=output.private.resolve()) as scratch:
            jobs = [
                Job(name, found[name], settings, recipe, device, n, Path(scratch, str(n)), threads)
                for n, name in enumerate(waiting)
            ]
            for job, result in run_jobs(_extract, jobs, "Extracting", workers, scheduler):
                if isinstance(result, str):
                    errors.append(result)
                else:
                    _note_drift(job.video, result.pop("drift"))
                    done[job.name] = result | entries[job.name]
                    files = _outputs(job.name, settings).items()
                    output.write({a: job.folder / b for a, b in files} | _index(settings, done))
                remove(job.folder)
    return sorted(errors)
