"""What every decoder is given and gives back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from itertools import accumulate, chain, islice
from operator import add
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from induce.arrays import Floats

MAX_PIECE = 100  # words; a longer line is translated in pieces, so time stays linear in its length
UNLIMITED = 2**62
_BREAKS = (frozenset(".!?。！？۔؟।"), frozenset(",;:、，；：،"))

Item = TypeVar("Item")
Sources = tuple[tuple[int, ...], ...]  # for each target word, the source words that it is linked to


@dataclass(frozen=True)
class SearchSettings:
    """The limits of a search.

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
    """What to return for each sentence."""

    count: int = 1  # the most translations
    links: bool = False  # from each one's words to the source's
    trees: bool = False  # each one's derivation, in brackets


@dataclass(frozen=True, eq=False)
class NBest:
    """A k-best list: distinct translations, best first. It is empty where the grammar has no derivation."""

    translations: list[list[str]]
    features: Floats  # [translations, features]
    scores: Floats
    sources: list[Sources]  # these two are blank unless they were wanted
    trees: list[str]

    @classmethod
    def of_nothing(cls, features: int) -> "NBest":
        """The one translation of no words."""
        return cls([[]], np.zeros((1, features)), np.zeros(1), [()], [""])

    @classmethod
    def empty(cls, features: int) -> "NBest":
        """No translation at all."""
        return cls([], np.zeros((0, features)), np.zeros(0), [], [])

    def select(self, rows: list[int]) -> "NBest":
        """The list of some of its translations, in the given order."""
        translations = [self.translations[row] for row in rows]
        sources = [self.sources[row] for row in rows]
        trees = [self.trees[row] for row in rows]
        return NBest(translations, self.features[rows], self.scores[rows], sources, trees)

    def first(self, count: int) -> "NBest":
        """The list of its `count` best translations."""
        return self.select(list(range(min(count, len(self.scores)))))

    def followed_by(self, other: "NBest", count: int) -> "NBest":
        """The best concatenations of a translation from each list."""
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
    """A decoder of any system."""

    @property
    def feature_names(self) -> list[str]:
        """The names of the columns of its k-best lists."""

    @property
    def searched_together(self) -> int:
        """How many words to search at once: enough to fill arrays, and few enough to stay in the cache."""

    def match(self, sentence: Sequence[str]) -> Any:
        """The work that does not depend on the weights."""

    def search(self, sentences: Sequence[Any], weights: Mapping[str, float], wanted: OutputRequest) -> list[NBest]:
        """A k-best list for each result of `match`."""


class Piece(NamedTuple):
    """A sentence, or a part of one of over MAX_PIECE words."""

    start: int  # the place of its first word in the sentence
    prepared: Any  # what the decoder's `prepare` gave for it


class PiecewiseDecoder(ABC):
    """A decoder that cuts long sentences into pieces, and joins their translations."""

    feature_names: list[str]
    searched_together: int

    def prepare(self, words: Sequence[str]) -> Sized:
        """A piece's work that does not depend on the weights. Its length is the piece's."""
        return words

    @abstractmethod
    def search_pieces(self, pieces: list[Piece], weights: Mapping[str, float], wanted: OutputRequest) -> list[NBest]:
        """A k-best list for each piece. No piece is empty."""

    def match(self, sentence: Sequence[str]) -> list[Sized]:
        return [self.prepare(sentence[start:end]) for start, end in _cuts(sentence)]

    def search(
        self, sentences: Sequence[list[Sized]], weights: Mapping[str, float], wanted: OutputRequest
    ) -> list[NBest]:
        pieces: list[Piece] = []
        for prepared in sentences:
            starts = accumulate(map(len, prepared), initial=0)
            pieces += map(Piece, starts, prepared)
        groups = in_groups(pieces, lambda piece: len(piece.prepared), self.searched_together)
        lists = chain.from_iterable(self.search_pieces(group, weights, wanted) for group in groups)
        return [self._joined(list(islice(lists, len(prepared))), wanted.count) for prepared in sentences]

    def _joined(self, lists: list[NBest], count: int) -> NBest:
        """The list of a sentence, from those of its pieces."""
        while len(lists) > 1:  # in pairs, so that long translations are copied few times
            odd = lists[len(lists) // 2 * 2 :]
            lists = [one.followed_by(two, count) for one, two in zip(lists[::2], lists[1::2], strict=False)] + odd
        return lists[0] if lists else NBest.of_nothing(len(self.feature_names))


def weighted(features: Floats, names: Sequence[str], weights: Mapping[str, float]) -> Floats:
    """The score of each row. Column by column, so that it does not depend on the row's place in the table."""
    scores = np.zeros(len(features))
    for name, values in zip(names, features.T, strict=False):
        scores += values * np.float64(weights.get(name, 0))
    return scores


def in_groups(items: Iterable[Item], words_in: Callable[[Item], int], words: int) -> Iterator[list[Item]]:
    """Consecutive items, as many as it takes to reach a number of words."""
    group, size = [], 0
    for item in items:
        group.append(item)
        size += words_in(item)
        if size >= words:
            yield group
            group, size = [], 0
    if group:
        yield group


def _cuts(sentence: Sequence[str]) -> Iterable[tuple[int, int]]:
    """The start and end of each piece. Cut after the last full stop that fits, or else comma, or else at the limit."""
    start = 0
    while len(sentence) - start > MAX_PIECE:
        ends = range(start + MAX_PIECE, start + MAX_PIECE // 4, -1)
        end = next((end for marks in _BREAKS for end in ends if sentence[end - 1] in marks), ends[0])
        yield start, end
        start = end
    if start < len(sentence):
        yield start, len(sentence)
