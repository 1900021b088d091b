"""The interface of a decoder: search settings, requests for output, and k-best lists."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from operator import add
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from induce.arrays import Floats

MAX_PIECE = 100  # words; a longer line is translated in pieces, so time stays linear in its length
LONGEST_SENTENCE = 2 * MAX_PIECE  # words; a longer one is likelier a pasted list or page, and is handled in parts
UNLIMITED = 2**62
PUNCTUATION = (frozenset(".!?。！？۔؟।"), frozenset(",;:、，；：،"))  # full stops, and then commas
_CACHED_ROWS = 2**13  # rows of features that fit in a processor's cache

Item = TypeVar("Item")
Sources = tuple[tuple[int, ...], ...]  # for each target word, the source words that it is aligned to


@dataclass(frozen=True)
class SearchSettings:
    """The pruning thresholds and other limits of a decoder's search.

    Attributes:
        pop_limit: How many candidates of a span, or of a stack, are scored in full. 0 turns pruning off.
        span_limit: The most words that an SCFG rule other than glue covers.
        pass_through: Whether any word may translate as itself.
        distortion_limit: The most words that the phrase-based decoder jumps over.
        beam: How far an SCFG candidate may fall behind, as a log10 probability of the language model. 0 sets no limit.
    """

    pop_limit: int = 200
    span_limit: int = 15
    pass_through: bool = True
    distortion_limit: int = 6
    beam: float = 0.0


@dataclass(frozen=True)
class OutputRequest:
    """The output that a decoder is asked for, for each sentence."""

    count: int = 1  # the most translations, k
    links: bool = False  # whether to return each translation's word alignment
    trees: bool = False  # whether to return each translation's derivation, in brackets


@dataclass(frozen=True, eq=False)
class NBest:
    """A k-best list: distinct translations, best first. It is empty where the grammar has no derivation."""

    translations: list[list[str]]
    features: Floats  # [translations, features]
    scores: Floats
    sources: list[Sources]  # `sources` and `trees` are blank unless they were requested
    trees: list[str]

    @classmethod
    def of_nothing(cls, features: int) -> "NBest":
        """Return the list of an empty input, whose one translation has no words."""
        return cls([[]], np.zeros((1, features)), np.zeros(1), [()], [""])

    @classmethod
    def empty(cls, features: int) -> "NBest":
        """Return a list with no translations."""
        return cls([], np.zeros((0, features)), np.zeros(0), [], [])

    def select(self, rows: list[int]) -> "NBest":
        """Return a list of the given translations, in the given order."""
        translations = [self.translations[row] for row in rows]
        sources = [self.sources[row] for row in rows]
        trees = [self.trees[row] for row in rows]
        return NBest(translations, self.features[rows], self.scores[rows], sources, trees)

    def first(self, count: int) -> "NBest":
        """Return a list of the `count` best translations."""
        return self.select(list(range(min(count, len(self.scores)))))

    def followed_by(self, other: "NBest", count: int) -> "NBest":
        """Return the `count` best concatenations of a translation from this list and one from `other`."""
        pairs: dict[tuple[str, ...], tuple[int, int]] = {}  # the best pair of rows for each string
        costs = -(self.scores[:, None] + other.scores)  # [own translations, other's]
        for place in costs.argsort(axis=None, kind="stable").tolist():
            first, second = divmod(place, len(other.scores))
            pairs.setdefault((*self.translations[first], *other.translations[second]), (first, second))
            if len(pairs) == count:
                break
        one = self.select([first for first, _ in pairs.values()])
        two = other.select([second for _, second in pairs.values()])
        sources = list(map(add, one.sources, two.sources))
        trees = [f"{first} {second}".strip() for first, second in zip(one.trees, two.trees, strict=True)]
        return NBest(list(map(list, pairs)), one.features + two.features, one.scores + two.scores, sources, trees)


class Decoder(Protocol):
    """The interface that the decoders of all systems share."""

    @property
    def feature_names(self) -> list[str]:
        """The names of the feature columns of the decoder's k-best lists."""

    @property
    def searched_together(self) -> int:
        """The number of source words to search at once: enough to fill arrays, and few enough to stay in the cache."""

    def match(self, sentence: Sequence[str]) -> Any:
        """Do the work on a sentence that does not depend on the weights, and return the result for `search`."""

    def search(self, sentences: Sequence[Any], weights: Mapping[str, float], wanted: OutputRequest) -> list[NBest]:
        """Return a k-best list for each result of `match`."""


