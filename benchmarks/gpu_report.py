"""What the parts of gpu.py share: its report, and its clock."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path

import torch


class Report:
    """Markdown that goes to the terminal and to a file, a line at a time, so that a crash loses none of it."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("")
        self._path = path
        self.failures: list[str] = []

    def line(self, text: str) -> None:
        print(text, flush=True)
        with self._path.open("a", encoding="utf-8") as file:
            print(text, file=file)

    def table(self, *headings: str) -> None:
        self.line("")
        self.row(*headings)
        self.line("|---" * len(headings) + "|")

    def row(self, *cells: str) -> None:
        self.line(f"| {' | '.join(cells)} |")

    def checked(self, name: str, error: float, tolerance: float) -> str:
        """Return an error as a cell. One that is not below the tolerance is marked, and its name is kept."""
        if error < tolerance:
            return f"{error:.1e}"
        self.failures.append(name)
        return f"**{error:.1e}, over {tolerance:.0e}**"


def seconds_of(work: Callable[[], object], device: torch.device, times: int) -> float:
    """Return the median time of some work, up to when the device has finished it."""
    seconds = []
    for _ in range(times):
        began = time.perf_counter()
        work()
        if device.type == "cuda":
            torch.cuda.synchronize(device)
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds)


def relative_error(found: torch.Tensor, expected: torch.Tensor) -> float:
    """Return the largest difference, relative to the largest entry that was expected."""
    return float((found.detach().cpu() - expected.detach().cpu()).abs().max() / expected.detach().abs().max())
