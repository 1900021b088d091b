"""The SCFG decoder, after Chiang (2007), "Hierarchical phrase-based translation".

Its passes are separate: match the rules, parse into a hypergraph, rescore that by cube pruning, and list the best
derivations. Forced decoding intersects the hypergraph with the reference before it is rescored.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from induce.arrays import distinct
from induce.corpus.text.text import Text
from induce.decode.chart.cube_pruning import CubePruning, Forest
from induce.decode.chart.derivations import Steps
from induce.decode.chart.intersection import TooAmbiguousError, intersect
from induce.decode.chart.kbest import best_derivations
from induce.decode.chart.matching import PatternTrie, SentenceMatches
from induce.decode.chart.parser import Hypergraph, LabelConstraint, parse, side_by_side
from induce.decode.chart.rule_table import RankedRules, RuleTable
from induce.decode.chart.translation_spans import TranslationSpans
from induce.decode.extra_phrases import NO_EXTRA_PHRASES, ExtraPhrases
from induce.decode.features.feature_set import FeatureScorer, FeatureSet, PreparedInput
from induce.decode.features.interface import DecoderFeature
from induce.decode.features.labels import BackoffLabels, LabelUse, SoftLabels
from induce.decode.features.spans import InputLabels, MarkerChunks, labels_seen
from induce.decode.lm.scorer import NgramScorer
from induce.decode.search import MAX_PIECE, NBest, OutputRequest, Piece, PiecewiseDecoder, SearchSettings, Sources
from induce.decode.source_context import SourceContext
from induce.grammar.rules import Grammar

_TOGETHER, _TOGETHER_IN_A_BEAM = 80, 400  # source words searched at once; a beam leaves far fewer candidates
_LONGEST_REFERENCE = 4 * MAX_PIECE  # tokens


class MatchedInput(NamedTuple):
    """A sentence's rule matches and feature data, which do not depend on the weights."""

    matches: SentenceMatches
    for_features: PreparedInput


@dataclass(frozen=True, eq=False)
class Forced:
    """The result of forced decoding.

    Attributes:
        best: The best derivation of the reference, with its alignment and its tree. It is empty if there is none.
        feature_names: The names of its features.
        missing: The words of the reference that no rule gives, of those that match the sentence.
        is_skipped: Whether the pair was too long or too ambiguous to search.
    """

    best: NBest
    feature_names: list[str]
    missing: tuple[str, ...] = ()
    is_skipped: bool = False


