"""What keeps the search from losing, changing or adding a number, a placeholder or a negation."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from induce.arrays import Floats, Ints, Mask, offsets_of
from induce.corpus.text.text import Text
from induce.decode.features.interface import Applications, BuiltInFeature, DecoderFeature, Rules
from induce.decode.features.swaps import target_places
from induce.decode.features.symbols import SourceSides
from induce.localise.conventions import Conventions
from induce.localise.number_conversions import NumberConversions, spelled
from induce.localise.pair_aligner import PairAligner
from induce.localise.polarity import Polarity, polarity_form

STRAY_NEGATION, PARTED_NUMBER = "StrayNegation", "PartedNumber"


@dataclass(frozen=True)
class RuleGuard:
    """The decoders' `Guard`. It bars the rules that are unfaithful, and the deletion of words that matter."""

    conversions: NumberConversions
    polarity: Polarity
    conventions: Conventions
    lexicon: PairAligner

    @property
    def features(self) -> list[DecoderFeature]:
        stray = [StrayNegation(self.polarity)] if self.polarity.target.particles else []
        return [*stray, PartedNumber(self.conventions)]

    def protected(self, words: Sequence[str]) -> list[bool]:
        """Return which words may not be deleted: protected tokens, negations, and unknown words that can be copied."""
        plain, negations = list(map(polarity_form, words)), self.polarity.source
        has_keys = self.conversions.protected(self.conventions.masked_tokens(words))
        return [
            is_kept
            or negates
            or word in negations.negative_words
            or (self.lexicon.lacks(word) and self.lexicon.can_copy(word))
            for word, is_kept, negates in zip(plain, has_keys, negations.negating(plain), strict=True)
        ]

    def keeps_tokens(self, source: Sequence[str], target: Sequence[str]) -> bool:
        """Return whether a rule or a translation has its source's numbers and placeholders, and no others."""
        return self.conversions.allows(*map(self.conventions.masked_tokens, (source, target)))

    def allows(self, source: Sequence[str], target: Sequence[str]) -> bool:
        """Return whether one phrase pair may be used."""
        plain = (list(map(polarity_form, side)) for side in (source, target))
        return self.keeps_tokens(source, target) and not self.polarity.error(*plain)

    def faithful(self, sources: Text, source_of: Ints, targets: Text) -> Mask:
        """Return which rules `allows` accepts. Only those that have a word of the polarity tables are read."""
        masked = [
            Text(self.conventions.masked_tokens(text.vocabulary), text.tokens, text.offsets)
            for text in (sources, targets)
        ]
        kept = self.conversions.faithful(masked[0], source_of, masked[1])
        sources, targets = (
            Text(list(map(polarity_form, text.vocabulary)), text.tokens, text.offsets) for text in (sources, targets)
        )
        source, target = self.polarity.source, self.polarity.target
        source_opposites, target_opposites = (
            {each for word in side.negative_words.values() for each in word.opposites} for side in (source, target)
        )
        doubtful = _have(sources, source.negators)[source_of] != _have(targets, target.negators)
        doubtful |= _have(sources, source.negative_words)[source_of] & _have(targets, source_opposites)
        doubtful |= _have(targets, target.negative_words) & _have(sources, target_opposites)[source_of]
        rows = np.flatnonzero(doubtful & kept)
        kept[rows] = [
            not error for error in map(self.polarity.error, spelled(sources, source_of[rows]), spelled(targets, rows))
        ]
        return kept


@dataclass(frozen=True, eq=False)
class StrayNegation(BuiltInFeature):
    """Counts the rules with a particle, such as French "ne", in a sentence that has nothing to cause one.

    Such rules cannot be barred, since "No row was deleted" needs "was" as "n'a été".
    """

    polarity: Polarity

    @property
    def starting_weights(self) -> dict[str, float]:
        return {STRAY_NEGATION: -20.0}

    def prepare(self, sentence: Sequence[str]) -> Floats:
        return np.array([not self.polarity.licenses_particles(list(map(polarity_form, sentence)))], np.float32)

    def prepare_rules(self, rules: Rules) -> Mask:
        targets = Text(list(map(polarity_form, rules.target_words)), rules.target_symbols, rules.target_offsets)
        return _have(targets, self.polarity.target.particles)

    def score(self, applications: Applications) -> Floats:
        scores: Floats = (
            applications.sentence_data[applications.sentence, 0] * applications.rule_data[applications.rule]
        )
        return scores[None]


@dataclass(frozen=True, eq=False)
class PartedNumber(BuiltInFeature):
    """Counts the rules that put a noun before the number that counts it, by moving a nonterminal."""

    conventions: Conventions

    @property
    def starting_weights(self) -> dict[str, float]:
        return {PARTED_NUMBER: -20.0}

    def prepare(self, sentence: Sequence[str]) -> Mask:
        """Return which boundaries between words have a number before them, and its noun after."""
        return np.isin(np.arange(len(sentence) + 1), np.add(self.conventions.counts_in(sentence), 1))

    def prepare_rules(self, rules: Rules) -> Mask:
        """Return whether each nonterminal is swapped with the source symbol before it, and after it: [2, 2, rules]."""
        sides = SourceSides.of(rules)
        places, symbol = np.pad(target_places(rules, sides), ((1, 1), (0, 0))), sides.nonterminals[:, sides.pattern]
        before, own, after = (
            places[(symbol + step).clip(0, len(places) - 1), np.arange(len(rules))] for step in range(3)
        )
        return np.stack([(before > own) & (own > 0), (own > after) & (after > 0)])

    def score(self, applications: Applications) -> Floats:
        boundaries, scores = applications.sentence_data, np.zeros((1, len(applications)), np.float32)
        rows = np.flatnonzero(boundaries.any(axis=1).take(applications.sentence))
        edges = np.stack([applications.gaps.start[:, rows], applications.gaps.end[:, rows]])
        parts = boundaries[applications.sentence[rows], edges] & applications.rule_data[:, :, applications.rule[rows]]
        scores[0, rows] = parts.any(axis=(0, 1))
        return scores


def _have(text: Text, words: Collection[str]) -> Mask:
    """Return which sides of rules have one of some words. A nonterminal is negative."""
    is_wanted = np.array([*(word in words for word in text.vocabulary), False])
    found: Mask = np.diff(offsets_of(is_wanted[text.tokens.clip(min=-1)])[text.offsets]) > 0
    return found
