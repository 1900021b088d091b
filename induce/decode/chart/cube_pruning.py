"""Cube pruning, on all the spans of a level at once.

The algorithm is that of Chiang (2007), "Hierarchical phrase-based translation", and of Huang and Chiang (2007),
"Forest rescoring: faster decoding with integrated language models".

A span's candidates form cubes: hyperedge x rule x hypothesis of each tail, every axis sorted best first. The papers pop
them from a heap one at a time, which Python does slowly. Here the best corner of the cubes is cut out by arrays:

1. take the best hyperedges, and go down their rules;
2. score those with the language model and the features, each with the best hypotheses of its tails;
3. from the best of these go down the first tail, then the second, and score the most promising;
4. recombine the candidates that no later score can tell apart.

Going down an axis, the candidate of rank r takes at most limit / r steps, since r others are ahead at each one.
All labels of a span share its limit, but each label keeps its best candidate, so pruning never loses a parse.
beams.py has the pruning.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from induce.arrays import Floats, Ints, best_first, run_starts, scramble
from induce.decode.chart.beams import Beams, Limits, node_slacks
from induce.decode.chart.ngrams import filled
from induce.decode.chart.parser import Hypergraph, Level
from induce.decode.chart.rule_table import RankedRules, RuleTable
from induce.decode.columns import Columns
from induce.decode.features.feature_set import FeatureScorer, Sites
from induce.decode.lm.scorer import EMPTY, NgramScorer
from induce.decode.search import SearchSettings, weighted

_TAIL_SLACK = 2  # slack counts so many times once the language model has scored the corners


@dataclass(frozen=True, eq=False)
class Forest:
    """The hypergraph that cube pruning builds, whose nodes are hypotheses: a span, a label, and the features' states.

    Hypothesis h has a run of edges from `edge_start[h]` on, best first. Hypothesis 0 is the tail of an absent
    nonterminal.
    """

    goals: list[range]  # the hypotheses of each sentence
    level_offsets: list[int]  # into the edges, whose tails are all on lower levels
    spans: Ints  # [2, hypotheses]
    sentence: Ints  # [hypotheses]
    edge_start: Ints  # [hypotheses]
    head: Ints  # [edges]: a hypothesis
    rule: Ints  # [edges]
    tails: Ints  # [2, edges]: hypotheses, in target order
    lm_gain: Floats  # [edges]: the score of the n-grams that cross the ends of the nonterminals
    score: Floats  # [edges]: of the best derivation through the edge

    def best_score(self, hypotheses: Ints) -> Floats:
        return self.score.take(self.edge_start.take(hypotheses))


class _Candidates(NamedTuple):
    """Scored rule applications of one level."""

    head: Ints  # a node, counted from the level's first
    rule: Ints
    tails: Ints  # [2, candidates]: hypotheses, in target order
    lm_gain: Floats
    score: Floats
    estimate: Floats  # the score, corrected for ranking
    lm_state: Ints
    feature_states: Ints  # [stateful features, candidates]


class _Hypotheses(NamedTuple):
    node: Ints
    score: Floats
    estimate: Floats
    lm_state: Ints
    feature_states: Ints  # [stateful features, hypotheses]


class CubePruning:
    """The search of one hypergraph. A sentence's result does not depend on the other sentences in the hypergraph.

    With `looks_ahead`, a hyperedge's first ranking includes the stateless features' score for its best rule.
    """

    def __init__(
        self,
        graph: Hypergraph,
        rules: RuleTable,
        ranked: RankedRules,
        lm: NgramScorer | None,
        features: FeatureScorer,
        weights: Mapping[str, float],
        settings: SearchSettings,
        looks_ahead: bool,
    ) -> None:
        self._graph, self._rules, self._ranked, self._lm = graph, rules, ranked, lm
        self._stateless, self._stateful, self._weights = features.stateless(), features.stateful(), weights
        # The hypotheses so far. Those of node v are [_node_offsets[v], _node_offsets[v + 1]), best first.
        no_states = np.zeros((features.state_count, 1), np.int64)
        self._found = _Hypotheses(np.zeros(1, np.int64), np.zeros(1), np.zeros(1), np.full(1, EMPTY), no_states)
        self._node_offsets = np.arange(2)
        self._level_offsets = [0]
        self._columns = Columns(self._found)

        self._ahead = [self._looked_ahead(each) if looks_ahead else np.zeros(len(each.head)) for each in graph.levels]
        self._rule_limits = self._tail_limits = Limits.even(graph.node_count, settings.pop_limit)
        if settings.beam and settings.pop_limit and lm and ranked.lm_weight > 0:
            levels = zip(graph.levels, self._ahead, strict=True)
            estimates = [ranked.group_estimates.take(level.group) + ahead for level, ahead in levels]
            slacks = node_slacks(graph, estimates)
            self._rule_limits, self._tail_limits = (
                Limits.by_slack(times * slacks, graph.is_glue, settings.pop_limit, settings.beam, ranked.lm_weight)
                for times in (1, _TAIL_SLACK)
            )

    def _looked_ahead(self, level: Level) -> Floats:
        """Return the stateless features' score for the best rule of each hyperedge."""
        rule = self._ranked.rules.take(self._rules.group_offsets.take(level.group))
        return self._stateless_score(level.first_node + level.head, rule, level.tails)

    def _stateless_score(self, node: Ints, rule: Ints, tail_nodes: Ints) -> Floats:
        """Return the weighted score of the features that see no hypothesis, given tails in source order."""
        if not self._stateless.names:
            return np.zeros(len(rule))
        values = self._stateless.scores(self._sites(node, rule, tail_nodes), np.zeros((0, 2, len(rule)), int))
        return weighted(values.T, self._stateless.names, self._weights)

    def _sites(self, node: Ints, rule: Ints, tail_nodes: Ints) -> Sites:
        spans = self._graph.spans
        return Sites(rule, self._graph.sentence.take(node), spans.take(node, axis=1), spans.take(tail_nodes, axis=1))

    def search(self) -> Forest:
        """Fill the levels from the bottom up, and return the rescored forest."""
        graph = self._graph
        levels = zip(graph.levels, self._ahead, strict=True)
        parts = [self._recombine(level, self._candidates(level, ahead)) for level, ahead in levels]
        edge_start, *edges = (np.concatenate(columns, axis=-1) for columns in zip(*parts, strict=True))
        goals = [range(*self._node_offsets[goal : goal + 2]) for goal in graph.goals]
        node = self._found.node[: len(self._columns)]
        spans, sentence = graph.spans.take(node, axis=1), graph.sentence.take(node)
        return Forest(goals, self._level_offsets, spans, sentence, np.append(0, edge_start), *edges)

    def _candidates(self, level: Level, ahead: Floats) -> _Candidates:
        # Step 1: the best pairs of a hyperedge and a rule.
        hyperedge, rule = self._best_rules(level, ahead, Beams(level, self._rule_limits))
        head, tail_nodes = level.head.take(hyperedge), level.tails.take(hyperedge, axis=1)
        local = self._ranked.scores.take(rule) + self._stateless_score(level.first_node + head, rule, tail_nodes)
        tail_nodes = self._rules.in_source_order(rule, tail_nodes)  # now in target order

        # Step 2: score each with the best hypothesis of each tail. These are the corners of the cubes.
        corners = self._scored(level, head, rule, local, self._node_offsets.take(tail_nodes))
        if not (self._lm or self._stateful.names):  # each node has one hypothesis
            return corners

        # Step 3: try the tails' other hypotheses.
        beams = Beams(level, self._tail_limits)
        corner, tails = self._best_tails(beams, corners, tail_nodes)
        found = corners
        if len(corner):
            others = self._scored(level, head.take(corner), rule.take(corner), local.take(corner), tails)
            found = _Candidates(*(np.concatenate(pair, axis=-1) for pair in zip(corners, others, strict=True)))

        # A beam prunes the scored candidates too, but for the translations of single words.
        if self._tail_limits.widths is None or level is self._graph.levels[0]:
            return found
        kept, _ = beams.best(found.head, found.estimate, keep_nodes=True)
        return _Candidates(*(column.take(kept, axis=-1) for column in found))

    def _best_rules(self, level: Level, ahead: Floats, beams: Beams) -> tuple[Ints, Ints]:
        """Return each span's most promising hyperedges and rules, by the estimates of the rule and of its tails."""
        ranked, group_offsets = self._ranked, self._rules.group_offsets
        inside = self._found.estimate.take(self._node_offsets.take(level.tails)).sum(axis=0) + ahead  # [hyperedges]

        # Rank the hyperedges by their best rules.
        estimates = inside + ranked.group_estimates.take(level.group)
        hyperedge, ranks = beams.best(level.head, estimates, keep_nodes=True)

        # Go down the rules of each.
        head, group = level.head.take(hyperedge), level.group.take(hyperedge)
        origin, place = beams.descend(head, ranks, group_offsets.take(group), group_offsets.take(group + 1))
        hyperedge = hyperedge.take(origin)
        estimates = inside.take(hyperedge) + ranked.estimates.take(place)
        kept, _ = beams.best(head.take(origin), estimates, keep_nodes=True)
        return hyperedge.take(kept), ranked.rules.take(place.take(kept))

    def _best_tails(self, beams: Beams, corners: _Candidates, tail_nodes: Ints) -> tuple[Ints, Ints]:
        """Return the most promising candidates beyond the corners: each one's corner, and tails as [2, candidates]."""
        tail_estimates = self._found.estimate
        corner, estimates, tails = np.arange(len(corners.rule)), corners.estimate, corners.tails
        for axis in range(2):
            head = corners.head.take(corner)
            kept, ranks = beams.best(head, estimates)
            best_tail = tails[axis].take(kept)
            last_tail = self._node_offsets.take(tail_nodes[axis].take(corner.take(kept)) + 1)
            origin, tail = beams.descend(head.take(kept), ranks, best_tail, last_tail)
            # Estimate each as if only the tail's own score changed.
            without_tail = estimates.take(kept) - tail_estimates.take(best_tail)
            estimates = without_tail.take(origin) + tail_estimates.take(tail)
            kept = kept.take(origin)
            corner, tails = corner.take(kept), tails.take(kept, axis=1)
            tails[axis] = tail

        new = (tails != corners.tails.take(corner, axis=1)).any(axis=0).nonzero()[0]
        if len(new):
            kept, _ = beams.best(corners.head.take(corner.take(new)), estimates.take(new))
            new = new.take(kept)
        return corner.take(new), tails.take(new, axis=1)

    def _scored(self, level: Level, head: Ints, rule: Ints, local: Floats, tails: Ints) -> _Candidates:
        """Apply rules to hypotheses, and score the results. `local` is the score that no hypothesis changes."""
        score = local + self._found.score.take(tails).sum(axis=0)
        feature_states = np.zeros((0, len(rule)), np.int64)
        if self._stateful.names:
            children = self._rules.in_source_order(rule, tails)
            sites = self._sites(level.first_node + head, rule, self._found.node.take(children))
            child_states = self._found.feature_states.take(children, axis=1)
            values, feature_states = self._stateful.scores_and_states(sites, child_states)
            score += weighted(values.T, self._stateful.names, self._weights)
        if not self._lm:
            no_state = np.zeros(len(rule), np.int64)
            return _Candidates(head, rule, tails, np.zeros(len(rule)), score, score, no_state, feature_states)

        lm_gain, lm_state = filled(self._lm, self._rules.lm_states.take(rule, axis=1), self._found.lm_state.take(tails))
        correction, lm_state = self._lm.reduce(lm_state)
        score += self._ranked.lm_weight * lm_gain
        estimate = score + self._ranked.lm_weight * correction
        return _Candidates(head, rule, tails, lm_gain, score, estimate, lm_state, feature_states)

    def _recombine(self, level: Level, found: _Candidates) -> tuple[Ints, ...]:
        """Recombine: make the candidates with the same node and states the edges of one hypothesis.

        Returns the level's part of each array of a `Forest`, from `edge_start` on.
        """
        # One 64-bit key stands for all the states.
        feature_hash = np.zeros(1, np.int64)
        for states in found.feature_states:
            feature_hash = scramble(feature_hash + states).view(np.int64)
        keys = found.lm_state + feature_hash

        # Sort by key, then by node, then best first. Each run of one key and node is a hypothesis.
        by_estimate = best_first(found.head, found.estimate)
        rank = keys.take(by_estimate).argsort(kind="stable")
        edges = by_estimate.take(rank)
        is_first = run_starts(keys.take(edges)) | run_starts(found.head.take(edges))
        starts = is_first.nonzero()[0]

        # Number the hypotheses by node, and then best first.
        order = rank.take(starts).argsort()
        starts = starts.take(order)
        hypothesis = np.empty_like(order)
        hypothesis[order] = len(self._columns) + np.arange(len(order))
        self._add_hypotheses(level, found, edges.take(starts))

        first_edge = self._level_offsets[-1]
        self._level_offsets.append(first_edge + len(edges))
        head = hypothesis.take(is_first.cumsum() - 1)
        columns = (column.take(edges, axis=-1) for column in (found.rule, found.tails, found.lm_gain, found.score))
        return first_edge + starts, head, *columns

    def _add_hypotheses(self, level: Level, found: _Candidates, best: Ints) -> None:
        """Append new hypotheses, each with the score and states of its `best` candidate."""
        head = found.head.take(best)
        self._node_offsets = np.append(self._node_offsets, len(self._columns) + np.bincount(head).cumsum())
        columns = (found.score, found.estimate, found.lm_state, found.feature_states)
        new = (level.first_node + head, *(column.take(best, axis=-1) for column in columns))
        self._found = _Hypotheses(*self._columns.extended(new))
