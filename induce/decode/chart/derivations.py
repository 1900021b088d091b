"""Reading derivations out of a forest: their words, feature values, word alignments and labelled trees."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from induce.arrays import Floats, Ints, group_keys, offsets_of, ranges, scramble
from induce.decode.chart.cube_pruning import Forest
from induce.decode.chart.rule_table import RuleTable
from induce.decode.features.built_in import LANGUAGE_MODEL
from induce.decode.features.feature_set import FeatureScorer, Sites
from induce.decode.search import Sources
from induce.formats.cdec.derivations import escape_brackets, format_node

_NO_STEP = -1


@dataclass(frozen=True, eq=False)
class Derivations:
    """Whole translations, by sentence and best first, as trees that share their nodes. Node 0 stands for no child."""

    sentence: Ints  # [translations]
    score: Floats  # [translations]
    root: Ints  # [translations]: a node
    edge: Ints  # [nodes]: of the forest
    children: Ints  # [2, nodes]: in target order

    def replaced_by(self, other: "Derivations") -> "Derivations":
        """Return these derivations, with those of each sentence that `other` has replaced by `other`'s."""
        kept, shift = ~np.isin(self.sentence, other.sentence), len(self.edge)
        sentence = np.append(self.sentence[kept], other.sentence)
        score, root = np.append(self.score[kept], other.score), np.append(self.root[kept], other.root + shift)
        children = np.hstack([self.children, other.children + shift * (other.children > 0)])
        order = sentence.argsort(kind="stable")
        return Derivations(sentence[order], score[order], root[order], np.append(self.edge, other.edge), children)


