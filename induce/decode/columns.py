"""Arrays that grow at their ends, level by level."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Columns:
    """Growing arrays whose last axes have one length. Capacity doubles, so appending takes amortised linear time."""

    def __init__(self, first: Sequence[NDArray[Any]]) -> None:
        self._buffers = list(first)
        self._size = self._room = int(first[0].shape[-1])

    def extended(self, more: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
        """Append to each array, and return the buffers. Only their first `len(self)` values are meaningful."""
        start, self._size = self._size, self._size + more[0].shape[-1]
        if self._size > self._room:
            self._room = 2 * self._size
            old, self._buffers = self._buffers, []
            for column in old:
                self._buffers.append(np.empty((*column.shape[:-1], self._room), column.dtype))
                self._buffers[-1][..., :start] = column[..., :start]
        for buffer, values in zip(self._buffers, more, strict=True):
            buffer[..., start : self._size] = values
        return self._buffers

    def __len__(self) -> int:
        return self._size
