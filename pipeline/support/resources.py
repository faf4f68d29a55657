"""The parameters that say where work runs: on which device, and on how many cores."""

from dataclasses import dataclass
from typing import Any

from pipeline.support.errors import UserError
from pipeline.support.parameters import (
    Parameters,
    integer,
    matching,
    optional,
    parameter,
)


def _seeds(value: Any) -> int | list[int]:
    if not isinstance(value, list | tuple):
        return int(integer(1, 1000)(value))
    seeds = [integer(0)(seed) for seed in value]
    if not seeds or len(set(seeds)) < len(seeds):
        raise UserError("use a count, or a list of different seeds")
    return seeds


def _jobs(value: Any) -> int | str:
    return "auto" if value in ("auto", -1, None) else int(integer(1, 4096)(value))


@dataclass(frozen=True)
class OnDevice(Parameters):
    device: str = parameter(
        "auto", matching(r"auto|cpu|cuda(:\d+)?", "use auto, cpu, cuda or cuda:N")
    )


@dataclass(frozen=True)
class Workers(Parameters):
    jobs: int | str = parameter("auto", _jobs)

    @property
    def workers(self) -> int:
        from joblib import cpu_count

        return self.jobs if isinstance(self.jobs, int) else int(cpu_count())


@dataclass(frozen=True)
class Run(Workers):
    seeds: int | list[int] = parameter(1, _seeds)
    scheduler: str | None = parameter(
        None, optional(matching(r"\w+://\S+", "use a Dask address such as tcp://host:8786"))
    )

    def threads_for(self, jobs: int) -> int:
        """Fewer jobs than workers share the spare cores."""
        return 1 if self.scheduler else max(1, self.workers // max(1, jobs))