class Steps:
    """The rule applications (steps) of some derivations, by depth. The first steps are the roots, in order.

    `shifts` has, for each sentence of the forest, the position of its first word in the line that it was cut from.
    """

    def __init__(self, derivations: Derivations, forest: Forest, rules: RuleTable, shifts: Ints) -> None:
        self._forest, self._rules, self._count = forest, rules, len(derivations.root)
        node, translation, layers, bounds = derivations.root, np.arange(self._count), [], [0]
        while len(node):
            bounds.append(bounds[-1] + len(node))
            below = derivations.children.take(node, axis=1)
            side, parent = below.nonzero()
            children = np.full(below.shape, _NO_STEP)
            children[side, parent] = bounds[-1] + np.arange(len(parent))
            layers.append((node, translation, children))
            node, translation = below[side, parent], translation.take(parent)
        self._layers = [slice(low, high) for low, high in pairwise(bounds)]
        node, self._translation, self._children = (np.hstack(column) for column in zip(*layers, strict=True))
        self._edge = derivations.edge.take(node)

        rule, head = forest.rule.take(self._edge), forest.head.take(self._edge)
        child_spans = forest.spans.take(rules.in_source_order(rule, forest.tails.take(self._edge, axis=1)), axis=1)
        self._sites = Sites(rule, forest.sentence.take(head), forest.spans.take(head, axis=1), child_spans)
        self._shift = shifts.take(self._sites.sentence)

    def feature_values(self, features: FeatureScorer) -> Floats:
        """Return [translations, features]: the rules' features and then the decoder's, summed over the steps."""
        rules, rule = self._rules, self._sites.rule
        values = [self._totals(row) for row in rules.features.take(rule, axis=0).T]
        if LANGUAGE_MODEL in rules.feature_names:
            values[rules.feature_names.index(LANGUAGE_MODEL)] += self._totals(self._forest.lm_gain.take(self._edge))
        if features.names:
            children = rules.in_source_order(rule, self._children)
            child_states = self._states(features, children).take(children, axis=1)
            values += map(self._totals, features.scores(self._sites, child_states))
        return np.column_stack(values)

    def _totals(self, values: Floats) -> Floats:
        return np.bincount(self._translation, values, self._count)

    def _states(self, features: FeatureScorer, children: Ints) -> Ints:
        """Return [stateful features, steps + 1]: the feature states of each step, and zeros for _NO_STEP.

        They are recomputed because search leaves out a feature with no weight, whose values tuning still needs.
        """
        states = np.zeros((features.state_count, len(self._edge) + 1), np.int64)
        for layer in reversed(self._layers if features.state_count else []):
            sites = Sites(*(column[..., layer] for column in self._sites))
            states[:, layer] = features.states(sites, states.take(children[:, layer], axis=1))
        return states

    @cached_property
    def _target(self) -> tuple[Ints, Ints, list[tuple[int, int]]]:
        """The translations end to end: each word's step and index in `RuleTable.symbols`, and their bounds."""
        rules, rule, children = self._rules, self._sites.rule, self._children
        step, symbol, run = rules.words_of(rule)
        runs = np.bincount(run * len(rule) + step, minlength=3 * len(rule)).reshape(3, -1)  # their lengths

        # Count the words under each step from the bottom up, and find where they start from the top down.
        lengths, starts = np.append(runs.sum(axis=0), 0), np.zeros(len(rule) + 1, np.int64)  # and those of _NO_STEP
        for layer in reversed(self._layers):
            lengths[layer] += lengths.take(children[:, layer]).sum(axis=0)
        offsets = offsets_of(lengths[: self._count])
        starts[: self._count] = offsets[:-1]
        left_length, right_length = lengths.take(children)
        to_children = np.array([runs[0], runs[0] + left_length + runs[1]])
        for layer in self._layers:
            starts[children[:, layer]] = starts[layer] + to_children[:, layer]

        # A word follows the words before it in its rule, and those of the children before it.
        skipped = np.array([np.zeros_like(left_length), left_length, left_length + right_length])[run, step]
        place = starts.take(step) + ranges(0, runs.sum(axis=0))[1] + skipped
        word = np.empty_like(place)
        word[place] = np.arange(len(place))
        return step.take(word), symbol.take(word), list(pairwise(offsets.tolist()))

    def words(self) -> list[list[str]]:
        """Return the words of each translation."""
        _, symbol, bounds = self._target
        words = list(map(self._rules.target_words.__getitem__, self._rules.symbols.take(symbol).tolist()))
        return [words[low:high] for low, high in bounds]

    def sources(self) -> list[Sources]:
        """Return, for each word of each translation, the positions of the source words that it is aligned to."""
        step, symbol, bounds = self._target
        links = self._rules.links.take(symbol).astype(np.uint64)  # bit s stands for the rule's source symbol s
        keys = scramble(self._edge).take(step) + links
        which, first = group_keys(keys)
        step, links = step.take(first), links.take(first)

        # Find where each aligned symbol starts. One that follows a nonterminal is moved by the nonterminal's width.
        bits = np.arange(int(links.max(initial=0)).bit_length(), dtype=np.uint64)
        word, bit = (links[:, None] >> bits & 1).nonzero()
        step = step.take(word)
        position = self._sites.span[0].take(step) + bit
        for start, end in zip(*self._sites.gaps.take(step, axis=2), strict=True):
            position += np.maximum(end - start - 1, 0) * (position > start)
        positions = (position + self._shift.take(step)).tolist()

        of_words = pairwise(word.searchsorted(np.arange(len(links) + 1)).tolist())
        distinct = [tuple(positions[low:high]) for low, high in of_words]
        sources = tuple(map(distinct.__getitem__, which.tolist()))
        return [sources[low:high] for low, high in bounds]

    def trees(self) -> list[str]:
        """Return each derivation as nested `(LABEL:START-END ...)` in target order. Glue rules are left out."""
        rules, spans = self._rules, (self._sites.span + self._shift).T.tolist()
        rule_of, children_of = self._sites.rule.tolist(), self._children.T.tolist()

        def tree(step: int) -> str:
            rule, children = rule_of[step], iter(children_of[step])
            symbols = rules.symbols[rules.offsets.item(rule) : rules.offsets.item(rule + 1)].tolist()
            parts = [
                tree(next(children)) if each < 0 else escape_brackets(rules.target_words[each]) for each in symbols
            ]
            if label := rules.label_of(rule):
                start, end = spans[step]
                return format_node(label, start, end, parts)
            return " ".join(parts)

        return list(map(tree, range(self._count)))
