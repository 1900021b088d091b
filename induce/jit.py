"""Numba's compiler, with the options that every compiled loop here shares."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile a function on its first call, and cache it on disk. It releases the GIL, and divides as NumPy does.

    The cache notices a change to the function's own file alone, not to what it calls in another.
    """
    try:
        return cast(Function, njit(cache=True, nogil=True, error_model="numpy")(function))
    except RuntimeError:  # Numba has no folder to write to, as in a read-only container with no home
        return cast(Function, njit(nogil=True, error_model="numpy")(function))


def inlined(function: Function) -> Function:
    """Compile a helper so that it is inlined into each compiled function that calls it.

    The helper cannot allocate arrays. Reference counting would cost more than its arithmetic, so it is turned off, with
    an option for which Numba has no public name.
    """
    options: Any = {"_nrt": False, "forceinline": True, "error_model": "numpy"}
    return cast(Function, njit(**options)(function))
