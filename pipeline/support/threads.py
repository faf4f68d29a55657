"""One thread a job: results then do not depend on the number of cores or of workers."""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from importlib import import_module
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")


@lru_cache(1)
def _libraries(modules: int) -> ThreadpoolController:
    """Finding them takes longer than labelling a short recording, so only imports renew it."""
    return ThreadpoolController()


def side_by_side(tasks: Sequence[Callable[[], Result]], threads: int) -> Iterator[Result]:
    """Spread tasks over a job's spare cores. Each uses one, so their number changes no result."""
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(lambda task: task(), tasks)


@contextmanager
def one_thread() -> Iterator[None]:
    """Covers the libraries that are loaded by now."""
    import_module("scipy.linalg")  # numba's matrix products load its BLAS on first use
    with ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        stack.enter_context(_libraries(len(sys.modules)).limit(limits=1))
        yield
