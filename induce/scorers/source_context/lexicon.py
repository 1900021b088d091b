"""The reranker's discriminative lexicon, as a decoder feature."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from induce.arrays import Floats, Ints
from induce.corpus.text.text import Text
from induce.decode.features.interface import Applications, BuiltInFeature, Rules
from induce.decode.features.symbols import RuleItems
from induce.scorers.rerank.lexicon import Lexicon, bigram_keys, source_features
from induce.scorers.sample import Vocabularies


@dataclass(frozen=True, eq=False)
class RuleLexicon(BuiltInFeature):
    """Features that sum log10 P(w in the translation | input) / P(w in any) over a rule's words, and its bigrams."""

    starting_weights: ClassVar = {"RuleWords": 2.4, "RuleBigrams": 1.0}

    vocabularies: Vocabularies
    lexicon: Lexicon

    def prepare(self, sentence: Sequence[str]) -> Floats:
        """Return the log10 ratio of each word that the lexicon has, followed by that of each bigram."""
        source = source_features(self.vocabularies.source.spell(Text.of([sentence])))
        gains = [model.all_gains(source) for model in (self.lexicon.words, self.lexicon.bigrams)]
        return np.concatenate(gains, dtype=np.float32) / np.float32(math.log(10))

    def prepare_rules(self, rules: Rules) -> list[tuple[RuleItems, Ints]]:
        """Return each rule's words, and its bigrams, with their indices into what `prepare` returns."""
        rule = np.arange(len(rules), dtype=np.int32).repeat(np.diff(rules.target_offsets))
        symbols, numbers = rules.target_symbols, self.vocabularies.target.numbers(rules.target_words)
        word = np.flatnonzero(symbols >= 0)
        first = np.flatnonzero((symbols[:-1] >= 0) & (symbols[1:] >= 0) & (rule[:-1] == rule[1:]))
        of_words = self.lexicon.words.output_of(numbers)[symbols[word]]
        bigrams = bigram_keys(numbers[symbols[first]], numbers[symbols[first + 1]])
        of_bigrams = len(self.lexicon.words.biases) + self.lexicon.bigrams.output_of(bigrams)
        return [
            (RuleItems.of(rule[places], len(rules)), outputs.astype(np.int16))
            for places, outputs in ((word, of_words), (first, of_bigrams))
        ]

    def score(self, applications: Applications) -> Floats:
        gains, rows = applications.sentence_data, []
        first_gain = applications.sentence * gains.shape[1]
        for items, outputs in applications.rule_data:
            application, item = items.applied(applications)
            values = gains.take(first_gain.take(application) + outputs.take(item))
            rows.append(np.bincount(application, values, len(applications)))
        return np.stack(rows)
