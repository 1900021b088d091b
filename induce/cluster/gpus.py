"""The GPUs of a machine: which this torch can run on, which is the least busy, and when one is full."""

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


def card_problem(number: int) -> str | None:
    """Why this torch cannot run on a card; None if it can. Nothing is put on the card to find out.

    Machine code, `sm_XY`, runs on later cards of the same major version. PTX, `compute_XY`, runs on any later card.
    """
    built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    if not built:  # ROCm names its cards otherwise
        return None
    card = torch.cuda.get_device_capability(number)
    for kind, major, minor in built:
        if (int(major), int(minor)) <= card and (kind == "compute" or int(major) == card[0]):
            return None
    return (
        f"torch {torch.__version__} has no kernels for cuda:{number}, a {torch.cuda.get_device_name(number)} of "
        f"compute capability {card[0]}.{card[1]}. Install a build of torch that has"
    )


@contextmanager
def least_busy_card() -> Iterator[int]:
    """Hold a place on the usable card that the fewest of this user's jobs are on. There must be such a card.

    A place is a lock, which the system frees however a job ends.
    """
    cards = [number for number in range(torch.cuda.device_count()) if not card_problem(number)]
    with ExitStack() as held:
        card = cards[0]
        if len(cards) > 1:
            with suppress(OSError, KeyError):  # there is no folder for the locks, or the user has no name
                card = _take_a_place(cards, held)
        yield card


def _take_a_place(cards: list[int], held: ExitStack) -> int:
    """Try each card's first place, then each one's second, and so on."""
    from filelock import FileLock, Timeout  # late, so that a fit needs only torch, NumPy and Numba

    visible = hashlib.sha256(os.environ.get("CUDA_VISIBLE_DEVICES", "").encode()).hexdigest()[:12]  # it numbers them
    folder = Path(tempfile.gettempdir(), f"induce-cards-{getpass.getuser()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    places = ((card, place) for place in count() for card in cards)
    while True:
        card, place = next(places)
        with suppress(Timeout):
            held.enter_context(FileLock(folder / f"{visible}-{card}-{place}.lock", timeout=0))
            return card


def is_out_of_memory(error: RuntimeError) -> bool:
    """Whether torch's allocator, the driver or cuBLAS found the card full. Only the first has a class of its own."""
    words = "CUDA error: out of memory", "CUBLAS_STATUS_ALLOC_FAILED"
    return isinstance(error, torch.OutOfMemoryError) or any(each in str(error) for each in words)
