"""Pausing Python's garbage collector."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Disable garbage collection in a block that makes many lasting or acyclic objects, where it only wastes time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@contextmanager
def lasting_imports() -> Iterator[None]:
    """Import modules with garbage collection paused, and leave all that then exists out of later collections.

    Tracing the modules' objects, as they load and again at exit, is a third of a short command's time. A block that
    imports nothing new freezes nothing, so the garbage of a sweep's earlier jobs is still collected.
    """
    known = len(sys.modules)
    with collector_paused():
        yield
        if len(sys.modules) > known:
            gc.freeze()
