"""The passes of the decoder, put together for one sentence."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from induce.arrays import Floats, offsets_of
from induce.decode.chart import parse
from induce.decode.cube import CubePruning
from induce.decode.kbest import KBest
from induce.decode.matching import PatternTrie, SentenceMatches
from induce.decode.rule_table import LANGUAGE_MODEL, Ranking, RuleTable
from induce.grammar.rules import Grammar
from induce.lm.fragments import Fragments

MAX_PIECE = 100  # words; a longer line is translated in pieces, so time stays linear in its length
_BREAKS = (frozenset(".!?。！？۔؟।"), frozenset(",;:、，；：،"))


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

    def match(self, sentence: Sequence[str]) -> list[SentenceMatches]:
        """The work that does not depend on the weights, for each piece of a sentence."""
        return [self._trie.match(piece, self._settings.span_limit) for piece in _pieces(sentence)]

    def search(self, pieces: list[SentenceMatches], weights: Mapping[str, float], count: int = 1) -> NBest:
        if self._ranked is None or self._ranked[0] != weights:
            self._ranked = dict(weights), self.rules.ranking(weights)
        lists = [self._search_piece(piece, self._ranked[1], count) for piece in pieces]
        while len(lists) > 1:  # in pairs, so that long translations are copied few times
            odd = lists[len(lists) // 2 * 2 :]
            lists = [one.followed_by(two, count) for one, two in zip(lists[::2], lists[1::2], strict=False)] + odd
        return lists[0] if lists else NBest([[]], np.zeros((1, len(self.rules.feature_names))), np.zeros(1))

    def _search_piece(self, matches: SentenceMatches, ranking: Ranking, count: int) -> NBest:
        rules = self.rules
        graph = parse(matches, rules)
        if graph is None:
            return NBest([], np.zeros((0, len(rules.feature_names))), np.zeros(0))
        best = KBest(CubePruning(rules, ranking, self._lm, self._settings.pop_limit).search(graph), rules).best(count)
        used = rules.features[[rule for derivation in best for rule in derivation.rules]]
        starts = offsets_of(np.array([len(derivation.rules) for derivation in best]))[:-1]
        features = np.add.reduceat(used, starts, dtype=np.float64)
        if self._lm:
            features[:, rules.feature_names.index(LANGUAGE_MODEL)] += [derivation.lm_gain for derivation in best]
        translations = [[rules.target_words[word] for word in derivation.words] for derivation in best]
        return NBest(translations, features, np.array([derivation.score for derivation in best]))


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
