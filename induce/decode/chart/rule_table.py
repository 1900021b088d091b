"""A grammar made ready for search: with the glue and pass-through rules, and scored by the language model."""

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from induce.arrays import Floats, Ints, best_first, distinct, offsets_of, ranges, ranks_in_runs, run_starts, scramble
from induce.corpus.text.span_keys import powers
from induce.decode.chart.ngrams import rule_ngrams
from induce.decode.extra_phrases import MEMORY, OOV_WEIGHTS, Candidate, ExtraPhrases, FuzzyPhrases, OovCandidates
from induce.decode.features import built_in
from induce.decode.features.interface import Rules
from induce.decode.lm.model import UNKNOWN
from induce.decode.lm.scorer import EMPTY, NgramScorer
from induce.decode.search import weighted
from induce.grammar.rules import NO_LABEL, Grammar

PASS_THROUGH_LABEL = "X"
_X1, _X2 = -1, -2  # the source's first and second nonterminal, as target symbols
_GLUE_TARGETS = [[_X1], [_X1, _X2], [_X1]]  # S -> <s> X, S -> S X and Goal -> S </s>
_GLUE_RULES = len(_GLUE_TARGETS)
_WORDLESS = [(built_in.WORDLESS_SWAP, [_X2, _X1]), (built_in.DELETION, [_X1]), (built_in.DELETION, [_X1])]


class RunHashes(NamedTuple):
    """Polynomial hashes of the target words before, between and after the nonterminals of rules, as [3, rules]."""

    keys: Ints
    powers: Ints  # that the hash of the next word is raised by


@dataclass(frozen=True, eq=False)
class RankedRules:
    """The rules of a `RuleTable`, scored and sorted under one set of weights."""

    rules: Ints  # each group's rules, best first, in the places that the group has in the table
    estimates: Floats  # in the order of `rules`: the score, corrected for ranking as `NgramScorer.reduce` says
    group_estimates: Floats  # by group: the estimate of its best rule
    scores: Floats  # by rule
    lm_weight: float


