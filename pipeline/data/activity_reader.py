"""Read each activity's features, unless its store still holds them."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cache
from pathlib import Path

from pipeline.config import Config
from pipeline.data.config import READING_KEYS
from pipeline.data.features.activity import read_activity
from pipeline.data.features.extraction import Source
from pipeline.data.features.inventory import Inventory
from pipeline.data.features.orientation import Extent
from pipeline.data.features.store import FeatureStore
from pipeline.support.errors import UserError
from pipeline.support.files import digest, digest_code, read_json, total_size, write_json
from pipeline.support.jobs import run_jobs

PARALLEL_BYTES = 200 * 2**20  # less is read before a worker has started


@cache
def _code() -> str:
    return digest_code("data/**/*.py")


@dataclass(frozen=True)
class ActivityReader:
    files: dict[str, Path]
    extents: dict[str, list[Extent]]
    sources: dict[Path, Source]
    config: Config
    store: Path
    stamp_file: Path

    def _stamp(self) -> str:
        stats = {
            name: ([str(path), str(path.resolve())], path.stat())
            for name, path in self.files.items()
        }
        return digest(
            {n: (path, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for n, (path, s) in stats.items()},
            # The labels' length can decide which axis of an array is time.
            {name: list(map(astuple, own)) for name, own in self.extents.items()},
            [(source.fps, source.frames) for source in self.sources.values()],
            self.config.flat(*READING_KEYS),
            _code(),
        )

    def stamped(self) -> Inventory | None:
        """What was found before, if the store still holds these files."""
        try:
            stamped, existing = read_json(self.stamp_file), FeatureStore.open(self.store)
            if stamped["stamp"] == [self._stamp(), existing.digest] and existing.is_whole():
                return Inventory.from_json(stamped["inventory"])
        except (UserError, FileNotFoundError):
            pass  # not read before, or damaged since
        return None

    def read(self, leaks: Sequence[str] = ()) -> Inventory:
        data, jobs = self.config.data, self.config.run.workers
        inventory = read_activity(
            self.files, self.extents, self.sources, data, self.store, jobs, leaks=leaks
        )
        if not inventory.problems:
            stamp = [self._stamp(), FeatureStore.open(self.store).digest]
            write_json(self.stamp_file, {"stamp": stamp, "inventory": inventory.to_json()}, None)
        return inventory


def _read(named: tuple[str, ActivityReader]) -> tuple[str, Inventory]:
    return named[0], named[1].read()


def read_activities(readers: Mapping[str, ActivityReader], workers: int) -> dict[str, Inventory]:
    """Large activities go side by side, unless one is so large that it should have all cores."""
    found = {name: known for name, own in readers.items() if (known := own.stamped())}
    waiting = {name: own for name, own in readers.items() if name not in found}
    sizes = {name: total_size(own.files.values()) for name, own in waiting.items()}
    if sum(sizes.values()) > max(PARALLEL_BYTES, workers * max(sizes.values(), default=0)):
        waiting = {
            name: replace(waiting[name], config=waiting[name].config.updated({"run.jobs": 1}))
            for name in sorted(sizes, key=lambda name: -sizes[name])
        }
    else:
        workers = 1
    found |= dict(run_jobs(_read, list(waiting.items()), "Reading", workers))
    return {name: found[name] for name in readers}