class Piece(NamedTuple):
    """The input of one search: a whole sentence, or a part of one that has over MAX_PIECE words."""

    start: int  # the place of its first word in the sentence
    length: int
    prepared: Any  # what the decoder's `prepare` gave for it


class PiecewiseDecoder(ABC):
    """A decoder that cuts long sentences into pieces, and joins their translations."""

    feature_names: list[str]
    searched_together: int

    def prepare(self, words: Sequence[str]) -> Any:
        """Do the work on a piece of a sentence that does not depend on the weights."""
        return words

    @abstractmethod
    def search_pieces(self, pieces: list[Piece], weights: Mapping[str, float], wanted: OutputRequest) -> list[NBest]:
        """Return a k-best list for each piece. No piece is empty."""

    def match(self, sentence: Sequence[str]) -> list[Piece]:
        return [Piece(start, end - start, self.prepare(sentence[start:end])) for start, end in cuts(sentence)]

    def search(
        self, sentences: Sequence[list[Piece]], weights: Mapping[str, float], wanted: OutputRequest
    ) -> list[NBest]:
        groups = in_groups(chain.from_iterable(sentences), lambda piece: piece.length, self.searched_together)
        lists = chain.from_iterable(self.search_pieces(group, weights, wanted) for group in groups)
        return [self._joined(list(islice(lists, len(pieces))), wanted.count) for pieces in sentences]

    def _joined(self, lists: list[NBest], count: int) -> NBest:
        """Return the k-best list of a sentence, given the lists of its pieces."""
        while len(lists) > 1:  # in pairs, so that long translations are copied few times
            odd = lists[len(lists) // 2 * 2 :]
            lists = [one.followed_by(two, count) for one, two in zip(lists[::2], lists[1::2], strict=False)] + odd
        return lists[0] if lists else NBest.of_nothing(len(self.feature_names))


def weighted(features: Floats, names: Sequence[str], weights: Mapping[str, float]) -> Floats:
    """Return each row's weighted sum. Columns are added in turn, so rounding does not depend on the other rows."""
    scores = np.zeros(len(features))
    for start in range(0, len(features), _CACHED_ROWS):
        rows = slice(start, start + _CACHED_ROWS)
        for name, values in zip(names, features[rows].T, strict=False):
            scores[rows] += values * np.float64(weights.get(name, 0))
    return scores


def in_groups(items: Iterable[Item], words_in: Callable[[Item], int], words: int) -> Iterator[list[Item]]:
    """Yield groups of consecutive items, each just large enough to reach a number of words."""
    group, size = [], 0
    for item in items:
        group.append(item)
        size += words_in(item)
        if size >= words:
            yield group
            group, size = [], 0
    if group:
        yield group


def cuts(sentence: Sequence[str], breaks: Sequence[frozenset[str]] = PUNCTUATION) -> Iterable[tuple[int, int]]:
    """Yield the bounds of each piece. Cut after the last mark that fits of the first kind that has one, or anywhere."""
    start = 0
    while len(sentence) - start > MAX_PIECE:
        ends = range(start + MAX_PIECE, start + MAX_PIECE // 4, -1)
        end = next((end for marks in breaks for end in ends if sentence[end - 1] in marks), ends[0])
        yield start, end
        start = end
    if start < len(sentence):
        yield start, len(sentence)
