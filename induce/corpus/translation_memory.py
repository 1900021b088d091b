"""A translation memory: sentence pairs as they were written, indexed for exact and for fuzzy matches."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from zlib import crc32

import numpy as np

from induce.arrays import Arrays, Ints
from induce.corpus.text.similarity import SimilaritySearch
from induce.corpus.text.text import Text
from induce.formats.storage.archive import prefixed, under
from induce.formats.storage.packed import PackedLines

_FIELDS = ("sources", "targets", "contexts")


class Entry(NamedTuple):
    """A source text with its translation. The context, such as a `msgctxt`, tells apart sources that read the same."""

    source: str
    target: str
    context: str = ""

    @property
    def has_both_sides(self) -> bool:
        return bool(self.source.strip() and self.target.strip())


@dataclass(frozen=True, eq=False)
class TranslationMemory:
    """The entries of one corpus or file, in their order."""

    sources: PackedLines
    targets: PackedLines
    contexts: PackedLines
    keys: Ints  # a hash of each source, sorted
    rows: Ints  # of each key
    search: SimilaritySearch  # for fuzzy matches

    @classmethod
    def of(cls, entries: Sequence[Entry], tokens: Iterable[Sequence[str]]) -> "TranslationMemory":
        """Index some entries. `tokens` has each one's source as fuzzy matching is to compare it."""
        keys, search = (
            np.array([_key(entry.source) for entry in entries], np.int64),
            SimilaritySearch.of(Text.of(tokens)),
        )
        sources, targets, contexts = (PackedLines.of(entry[at] for entry in entries) for at in range(len(_FIELDS)))
        return cls(sources, targets, contexts, np.sort(keys), keys.argsort(kind="stable"), search)

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, row: int) -> Entry:
        return Entry(self.sources[row], self.targets[row], self.contexts[row])

    def exact_rows(self, source: str) -> list[int]:
        """Return the rows whose source is this text, but for white space."""
        low, high = self.keys.searchsorted([_key(source), _key(source) + 1])
        return [row for row in self.rows[low:high].tolist() if self.sources[row].split() == source.split()]

    def exact_matches(self, source: str) -> list[Entry]:
        """Return the entries whose source is this text, but for white space."""
        return [self[row] for row in self.exact_rows(source)]

    def rows_with(self, word: str) -> Ints:
        """Return the rows whose source has a token."""
        if (number := self.search.text.ids.get(word)) is None:
            return self.search.sentences[:0]
        return self.search.sentences[slice(*self.search.word_offsets[number : number + 2])]

    def to_arrays(self) -> Arrays:
        arrays = {"keys": self.keys, "rows": self.rows}
        for name in (*_FIELDS, "search"):
            arrays |= prefixed(name, getattr(self, name).to_arrays())
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "TranslationMemory":
        sources, targets, contexts = (PackedLines(**under(name, arrays)) for name in _FIELDS)
        search = SimilaritySearch.from_arrays(under("search", arrays))
        return cls(sources, targets, contexts, arrays["keys"], arrays["rows"], search)


def _key(text: str) -> int:
    return crc32(" ".join(text.split()).encode())
