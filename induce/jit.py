"""Numba's compiler, with the options that every compiled loop here shares."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """The cache notices a change to the function's own file alone, not to what it calls in another."""
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy")(function))


def inlined(function: Function) -> Function:
    """Compile without reference counts, which would cost more than the arithmetic. It cannot allocate."""
    options: Any = {"_nrt": False, "forceinline": True, "error_model": "numpy"}
    return cast(Function, njit(**options)(function))
