"""What every process of ours sets up first: the command, a DVC stage, or a worker."""

import atexit
import gc


def spare_the_collector() -> None:
    """PyTorch and MLflow make a million lasting objects as they load.

    At its usual pace the garbage collector walks over them for a second, and again at the exit.
    """
    gc.set_threshold(5000, 20, 100)
    atexit.register(gc.freeze)
