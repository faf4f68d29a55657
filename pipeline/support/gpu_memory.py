"""Running out of GPU memory, as an error that users can act on."""

from collections.abc import Iterator
from contextlib import contextmanager

from pipeline.support.errors import UserError

# Only PyTorch's own allocator has a class for it. The driver, cuBLAS and cuDNN have these words.
SIGNS = ("CUDA out of memory", "CUDA error: out of memory", "_STATUS_ALLOC_FAILED")


class GpuMemoryError(UserError):
    pass


def is_gpu_memory_error(error: RuntimeError) -> bool:
    return any(sign in str(error) for sign in SIGNS)


@contextmanager
def gpu_memory_explained() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if not is_gpu_memory_error(error):
            raise
        raise GpuMemoryError(
            "the GPU ran out of memory; end other programs that use it, or set train.device=cpu"
        ) from error