class RuleTable:
    """The rules that the SCFG decoder applies, with the features that depend on a rule alone.

    The grammar's rules come first, and then the glue rules S -> <s> X, S -> S X and Goal -> S </s> (Chiang, 2007). Next
    is a pass-through rule for each given word, which translates it as itself, followed by its OOV candidates. Then come
    the fuzzy-match phrases, and last the `wordless` rules of translation_spans.py.

    Rules that differ only in their target sides and features form a group, which the parser treats as one. Unless
    labels are `hard`, the parser sees only the label X. Each added source side is a group and a pattern of its own.
    """

    def __init__(
        self,
        grammar: Grammar,
        lm: NgramScorer | None,
        pass_through: Iterable[str],
        label_mode: str,
        wordless: bool,
        oov_candidates: OovCandidates | None,
        extra: ExtraPhrases,
    ) -> None:
        self._wordless = _WORDLESS if wordless else []
        self._label_names, self._label = grammar.label_names, grammar.labels[:, 0]
        if label_mode == "soft" and (soft := grammar.preferences):  # a tree shows each rule's most frequent label
            self._label_names, self._label = soft.names, soft.counts.argmax(axis=1)[soft.rows[:, 0]]

        passed, fuzzy = extra.pass_through(pass_through), extra.fuzzy
        if oov_candidates:
            known = {grammar.source_words[pattern[0]] for pattern in grammar.patterns if len(pattern) == 1}
            passed = {word: own if word in known else own + oov_candidates(word) for word, own in passed.items()}
        targets = [candidate for own in (*passed.values(), *fuzzy.values()) for candidate in own]
        self._set_target_sides(grammar, targets)
        self._set_groups(grammar, passed, fuzzy, label_mode == "hard")
        extra_names = [*(OOV_WEIGHTS if oov_candidates else ()), *([MEMORY] if fuzzy else ())]
        self._set_features(grammar, lm, targets, extra_names)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def _set_target_sides(self, grammar: Grammar, targets: list[Candidate]) -> None:
        ids = {word: number for number, word in enumerate(grammar.target_words)}
        added = [*_GLUE_TARGETS, *([ids.setdefault(word, len(ids)) for word in each.words] for each in targets)]
        added += [target for _, target in self._wordless]
        added_symbols = np.array([symbol for side in added for symbol in side])
        self.target_words = list(ids)
        self.symbols = np.append(grammar.target_symbols, added_symbols).astype(np.int32)
        self.offsets = offsets_of(np.append(np.diff(grammar.target_offsets), list(map(len, added))))
        bits = np.array([bits for each in targets for bits in each.links], np.int64)
        links = np.zeros(len(added_symbols), np.min_scalar_type(bits.max(initial=0)))
        links[added_symbols >= 0] = bits
        self.links = np.append(grammar.target_links, links)

        is_nonterminal = self.symbols < 0
        rule, nonterminal = self._rule_of_symbols()[is_nonterminal], self.symbols[is_nonterminal]
        self.swapped = np.zeros(len(self), bool)  # the source's second nonterminal comes first in the target
        self.swapped[rule[run_starts(rule) & (nonterminal == _X2)]] = True

    def _set_groups(
        self, grammar: Grammar, passed: dict[str, list[Candidate]], fuzzy: FuzzyPhrases, hard: bool
    ) -> None:
        added = _GLUE_RULES + len(passed) + len(fuzzy) + len(self._wordless)
        label_names = list(dict.fromkeys([*(grammar.label_names if hard else []), PASS_THROUGH_LABEL]))
        labels = grammar.labels if hard else grammar.labels.clip(max=0)  # [rules, 3]
        self.label_count = len(label_names)

        # A group starts wherever the pattern or a label changes.
        changes = run_starts(grammar.pattern)
        for column in labels.T:
            changes |= run_starts(column)
        starts = np.flatnonzero(changes)
        sizes = [1] * _GLUE_RULES + [*map(len, (*passed.values(), *fuzzy.values()))] + [1] * len(self._wordless)
        self.group_offsets = np.append(starts, len(grammar) + offsets_of(np.array(sizes)))  # into the rules
        added_labels = np.tile([label_names.index(PASS_THROUGH_LABEL), NO_LABEL, NO_LABEL], (added, 1))
        for row, (_, children) in enumerate(self._wordless, added - len(self._wordless)):
            added_labels[row, 1 : 1 + len(children)] = added_labels[row, 0]
        self.group_labels = np.vstack([labels[starts], added_labels]).T.copy()  # [3, groups]
        self.first_glue, self.next_glue, self.last_glue = range(len(starts), len(starts) + _GLUE_RULES)  # groups

        groups_of_pattern = np.bincount(grammar.pattern[starts], minlength=len(grammar.patterns))
        self.pattern_offsets = offsets_of(np.append(groups_of_pattern, np.ones(added, np.int64)))  # into the groups
        first_pattern = len(grammar.patterns) + _GLUE_RULES
        self.pass_through = {word: pattern for pattern, word in enumerate(passed, first_pattern)}
        self.fuzzy_patterns = {phrase: pattern for pattern, phrase in enumerate(fuzzy, first_pattern + len(passed))}
        self.wordless_patterns = range(first_pattern + len(passed) + len(fuzzy), len(grammar.patterns) + added)

    def _set_features(
        self, grammar: Grammar, lm: NgramScorer | None, targets: list[Candidate], extra_names: list[str]
    ) -> None:
        names = [built_in.GLUE, built_in.PASS_THROUGH, built_in.WORD_PENALTY]
        names += [built_in.LANGUAGE_MODEL, built_in.UNKNOWN_WORDS] if lm else []
        names += [name for name, _ in self._wordless] + extra_names
        self.feature_names = list(dict.fromkeys(grammar.feature_names + names))
        column, first_glue, rule = self.feature_names.index, len(grammar), self._rule_of_symbols()
        self.features = np.zeros((len(self), len(self.feature_names)), np.float32)  # [rules, features]
        self.features[:first_glue, : len(grammar.feature_names)] = grammar.features
        self.features[first_glue + 1, column(built_in.GLUE)] = 1  # S -> S X
        first_wordless = len(self) - len(self._wordless)
        for row, each in enumerate(targets, first_glue + _GLUE_RULES):
            for name, value in each.features.items():
                self.features[row, column(name)] = value
        for row, (name, _) in enumerate(self._wordless, first_wordless):
            self.features[row, column(name)] = 1
        self.features[:, column(built_in.WORD_PENALTY)] += built_in.PER_WORD * np.bincount(rule, self.symbols >= 0)

        # [3, rules]: the language model states of the words before, between and after the nonterminals.
        self.lm_states = np.full((3, len(self)), EMPTY, np.int64)
        self._lm_correction = np.zeros(len(self))
        if lm:
            lm_ids = [lm.ids.get(word, UNKNOWN) for word in self.target_words]
            lm_words = np.array([*lm_ids, -1, -1])[self.symbols]  # either nonterminal finds a -1 at the end
            self.features[:, column(built_in.UNKNOWN_WORDS)] += np.bincount(rule, lm_words == UNKNOWN)
            scores, self._lm_correction, self.lm_states = rule_ngrams(lm, lm_words, self.offsets, first_glue)
            self.features[:, column(built_in.LANGUAGE_MODEL)] += scores

    def _rule_of_symbols(self) -> Ints:
        return np.arange(len(self)).repeat(np.diff(self.offsets))

    def for_features(self, grammar: Grammar) -> Rules:
        """Return the view of the rules that decoder features get. The table keeps no grammar, to be small to send."""
        is_glue = np.zeros(len(self), bool)
        is_glue[len(grammar) : len(grammar) + _GLUE_RULES] = True
        return Rules(self.target_words, self.symbols, self.offsets, self.links, is_glue, self.swapped, grammar)

    def ranked(self, weights: Mapping[str, float]) -> RankedRules:
        """Score the rules under some weights, and sort each group best first."""
        scores = weighted(self.features, self.feature_names, weights)
        lm_weight = weights.get(built_in.LANGUAGE_MODEL, 0.0)
        estimates = scores + lm_weight * self._lm_correction
        group, _ = ranges(0, np.diff(self.group_offsets))
        rules = best_first(group, estimates)
        estimates = estimates[rules]
        return RankedRules(rules, estimates, estimates[self.group_offsets[:-1]], scores, lm_weight)

    def ungrouped(self) -> "RuleTable":
        """Return the same rules for a search in which each is a group of its own. They cannot be parsed with."""
        table = copy(self)
        table.group_offsets = np.arange(len(self) + 1)
        return table

    def rules_of(self, patterns: Ints) -> Ints:
        """Return, sorted, the rules that have one of some patterns, and the glue rules."""
        patterns = distinct(patterns)
        first, end = (self.group_offsets[self.pattern_offsets[patterns + step]] for step in (0, 1))
        return distinct(ranges(first, end - first)[1], self.group_offsets[self.first_glue : self.last_glue + 1])

    def in_source_order(self, rule: Ints, children: Ints) -> Ints:
        """Reorder the two rows of a rule's children from target order into source order, or back."""
        return np.where(self.swapped.take(rule), children[::-1], children)

    def words_of(self, rule: Ints) -> tuple[Ints, Ints, Ints]:
        """Return, for each target word of some rules, its index into `rule`, its index into `symbols`, and its run.

        Runs 0, 1 and 2 are the words before, between and after the nonterminals.
        """
        sizes = self.offsets.take(rule + 1) - self.offsets.take(rule)
        row, place = ranges(self.offsets.take(rule), sizes)
        is_nonterminal = self.symbols.take(place) < 0
        seen, word = offsets_of(is_nonterminal), (~is_nonterminal).nonzero()[0]
        row = row.take(word)
        return row, place.take(word), seen.take(word) - seen.take(offsets_of(sizes)).take(row)

    def run_hashes(self, rule: Ints) -> RunHashes:
        """Return the hashes of the target words before, between and after the nonterminals of some rules."""
        rule, which = np.unique(rule, return_inverse=True)
        row, place, run = self.words_of(rule)
        cell = row * 3 + run
        lengths = np.bincount(cell, minlength=3 * len(rule))
        power, keys = powers(int(lengths.max(initial=0))), np.zeros(3 * len(rule), np.uint64)
        np.add.at(keys, cell, scramble(self.symbols.take(place)) * power.take(ranks_in_runs(cell)))
        return RunHashes(*(values.reshape(-1, 3).T.take(which, axis=1) for values in (keys, power.take(lengths))))

    def label_of(self, rule: int) -> str | None:
        """Return the label that a derivation tree shows for a rule, or None for a glue rule."""
        if rule < len(self._label):
            return self._label_names[int(self._label[rule])]
        return PASS_THROUGH_LABEL if rule >= len(self._label) + _GLUE_RULES else None
