"""The passes of the decoder, put together."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, islice
from operator import add
from typing import TypeVar

import numpy as np

from induce.arrays import Floats
from induce.decode.chart import parse, side_by_side
from induce.decode.cube import CubePruning
from induce.decode.derivations import Explainer, Sources, features_of
from induce.decode.kbest import KBest
from induce.decode.labels import LabelUse
from induce.decode.matching import PatternTrie, SentenceMatches
from induce.decode.rule_table import Ranking, RuleTable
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


@dataclass(frozen=True)
class Wanted:
    """What to return for each sentence."""

    count: int = 1
    links: bool = False
    trees: bool = False


@dataclass(frozen=True, eq=False)
class NBest:
    """Distinct translations, best first. It is empty where the grammar has no derivation."""

    translations: list[list[str]]
    features: Floats  # [translations, features]
    scores: Floats
    sources: list[Sources]  # these two are blank unless they were wanted
    trees: list[str]

    def select(self, rows: list[int]) -> "NBest":
        translations, sources, trees = self.translations, self.sources, self.trees
        words, links = [translations[row] for row in rows], [sources[row] for row in rows]
        return NBest(words, self.features[rows], self.scores[rows], links, [trees[row] for row in rows])

    def followed_by(self, other: "NBest", count: int) -> "NBest":
        """The best concatenations of a translation from each list."""
        pairs: dict[tuple[str, ...], tuple[int, int]] = {}
        for place in (-(self.scores[:, None] + other.scores)).argsort(axis=None, kind="stable").tolist():
            first, second = divmod(place, len(other.scores))
            pairs.setdefault((*self.translations[first], *other.translations[second]), (first, second))
            if len(pairs) == count:
                break
        one, two = self.select([pair[0] for pair in pairs.values()]), other.select([pair[1] for pair in pairs.values()])
        sources = list(map(add, one.sources, two.sources))
        trees = [f"{first} {second}".strip() for first, second in zip(one.trees, two.trees, strict=True)]
        return NBest(list(map(list, pairs)), one.features + two.features, one.scores + two.scores, sources, trees)


class Decoder:
    """Translates sentences made of `words`, which get the pass-through rules."""

    def __init__(
        self,
        grammar: Grammar,
        lm: Fragments | None,
        settings: SearchSettings,
        words: Iterable[str],
        use: LabelUse | None = None,
    ) -> None:
        self._lm, self._settings, self._use = lm, settings, use or LabelUse()
        self.rules = RuleTable(grammar, lm, words if settings.pass_through else (), self._use)
        self.feature_names = self.rules.feature_names
        self._trie = PatternTrie(grammar, self.rules.pass_through)
        self._ranked: tuple[dict[str, float], Ranking] | None = None

    def match(self, sentence: Sequence[str]) -> Pieces:
        """The work that does not depend on the weights, for each piece of a sentence."""
        limit = min(self._settings.span_limit, MAX_PIECE)
        return [self._trie.match(piece, limit, self._use.span_labels(piece, limit)) for piece in _pieces(sentence)]

    def search(self, sentences: Sequence[Pieces], weights: Mapping[str, float], wanted: Wanted) -> list[NBest]:
        if self._ranked is None or self._ranked[0] != weights:
            self._ranked = dict(weights), self.rules.ranking(weights)
        ranking, pieces = self._ranked[1], list[tuple[SentenceMatches, int]]()
        for sentence in sentences:
            pieces += zip(sentence, accumulate((piece.length for piece in sentence), initial=0), strict=False)
        groups = in_groups(pieces, lambda piece: piece[0].length, SEARCHED_TOGETHER)
        found = chain.from_iterable(self._search_together(group, ranking, wanted) for group in groups)
        return [self._joined(list(islice(found, len(sentence))), wanted.count) for sentence in sentences]

    def _search_together(
        self, pieces: list[tuple[SentenceMatches, int]], ranking: Ranking, wanted: Wanted
    ) -> list[NBest]:
        """Each piece comes with the place of its first word."""
        graphs, rules = [parse(piece, self.rules) for piece, _ in pieces], self.rules
        lists = [self._joined([], 1).select([])] * len(pieces)
        if parsed := {number: graph for number, graph in enumerate(graphs) if graph}:
            search = CubePruning(rules, ranking, self._lm, self._settings.pop_limit)
            forest = search.search(side_by_side(list(parsed.values())))
            for number, goals in zip(parsed, forest.goals, strict=True):
                best, explain = (
                    KBest(forest, rules).best(goals, wanted.count),
                    Explainer(forest, rules, pieces[number][1]),
                )
                lists[number] = NBest(
                    [[rules.target_words[word] for word in derivation.words] for derivation in best],
                    features_of(best, forest, rules),
                    np.array([derivation.score for derivation in best]),
                    [explain.sources(derivation) if wanted.links else () for derivation in best],
                    [explain.tree(derivation) if wanted.trees else "" for derivation in best],
                )
        return lists

    def _joined(self, lists: list[NBest], count: int) -> NBest:
        while len(lists) > 1:  # in pairs, so that long translations are copied few times
            odd = lists[len(lists) // 2 * 2 :]
            lists = [one.followed_by(two, count) for one, two in zip(lists[::2], lists[1::2], strict=False)] + odd
        return lists[0] if lists else NBest([[]], np.zeros((1, len(self.rules.feature_names))), np.zeros(1), [()], [""])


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
