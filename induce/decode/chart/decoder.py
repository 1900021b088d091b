"""The SCFG decoder, after Chiang (2007), "Hierarchical phrase-based translation".

Its passes are separate: match the rules, parse into a hypergraph, rescore that by cube pruning, and list the best
derivations.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from induce.corpus.text.text import Text
from induce.decode.chart.cube_pruning import CubePruning, Forest
from induce.decode.chart.derivations import Steps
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


class MatchedInput(NamedTuple):
    """A sentence's rule matches and feature data, which do not depend on the weights."""

    matches: SentenceMatches
    for_features: PreparedInput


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
        self._ranked: tuple[dict[str, float], RankedRules] | None = None  # under the last weights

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
        if self._ranked is None or self._ranked[0] != weights:
            self._ranked = dict(weights), self.rules.ranked(weights)
        graphs = {number: graph for number, piece in enumerate(pieces) if (graph := self.parse(piece.prepared))}
        lists = {}
        if graphs:
            parsed = [pieces[number] for number in graphs]
            features = self._features.scorer([piece.prepared.for_features for piece in parsed])
            graph, weighted = side_by_side(list(graphs.values())), features.only(self._features.weighted(weights))
            search = CubePruning(
                graph, self.rules, self._ranked[1], self._lm, weighted, weights, self._settings, self._looks_ahead
            )
            lists = dict(zip(graphs, self._best(search.search(), parsed, features, wanted), strict=True))
        no_derivation = NBest.empty(len(self.feature_names))
        return [lists.get(number, no_derivation) for number in range(len(pieces))]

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
