"""Using a GPU: which ones this build of torch supports, which is least busy, copying to one, and when one is full."""

import getpass
import hashlib
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

import torch
from torch import Tensor

from induce.arrays import Floats, Ints


def gpu_problem(number: int) -> str | None:
    """Return why this build of torch cannot run on a GPU, or None if it can. Nothing is allocated on the GPU.

    Machine code, `sm_XY`, runs on later GPUs of the same major version. PTX, `compute_XY`, runs on any later GPU.
    """
    built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    if not built:  # ROCm names its architectures differently
        return None
    capability = torch.cuda.get_device_capability(number)
    for kind, major, minor in built:
        if (int(major), int(minor)) <= capability and (kind == "compute" or int(major) == capability[0]):
            return None
    return (
        f"torch {torch.__version__} has no kernels for cuda:{number}, a {torch.cuda.get_device_name(number)} of "
        f"compute capability {capability[0]}.{capability[1]}. Install a build of torch that has"
    )


@contextmanager
def least_busy_gpu() -> Iterator[int]:
    """Yield the number of the usable GPU that runs the fewest of this user's jobs. A usable GPU must exist.

    Each job holds a file lock for its GPU, which the system frees however the job ends.
    """
    gpus = [number for number in range(torch.cuda.device_count()) if not gpu_problem(number)]
    with ExitStack() as held:
        gpu = gpus[0]
        if len(gpus) > 1:
            with suppress(OSError, KeyError):  # there is no folder for the locks, or the user has no name
                gpu = _lock_least_busy(gpus, held)
        yield gpu


def _lock_least_busy(gpus: list[int], held: ExitStack) -> int:
    """Take the first free lock, trying each GPU's first, then each one's second, and so on. Return its GPU."""
    from filelock import FileLock, Timeout  # late, so that a fit needs only torch, NumPy and Numba

    # CUDA_VISIBLE_DEVICES decides which GPU a number means.
    visible = hashlib.sha256(os.environ.get("CUDA_VISIBLE_DEVICES", "").encode()).hexdigest()[:12]
    folder = Path(tempfile.gettempdir(), f"induce-cards-{getpass.getuser()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    locks = ((gpu, job) for job in count() for gpu in gpus)
    while True:
        gpu, job = next(locks)
        with suppress(Timeout):
            held.enter_context(FileLock(folder / f"{visible}-{gpu}-{job}.lock", timeout=0))
            return gpu


def on_device(values: Ints | Floats, device: torch.device) -> Tensor:
    """Start to copy an array to a device, without waiting for the work that is queued there."""
    tensor = torch.from_numpy(values)
    return tensor.contiguous().pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


def is_out_of_memory(error: RuntimeError) -> bool:
    """Return whether an error says that the GPU is full. The driver's and cuBLAS's are known only by their text."""
    words = "CUDA error: out of memory", "CUBLAS_STATUS_ALLOC_FAILED"
    return isinstance(error, torch.OutOfMemoryError) or any(each in str(error) for each in words)
