"""Compiling and launching the Triton programs."""

import inspect
from collections.abc import Callable
from typing import Any

import torch
import triton
import triton.language as tl


def unspecialised(function: Callable[..., None]) -> Any:
    """Apply `triton.jit`, with only one compiled variant for each choice of the `constexpr` arguments.

    Triton would otherwise compile again whenever a size was 1, or a size or an address a multiple of 16.
    """
    parameters = inspect.signature(function).parameters.values()
    varying = [parameter.name for parameter in parameters if parameter.annotation is not tl.constexpr]
    return triton.jit(function, do_not_specialize=varying)


def width_of(clusters: int) -> int:
    """Return the number of columns in a tile: the clusters, padded to a power of two."""
    return max(16, 1 << (clusters - 1).bit_length())  # tl.dot takes nothing smaller


def launch(program: Any, copies: int, device: torch.device, /, **arguments: object) -> None:
    """Launch a Triton program on a device, with a one-dimensional grid of `copies` instances."""
    with torch.cuda.device(device if device.type == "cuda" else -1):  # Triton launches on the current device
        program[(copies,)](**arguments)
