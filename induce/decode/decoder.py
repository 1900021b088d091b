"""The passes of the decoder, put together."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import TypeVar

import numpy as np

from induce.arrays import Floats, offsets_of
from induce.decode.chart import parse, side_by_side
from induce.decode.cube import CubePruning, Forest
from induce.decode.kbest import Derivation, KBest
from induce.decode.matching import PatternTrie, SentenceMatches
from induce.decode.rule_table import LANGUAGE_MODEL, Ranking, RuleTable
from induce.grammar.rules import Grammar
from induce.lm.fragments import Fragments

MAX_PIECE = 100  # words; a longer line is translated in pieces, so time stays linear in its length
SEARCHED_TOGETHER = 80  # words; enough to fill arrays, and few enough to stay in the cache
_BREAKS = (frozenset(".!?。！？۔؟।"), frozenset(",;:、，；：،"))

Item = TypeVar("Item")
Pieces = list[SentenceMatches]


@dataclass(frozen=True)
class SearchSettings:
    pop_limit: int = 200  # 0 turns pruning off
    span_limit: int = 15
    pass_through: bool = True


@dataclass(frozen=True, eq=False)
class NBest:
    """Distinct translations, best first. It is empty where the grammar has no derivation."""

    translations: list[list[str]]
    features: Floats  # [translations, features]
    scores: Floats

    def followed_by(self, other: "NBest", count: int) -> "NBest":
        """The best concatenations of a translation from each list."""
        scores = self.scores[:, None] + other.scores
        pairs: dict[tuple[str, ...], tuple[int, int]] = {}
        for place in (-scores).argsort(axis=None, kind="stable").tolist():
            first, second = divmod(place, len(other.scores))
            pairs.setdefault((*self.translations[first], *other.translations[second]), (first, second))
            if len(pairs) == count:
                break
        firsts, seconds = np.array(list(pairs.values()), np.int64).reshape(-1, 2).T
        return NBest(list(map(list, pairs)), self.features[firsts] + other.features[seconds], scores[firsts, seconds])


class Decoder:
    """Translates sentences made of `words`, which get the pass-through rules."""

    def __init__(self, grammar: Grammar, lm: Fragments | None, settings: SearchSettings, words: Iterable[str]) -> None:
        self.rules = RuleTable(grammar, lm, words if settings.pass_through else ())
        self._trie = PatternTrie(grammar, self.rules.pass_through)
        self._lm, self._settings = lm, settings
        self._ranked: tuple[dict[str, float], Ranking] | None = None

    def match(self, sentence: Sequence[str]) -> Pieces:
        """The work that does not depend on the weights, for each piece of a sentence."""
        return [self._trie.match(piece, self._settings.span_limit) for piece in _pieces(sentence)]

    def search(self, sentences: Sequence[Pieces], weights: Mapping[str, float], count: int = 1) -> list[NBest]:
        """The `count` best translations of each matched sentence."""
        if self._ranked is None or self._ranked[0] != weights:
            self._ranked = dict(weights), self.rules.ranking(weights)
        ranking, pieces = self._ranked[1], [piece for sentence in sentences for piece in sentence]
        groups = in_groups(pieces, lambda piece: piece.length, SEARCHED_TOGETHER)
        found = chain.from_iterable(self._search_together(group, ranking, count) for group in groups)
        return [self._joined(list(islice(found, len(sentence))), count) for sentence in sentences]

    def _search_together(self, pieces: Pieces, ranking: Ranking, count: int) -> list[NBest]:
        graphs = [parse(piece, self.rules) for piece in pieces]
        lists = [NBest([], np.zeros((0, len(self.rules.feature_names))), np.zeros(0))] * len(pieces)
        if parsed := {number: graph for number, graph in enumerate(graphs) if graph}:
            search = CubePruning(self.rules, ranking, self._lm, self._settings.pop_limit)
            forest = search.search(side_by_side(list(parsed.values())))
            for number, goals in zip(parsed, forest.goals, strict=True):
                lists[number] = self._described(forest, KBest(forest, self.rules).best(goals, count))
        return lists

    def _described(self, forest: Forest, best: list[Derivation]) -> NBest:
        rules = self.rules
        edges = np.array([edge for derivation in best for edge in derivation.edges])
        starts = offsets_of(np.array([len(derivation.edges) for derivation in best]))[:-1]
        features = np.add.reduceat(rules.features[forest.rule[edges]], starts, dtype=np.float64)
        if self._lm:
            features[:, rules.feature_names.index(LANGUAGE_MODEL)] += np.add.reduceat(forest.lm_gain[edges], starts)
        translations = [[rules.target_words[word] for word in derivation.words] for derivation in best]
        return NBest(translations, features, np.array([derivation.score for derivation in best]))

    def _joined(self, lists: list[NBest], count: int) -> NBest:
        while len(lists) > 1:  # in pairs, so that long translations are copied few times
            odd = lists[len(lists) // 2 * 2 :]
            lists = [one.followed_by(two, count) for one, two in zip(lists[::2], lists[1::2], strict=False)] + odd
        return lists[0] if lists else NBest([[]], np.zeros((1, len(self.rules.feature_names))), np.zeros(1))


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


def _pieces(sentence: Sequence[str]) -> Iterable[Sequence[str]]:
    """Cut after the last full stop that fits, or else the last comma, or else at the limit."""
    start = 0
    while len(sentence) - start > MAX_PIECE:
        ends = range(start + MAX_PIECE, start + MAX_PIECE // 4, -1)
        end = next((end for marks in _BREAKS for end in ends if sentence[end - 1] in marks), ends[0])
        yield sentence[start:end]
        start = end
    if start < len(sentence):
        yield sentence[start:]
