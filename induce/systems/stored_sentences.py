"""Decoders that give a sentence the translation of a training sentence, by exact or by fuzzy match."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from induce.arrays import Arrays, Ints
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.translation_memory import Entry, TranslationMemory
from induce.decode.search import Decoder, NBest, OutputRequest, Piece, PiecewiseDecoder
from induce.formats.cdec.derivations import escape_brackets, format_node

ExactMatches = Mapping[tuple[str, ...], tuple[list[str], int]]  # by source: the target, and the number of its pair


def memory_of_corpus(corpora: Iterable[ParallelCorpus]) -> Arrays:
    """Return the arrays of a translation memory of tokenised pairs, and in "examples" the number of each pair.

    Each distinct source has its most frequent translation; of equally frequent ones, the first.
    """
    counts, examples = Counter[Entry](), dict[Entry, int]()
    for corpus in corpora:
        for number, (source, target) in enumerate(zip(corpus.source, corpus.target, strict=True)):
            if source:
                counts[entry := Entry(" ".join(source), " ".join(target))] += 1
                examples.setdefault(entry, number)
    best: dict[str, Entry] = {}
    for entry, _ in counts.most_common():
        best.setdefault(entry.source, entry)
    memory = TranslationMemory.of(list(best.values()), (source.split(" ") for source in best))
    return memory.to_arrays() | {"examples": np.array([examples[entry] for entry in best.values()])}


def _single(label: str, start: int, end: int, words: Sequence[str], example: int | None, features: int) -> NBest:
    """Return a k-best list of one translation of the source words [start, end), with all its features at 0."""
    tree = format_node(label, start, end, map(escape_brackets, words), example)
    return NBest([list(words)], np.zeros((1, features)), np.zeros(1), [((),) * len(words)], [tree])


@dataclass(frozen=True, eq=False)
class ExactMatchDecoder:
    """Gives a sentence its stored translation if it has one. Another decoder translates the rest."""

    matches: ExactMatches
    other: Decoder

    @property
    def feature_names(self) -> list[str]:
        return self.other.feature_names

    @property
    def searched_together(self) -> int:
        return self.other.searched_together

    def match(self, sentence: Sequence[str]) -> Any:
        stored = self.matches.get(tuple(sentence))
        if stored:
            return _single("sentence", 0, len(sentence), *stored, len(self.feature_names))
        return self.other.match(sentence)

    def search(self, sentences: Sequence[Any], weights: Mapping[str, float], wanted: OutputRequest) -> list[NBest]:
        searched = iter(self.other.search([each for each in sentences if not isinstance(each, NBest)], weights, wanted))
        return [each if isinstance(each, NBest) else next(searched) for each in sentences]


class FuzzyMatcher(PiecewiseDecoder):
    """Gives a sentence the translation of its best fuzzy match: the stored source at the least edit distance.

    A sentence that shares only marks and punctuation with its match is copied.
    """

    searched_together = 1000

    def __init__(self, memory: TranslationMemory, examples: Ints) -> None:
        self.feature_names = ["Distance"]
        self._memory, self._examples = memory, examples

    def search_pieces(self, pieces: list[Piece], weights: Mapping[str, float], wanted: OutputRequest) -> list[NBest]:
        lists, sources = [], self._memory.search
        for start, _, words in pieces:
            [(row, similarity)] = sources.closest(words, 1) or [(0, 0.0)]
            if similarity == 1 or any(map(str.isalnum, "".join(set(words).intersection(sources.text[row])))):
                target = self._memory[row].target.split(" ")
                nbest = _single("sentence", start, start + len(words), target, int(self._examples[row]), 1)
            else:
                nbest, similarity = _single("copy", start, start + len(words), words, None, 1), 0.0
            distance = np.array([1 - similarity])
            lists.append(replace(nbest, features=distance[None], scores=distance * weights.get("Distance", 0.0)))
        return lists
