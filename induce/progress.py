"""Progress reports for long loops, as a bar or as an occasional line. `showing_progress` turns them on."""

import os
import sys
import time
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

_BETWEEN_LINES = 30  # seconds

_shown = ContextVar("progress_shown", default="")  # or "bars" or "lines"


@contextmanager
def showing_progress(shown: bool = True, as_lines: bool = False) -> Iterator[None]:
    """Make long loops report progress on stderr, within this block and this thread. `shown=False` hides it."""
    before = _shown.set(("lines" if as_lines else "bars") if shown else "")
    try:
        yield
    finally:
        _shown.reset(before)


def progress_is_shown() -> bool:
    """Return whether progress bars are on, for libraries that draw their own."""
    return _shown.get() == "bars"


def progress(items: Iterable[Item], title: str, unit: str, total: int | None = None) -> Iterable[Item]:
    """Wrap `items` so that iterating reports progress, if that is turned on. A bar appears after one second."""
    if not _shown.get():
        return items
    if not progress_is_shown():
        total = len(items) if isinstance(items, Sized) else total
        return items if os.environ.get("TQDM_DISABLE") else _with_lines(items, title, unit, total)
    from tqdm import tqdm

    return tqdm(items, desc=title, unit=f" {unit}", total=total, delay=1, mininterval=1, leave=False)


def _with_lines(items: Iterable[Item], title: str, unit: str, total: int | None) -> Iterator[Item]:
    due = time.monotonic() + _BETWEEN_LINES
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() >= due:
            print(f"{title}: {done:,}{f' of {total:,}' if total else ''} {unit}", file=sys.stderr, flush=True)
            due = time.monotonic() + _BETWEEN_LINES
