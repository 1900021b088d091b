"""Progress bars, in one style."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def progress(items: Iterable[Item], title: str, unit: str, total: int | None = None) -> Iterable[Item]:
    """Show a bar on stderr once the work has taken a second."""
    return tqdm(items, desc=title, unit=f" {unit}", total=total, delay=1, mininterval=1, leave=False)
