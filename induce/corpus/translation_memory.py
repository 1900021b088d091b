"""The pairs of a translation memory, as they were written, with an index for exact and for near matches."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from zlib import crc32

import numpy as np

from induce.arrays import Arrays, Ints
from induce.corpus.text.similarity import SimilaritySearch
from induce.corpus.text.text import Text
from induce.corpus.text.tokenizers import Tokenizers
from induce.corpus.text.tokens import LOWER
from induce.formats.storage.archive import prefixed, under
from induce.formats.storage.packed import PackedLines

_FIELDS = ("sources", "targets", "contexts")


class Entry(NamedTuple):
    source: str
    target: str
    context: str = ""

    @property
    def is_whole(self) -> bool:
        return bool(self.source.strip() and self.target.strip())


class ExactMatch(NamedTuple):
    target: str
    share: float  # of the equally good entries, those that have this target


def _spelling(text: str) -> str:
    return " ".join(text.split())


def _key(text: str) -> int:
    return crc32(_spelling(text).encode())


def comparable(tokens: Iterable[str]) -> list[str]:
    """Tokens as near matches compare them."""
    return [token.lower() for token in tokens if token != LOWER]


@dataclass(frozen=True, eq=False)
class TranslationMemory:
    """Pairs from one place, such as a file."""

    sources: PackedLines
    targets: PackedLines
    contexts: PackedLines
    keys: Ints  # a hash of each source, sorted
    rows: Ints  # of each key
    search: SimilaritySearch  # in the sources' `comparable` tokens

    @classmethod
    def of(
        cls, entries: Sequence[Entry], tokenizers: Tokenizers, tokens: Iterable[list[str]] | None = None
    ) -> "TranslationMemory":
        """`tokens` are those that the search would have, if they are at hand."""
        keys = np.array([_key(entry.source) for entry in entries], np.int64)
        text = Text.of(tokens or (comparable(tokenizers.source_tokens(entry.source)) for entry in entries))
        sources, targets, contexts = (
            PackedLines.of(entry[field] for entry in entries) for field in range(len(_FIELDS))
        )
        return cls(sources, targets, contexts, np.sort(keys), keys.argsort(kind="stable"), SimilaritySearch.of(text))

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, row: int) -> Entry:
        return Entry(self.sources[row], self.targets[row], self.contexts[row])

    def with_source(self, text: str) -> list[Entry]:
        """In their order. White space makes no difference."""
        low, high = self.keys.searchsorted([_key(text), _key(text) + 1])
        found = map(self.__getitem__, self.rows[low:high].tolist())
        return [entry for entry in found if _spelling(entry.source) == _spelling(text)]

    def with_word(self, word: str) -> Ints:
        """The rows whose source has a `comparable` token."""
        number = self.search.text.ids.get(word)
        return self.search.sentences[
            slice(0) if number is None else slice(*self.search.word_offsets[number : number + 2])
        ]

    def to_arrays(self) -> Arrays:
        arrays = {"keys": self.keys, "rows": self.rows} | prefixed("search", self.search.to_arrays())
        return arrays | {
            name: array for each in _FIELDS for name, array in prefixed(each, getattr(self, each).to_arrays()).items()
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "TranslationMemory":
        sources, targets, contexts = (PackedLines(**under(field, arrays)) for field in _FIELDS)
        return cls(
            sources,
            targets,
            contexts,
            arrays["keys"],
            arrays["rows"],
            SimilaritySearch.from_arrays(under("search", arrays)),
        )


def best_match(entries: Sequence[Entry], context: str, latest: bool) -> ExactMatch | None:
    """Among those of the same context, or else of none, or else all: the commonest translation, or the `latest`.

    Another plural form is no match. Its context ends in its number.
    """
    form = context.partition("\x04")[2]
    usable = [
        entry
        for entry in entries
        if entry.context.partition("\x04")[2] == form or not (form and "\x04" in entry.context)
    ]
    usable = [entry for entry in usable if form in ("", "0", "1") or "\x04" in entry.context]
    same, general = ([entry for entry in usable if entry.context == wanted] for wanted in (context, ""))
    if not (found := same or general or usable):
        return None
    if latest:
        return ExactMatch(found[-1].target, 1.0)
    [(target, count)] = Counter(entry.target for entry in found).most_common(1)
    return ExactMatch(target, count / len(found))