class ChartDecoder(PiecewiseDecoder):
    """A decoder that translates with a synchronous context-free grammar.

    Args:
        grammar: The rules.
        lm: The target language model, if there is one.
        settings: The limits of the search.
        words: The words of the sentences to come, which get the pass-through rules.
        use: How labels are used. By default they are hard.
        features: More features. Their names come last in `feature_names`, in this order.
        source_context: The source-context models, which read the whole input sentence.
        extra: The phrase pairs that come with the input.
    """

    def __init__(
        self,
        grammar: Grammar,
        lm: NgramScorer | None,
        settings: SearchSettings,
        words: Iterable[str],
        use: LabelUse | None = None,
        features: Sequence[DecoderFeature] = (),
        source_context: SourceContext | None = None,
        extra: ExtraPhrases = NO_EXTRA_PHRASES,
    ) -> None:
        use, context = use or LabelUse(), source_context or SourceContext()
        self._span_probabilities, self._guard = context.span_probabilities, context.guard
        self._looks_ahead = bool(context.features)
        if context.guard:
            targets = Text(grammar.target_words, grammar.target_symbols, grammar.target_offsets)
            kept = context.guard.faithful(grammar.source_sides(), grammar.pattern, targets)
            grammar = grammar if kept.all() else grammar.select(np.flatnonzero(kept))
        has_one_label = use.mode != "hard" or grammar.label_names == ["X"]
        wordless = bool(context.span_probabilities) and has_one_label
        self._lm, self._settings, self._span_limit = lm, settings, min(settings.span_limit, MAX_PIECE)
        self.searched_together = _TOGETHER_IN_A_BEAM if settings.beam and settings.pop_limit else _TOGETHER
        passed = words if settings.pass_through else ()
        self.rules = RuleTable(grammar, lm, passed, use.mode, wordless, context.oov_candidates, extra)
        self._trie = PatternTrie(grammar, self.rules)
        self._ranked: tuple[dict[str, float], RuleTable, RankedRules] | None = None  # under the last weights

        built_in = _label_features(use, MAX_PIECE if context.span_probabilities else self._span_limit)
        rules = self.rules.for_features(grammar)
        deletions = [context.deletions] if wordless and context.deletions else []
        added = [*context.features, *deletions, *features]
        self._features = FeatureSet(built_in, added, rules, self.rules.feature_names)
        self.feature_names = self.rules.feature_names + self._features.names

        # Pruning by the input's labels reads those that their feature has prepared.
        self._input_labels = next((n for n, feature in enumerate(built_in) if isinstance(feature, InputLabels)), 0)
        self._labels_seen = labels_seen(rules, self.rules.group_offsets) if use.prune and use.input_labeller else None

    def prepare(self, words: Sequence[str]) -> MatchedInput:
        allowed = None
        if self._span_probabilities:
            allowed = TranslationSpans.of(self._span_probabilities(words), self._settings)
            if self._guard:
                allowed.deletable[self._guard.protected(words)] = False
        return MatchedInput(self._trie.match(words, self._span_limit, allowed), self._features.prepare(words))

    def parse(self, matched: MatchedInput) -> Hypergraph | None:
        """Return the hypergraph of one piece of a sentence, or None if it has no derivation."""
        if self._labels_seen is None:
            return parse(matched.matches, self.rules)
        labels = matched.for_features.data[self._input_labels]
        assert labels is not None
        return parse(matched.matches, self.rules, LabelConstraint(self._labels_seen, labels))

    def search_pieces(self, pieces: list[Piece], weights: Mapping[str, float], wanted: OutputRequest) -> list[NBest]:
        graphs = {number: graph for number, piece in enumerate(pieces) if (graph := self.parse(piece.prepared))}
        lists = {}
        if graphs:
            graph, parsed = side_by_side(list(graphs.values())), [pieces[number] for number in graphs]
            lists = dict(zip(graphs, self._searched(graph, self.rules, parsed, weights, wanted), strict=True))
        no_derivation = NBest.empty(len(self.feature_names))
        return [lists.get(number, no_derivation) for number in range(len(pieces))]

    def force(self, sentence: Sequence[str], reference: Sequence[str], weights: Mapping[str, float]) -> Forced:
        """Return the best of a sentence's derivations that spell the reference."""
        names = self.feature_names
        failed = Forced(NBest.empty(len(names)), names)
        if not sentence and not reference:
            return Forced(NBest.of_nothing(len(names)), names)
        if len(sentence) > MAX_PIECE or len(reference) > _LONGEST_REFERENCE:
            return replace(failed, is_skipped=True)
        if not sentence:
            return replace(failed, missing=tuple(dict.fromkeys(reference)))

        # 1. Look for each word of the reference in the rules that match the sentence.
        [piece], rules = self.match(sentence), self.rules
        matched = rules.rules_of(piece.prepared.matches.pattern)
        given = {rules.target_words[word]: word for word in distinct(rules.symbols[rules.words_of(matched)[1]])}
        if missing := tuple(dict.fromkeys(word for word in reference if word not in given)):
            return replace(failed, missing=missing)

        # 2. Parse the sentence and then the reference, and search the derivations that remain.
        graph, words = self.parse(piece.prepared), np.array([given[word] for word in reference], np.int64)
        try:
            graph = graph and intersect(graph, rules, matched, words)
        except TooAmbiguousError:
            return replace(failed, is_skipped=True)
        if not graph:
            return failed
        [best] = self._searched(graph, self._ungrouped, [piece], weights, OutputRequest(links=True, trees=True))
        return Forced(best, names)

    @cached_property
    def _ungrouped(self) -> RuleTable:
        return self.rules.ungrouped()

    def _searched(
        self,
        graph: Hypergraph,
        rules: RuleTable,
        pieces: list[Piece],
        weights: Mapping[str, float],
        wanted: OutputRequest,
    ) -> list[NBest]:
        """Rescore the hypergraph of some pieces, whose groups are those of `rules`, and return their k-best lists."""
        if self._ranked is None or self._ranked[:2] != (weights, rules):
            self._ranked = dict(weights), rules, rules.ranked(weights)
        features = self._features.scorer([piece.prepared.for_features for piece in pieces])
        weighted = features.only(self._features.weighted(weights))
        search = CubePruning(
            graph, rules, self._ranked[2], self._lm, weighted, weights, self._settings, self._looks_ahead
        )
        return self._best(search.search(), pieces, features, wanted)

    def _best(self, forest: Forest, pieces: list[Piece], features: FeatureScorer, wanted: OutputRequest) -> list[NBest]:
        """Return the k-best list of each sentence of a forest."""
        best = best_derivations(forest, self.rules, wanted.count)
        steps = Steps(best, forest, self.rules, np.array([piece.start for piece in pieces]))
        words, values = steps.words(), steps.feature_values(features)
        sources: list[Sources] = steps.sources() if wanted.links else [()] * len(words)
        trees = steps.trees() if wanted.trees else [""] * len(words)
        bounds = pairwise(best.sentence.searchsorted(np.arange(len(pieces) + 1)).tolist())
        return [NBest(words[i:j], values[i:j], best.score[i:j], sources[i:j], trees[i:j]) for i, j in bounds]


def _label_features(use: LabelUse, span_limit: int) -> list[DecoderFeature]:
    """Return the decoder features that a way of using labels needs. Plain `hard` labels need none."""
    features: list[DecoderFeature] = []
    if use.mode == "backoff":
        assert use.hierarchy is not None
        features.append(BackoffLabels(use.hierarchy))
    elif use.mode == "soft":
        features.append(SoftLabels())
    if use.input_labeller:
        features.append(InputLabels(use.input_labeller, span_limit))
    if use.markers:
        features.append(MarkerChunks(use.markers, span_limit))
    return features
