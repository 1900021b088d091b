"""The translation memory: whole sentences, found by exact or fuzzy match."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from induce.arrays import Arrays, Ints, find_sorted
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.similarity import SimilaritySearch
from induce.corpus.text.span_keys import sentence_keys
from induce.corpus.text.text import Text
from induce.decode.search import Decoder, NBest, OutputRequest, Piece, PiecewiseDecoder
from induce.formats.cdec.derivations import escape_brackets, format_node
from induce.formats.storage.archive import prefixed, under

Sentence = tuple[str, ...]


class StoredTranslation(NamedTuple):
    """A target sentence, and the number of a training pair that has it."""

    words: Sentence
    example: int | None

    def as_nbest(self, label: str, start: int, end: int, features: list[float]) -> NBest:
        """A k-best list of this translation alone, for the source words [start, end)."""
        tree = format_node(label, start, end, map(escape_brackets, self.words), self.example)
        return NBest([list(self.words)], np.array([features]), np.zeros(1), [((),) * len(self.words)], [tree])


@dataclass(frozen=True, eq=False)
class SentenceMemory:
    """Each distinct source sentence, with its most frequent translation; of equally frequent ones, the first."""

    sources: SimilaritySearch
    targets: Text
    examples: Ints  # a training pair that has each
    keys: Ints  # the sources' `sentence_keys`, sorted
    rows: Ints  # of each key

    @classmethod
    def of(cls, corpora: Iterable[ParallelCorpus]) -> "SentenceMemory":
        counts: Counter[tuple[Sentence, Sentence]] = Counter()
        examples: dict[tuple[Sentence, Sentence], int] = {}
        for corpus in corpora:
            for number, pair in enumerate(zip(map(tuple, corpus.source), map(tuple, corpus.target), strict=True)):
                if pair[0]:
                    counts[pair] += 1
                    examples.setdefault(pair, number)
        best: dict[Sentence, Sentence] = {}
        for (source, target), _ in counts.most_common():
            best.setdefault(source, target)
        sources, numbers = Text.of(best), np.array([examples[pair] for pair in best.items()])
        keys = sentence_keys(sources)
        return cls(SimilaritySearch.of(sources), Text.of(best.values()), numbers, np.sort(keys), keys.argsort())

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, row: int) -> StoredTranslation:
        return StoredTranslation(tuple(self.targets[row]), int(self.examples[row]))

    def exact_matches(self, sentences: Iterable[Sequence[str]]) -> dict[Sentence, StoredTranslation]:
        """The translations of those sentences that it holds."""
        query, sources = Text.of(sentences), self.sources.text
        places = find_sorted(self.keys, sentence_keys(query.numbered_as(sources)))
        found = zip(query, self.rows[places].tolist(), strict=True)
        return {tuple(words): self[row] for words, row in found if sources[row] == words}

    def to_arrays(self) -> Arrays:
        arrays = prefixed("sources", self.sources.to_arrays()) | self.targets.to_arrays("targets")
        return arrays | {"examples": self.examples, "keys": self.keys, "rows": self.rows}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "SentenceMemory":
        sources, targets = SimilaritySearch.from_arrays(under("sources", arrays)), Text.from_arrays(arrays, "targets")
        return cls(sources, targets, arrays["examples"], arrays["keys"], arrays["rows"])


@dataclass(frozen=True)
class _ExactMatch:
    length: int
    stored: StoredTranslation


class ExactMatchDecoder:
    """Gives each of `sentences` that is in the memory its stored translation. Another decoder does the rest."""

    def __init__(self, memory: SentenceMemory, sentences: Iterable[Sequence[str]], other: Decoder) -> None:
        self._known = memory.exact_matches(sentences)
        self._other = other
        self.feature_names = other.feature_names
        self.searched_together = other.searched_together

    def match(self, sentence: Sequence[str]) -> Any:
        stored = self._known.get(tuple(sentence))
        return _ExactMatch(len(sentence), stored) if stored else self._other.match(sentence)

    def search(self, sentences: Sequence[Any], weights: Mapping[str, float], wanted: OutputRequest) -> list[NBest]:
        unmatched = [each for each in sentences if type(each) is not _ExactMatch]
        searched = iter(self._other.search(unmatched, weights, wanted))
        zeros = [0.0] * len(self.feature_names)
        return [
            each.stored.as_nbest("sentence", 0, each.length, zeros) if type(each) is _ExactMatch else next(searched)
            for each in sentences
        ]


class FuzzyMatcher(PiecewiseDecoder):
    """Gives a sentence the translation of its best fuzzy match: the stored source at the least edit distance.

    A sentence that shares only marks and punctuation with its match is copied.
    """

    searched_together = 1000

    def __init__(self, memory: SentenceMemory) -> None:
        self.feature_names = ["Distance"]
        self._memory = memory

    def search_pieces(self, pieces: list[Piece], weights: Mapping[str, float], wanted: OutputRequest) -> list[NBest]:
        lists, sources = [], self._memory.sources
        for start, words in pieces:
            [(place, similarity)] = sources.closest(words, 1) or [(0, 0.0)]
            if similarity == 1 or any(map(str.isalnum, "".join(set(words).intersection(sources.text[place])))):
                label, stored = "sentence", self._memory[place]
            else:
                label, stored = "copy", StoredTranslation(words, None)
                similarity = 0.0
            distance = 1 - similarity
            nbest = stored.as_nbest(label, start, start + len(words), [distance])
            nbest.scores[0] = distance * weights.get("Distance", 0.0)
            lists.append(nbest)
        return lists
