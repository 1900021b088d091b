"""The second pass's discriminative lexicon, inside the search."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from induce.arrays import Floats, Ints
from induce.corpus.text.text import Text
from induce.decode.features.interface import Applications, BuiltInFeature, Rules
from induce.decode.features.symbols import RuleItems
from induce.scorers.rerank.lexicon import Lexicon, bigram_keys, source_features
from induce.scorers.source_context.vocabularies import Vocabularies


@dataclass(frozen=True, eq=False)
class RuleLexicon(BuiltInFeature):
    """Sums log10 P(it is in the translation | the input) / P(it is in any) over a rule's words and its bigrams."""

    vocabularies: Vocabularies
    lexicon: Lexicon

    @property
    def starting_weights(self) -> dict[str, float]:
        return {"RuleWords": 2.4, "RuleBigrams": 1.0}

    def prepare(self, sentence: Sequence[str]) -> Floats:
        """The gain of each word that the lexicon has, and then of each bigram."""
        source = source_features(self.vocabularies.source.spell(Text.of([sentence])))
        gains = [model.all_gains(source) for model in (self.lexicon.words, self.lexicon.bigrams)]
        return np.concatenate(gains, dtype=np.float32) / np.float32(math.log(10))

    def prepare_rules(self, rules: Rules) -> list[tuple[RuleItems, Ints]]:
        """Each rule's words, and its bigrams, with their places among the gains."""
        rule, symbols = (
            np.arange(len(rules), dtype=np.int32).repeat(np.diff(rules.target_offsets)),
            rules.target_symbols,
        )
        numbers, words, bigrams = (
            self.vocabularies.target.numbers(rules.target_words),
            self.lexicon.words,
            self.lexicon.bigrams,
        )
        word = np.flatnonzero(symbols >= 0)
        first = np.flatnonzero((symbols[:-1] >= 0) & (symbols[1:] >= 0) & (rule[:-1] == rule[1:]))
        of_words = words.output_of(numbers)[symbols[word]]
        of_bigrams = len(words.biases) + bigrams.output_of(
            bigram_keys(numbers[symbols[first]], numbers[symbols[first + 1]])
        )
        return [
            (RuleItems.of(rule[places], len(rules)), outputs.astype(np.int16))
            for places, outputs in ((word, of_words), (first, of_bigrams))
        ]

    def score(self, applications: Applications) -> Floats:
        gains, rows = applications.sentence_data, []
        first_gain = applications.sentence * gains.shape[1]
        for items, outputs in applications.rule_data:
            application, item = items.applied(applications)
            rows.append(
                np.bincount(
                    application, gains.take(first_gain.take(application) + outputs.take(item)), len(applications)
                )
            )
        return np.stack(rows)
