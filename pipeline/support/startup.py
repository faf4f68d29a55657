"""What every process of ours sets up first: the command, a DVC stage, or a worker."""

import atexit
import gc
import os
import sys
from pathlib import Path

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def tune_memory() -> None:
    _spare_the_collector()
    _keep_freed_memory()


def _keep_freed_memory() -> None:
    """glibc would return the arrays of each training step to the system, and fault them in anew.

    That takes a tenth of the step.
    """
    from ctypes import CDLL

    if sys.platform == "linux" and (mallopt := getattr(CDLL(None), "mallopt", None)):
        mallopt(M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(M_TRIM_THRESHOLD, 128 * 2**20)


def _spare_the_collector() -> None:
    """PyTorch and MLflow make a million lasting objects as they load.

    At its usual pace the garbage collector walks over them for a second, and again at the exit.
    """
    gc.set_threshold(5000, 20, 100)
    atexit.register(gc.freeze)


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


def _private_folder() -> Path:
    """numba runs what it finds in its cache, so no other user may be able to write there."""
    import shutil
    import tempfile

    if sys.platform != "win32":
        lasting = Path(tempfile.gettempdir(), f"hvq-kernels-{os.getuid()}")
        lasting.mkdir(mode=0o700, exist_ok=True)
        status = lasting.lstat()
        if status.st_uid == os.getuid() and not status.st_mode & 0o077:
            return lasting
    folder = tempfile.mkdtemp(prefix="hvq-kernels-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def find_room_for_kernels(package: Path) -> None:
    """numba refuses `cache=True` unless it can write beside the code, or in the user's cache."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    if (chosen and _is_writable(Path(chosen))) or _is_writable(package / "__pycache__"):
        return
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    folder = Path(home, "numba")
    usable = folder.is_absolute() and _is_writable(folder)  # `~` stays for a user without a home
    os.environ["NUMBA_CACHE_DIR"] = str(folder if usable else _private_folder())
    if numba := sys.modules.get("numba"):
        numba.config.reload_config()
