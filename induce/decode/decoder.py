"""The passes of the decoder, put together."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, chain, islice

import numpy as np

from induce.decode.chart import parse, side_by_side
from induce.decode.cube import CubePruning
from induce.decode.derivations import Explainer, features_of
from induce.decode.kbest import KBest
from induce.decode.labels import LabelUse
from induce.decode.matching import PatternTrie, SentenceMatches
from induce.decode.rule_table import Ranking, RuleTable
from induce.decode.search import MAX_PIECE, NBest, SearchSettings, Wanted, in_groups, joined, pieces_of
from induce.grammar.rules import Grammar
from induce.lm.fragments import Fragments

Pieces = list[SentenceMatches]


class Decoder:
    """Translates sentences made of `words`, which get the pass-through rules."""

    searched_together = 80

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
        return [self._trie.match(piece, limit, self._use.span_labels(piece, limit)) for piece in pieces_of(sentence)]

    def search(self, sentences: Sequence[Pieces], weights: Mapping[str, float], wanted: Wanted) -> list[NBest]:
        if self._ranked is None or self._ranked[0] != weights:
            self._ranked = dict(weights), self.rules.ranking(weights)
        ranking, pieces = self._ranked[1], list[tuple[SentenceMatches, int]]()
        for sentence in sentences:
            pieces += zip(sentence, accumulate((piece.length for piece in sentence), initial=0), strict=False)
        groups = in_groups(pieces, lambda piece: piece[0].length, self.searched_together)
        found = chain.from_iterable(self._search_together(group, ranking, wanted) for group in groups)
        return [joined(list(islice(found, len(each))), wanted.count, len(self.feature_names)) for each in sentences]

    def _search_together(
        self, pieces: list[tuple[SentenceMatches, int]], ranking: Ranking, wanted: Wanted
    ) -> list[NBest]:
        """Each piece comes with the place of its first word."""
        graphs, rules = [parse(piece, self.rules) for piece, _ in pieces], self.rules
        lists = [NBest.of_nothing(len(self.feature_names)).select([])] * len(pieces)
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
