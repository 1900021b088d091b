"""Many lines of text in one array of bytes, which can spill to disk."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from typing import overload

import numpy as np

from induce.arrays import Arrays, Ints
from induce.piecewise import prefix_sums
from induce.spill import joined_each

_BATCH_SIZE = 2**14  # lines


@dataclass(frozen=True, eq=False)
class PackedLines(Sequence[str]):
    """A sequence of lines in one byte array. Line n is `content[offsets[n]:offsets[n + 1]]`, in UTF-8."""

    content: Ints
    offsets: Ints

    @classmethod
    def of(cls, lines: Iterable[str]) -> "PackedLines":
        encoded = map(str.encode, lines)
        batches = chain([[]], iter(lambda: list(islice(encoded, _BATCH_SIZE)), []))
        content, sizes = joined_each(
            (np.frombuffer(b"".join(batch), np.uint8), np.fromiter(map(len, batch), np.int64)) for batch in batches
        )
        return cls(content, prefix_sums([sizes]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, line: int) -> str: ...
    @overload
    def __getitem__(self, line: slice) -> list[str]: ...
    def __getitem__(self, line: int | slice) -> str | list[str]:
        chosen = range(len(self))[line]
        if isinstance(chosen, range):
            return [self[each] for each in chosen]
        return self.content[self.offsets[chosen] : self.offsets[chosen + 1]].tobytes().decode()

    def __iter__(self) -> Iterator[str]:
        for first in range(0, len(self), _BATCH_SIZE):
            offsets = self.offsets[first : first + _BATCH_SIZE + 1]
            content = self.content[offsets[0] : offsets[-1]].tobytes()
            yield from (content[start:end].decode() for start, end in pairwise((offsets - offsets[0]).tolist()))

    def to_arrays(self) -> Arrays:
        return dict(vars(self))
