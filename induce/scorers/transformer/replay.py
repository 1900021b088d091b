"""Replaying a function as a CUDA graph. A small network's update is a thousand short kernels, which a GPU runs far
faster than Python can launch them.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]  # which each replay reads
    output: Tensor  # and overwrites


class Replayed:
    """A function of a GPU's tensors, recorded when it meets the same shapes again, and replayed from then on.

    The function must never wait for the GPU, and must keep all its state in tensors that it changes in place.
    """

    def __init__(self, function: Callable[..., Tensor], device: torch.device) -> None:
        self._function, self._device = function, device
        self._stream = torch.cuda.Stream(device)  # type: ignore[no-untyped-call]
        self._pool = torch.cuda.graph_pool_handle()  # the recordings share their memory, as only one runs at a time
        self._met: set[tuple[torch.Size, ...]] = set()
        self._recordings: dict[tuple[torch.Size, ...], _Recording] = {}

    def __call__(self, *inputs: Tensor) -> Tensor:
        shapes = tuple(each.shape for each in inputs)
        if shapes not in self._met:
            self._met.add(shapes)
            return self._warmed_up(inputs)
        if shapes not in self._recordings:
            self._recordings[shapes] = self._recorded(inputs)
        recording = self._recordings[shapes]
        for own, given in zip(recording.inputs, inputs, strict=True):
            own.copy_(given)
        recording.graph.replay()
        return recording.output.clone()

    def _warmed_up(self, inputs: tuple[Tensor, ...]) -> Tensor:
        """Call the function on the stream that will record it, where cuBLAS must first set itself up."""
        current = torch.cuda.current_stream(self._device)
        self._stream.wait_stream(current)
        with torch.cuda.stream(self._stream):
            output = self._function(*inputs)
        current.wait_stream(self._stream)
        return output

    def _recorded(self, inputs: tuple[Tensor, ...]) -> _Recording:
        graph, own = torch.cuda.CUDAGraph(), [each.clone() for each in inputs]
        with torch.cuda.device(self._device), torch.cuda.graph(graph, self._pool, self._stream):
            return _Recording(graph, own, self._function(*own))
