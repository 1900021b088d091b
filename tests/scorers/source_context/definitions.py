"""The search models' features of one rule application, worked out word by word."""

import math
from collections import Counter
from itertools import combinations, pairwise, product

import numpy as np

from induce.corpus.text.text import Text
from induce.scorers.rerank.pairs import SentencePairs


class Definitions:
    def __init__(self, source_context, sentence):
        features = {type(feature).__name__: feature for feature in source_context.features}
        self.sentence, self.lexicon, self.network = (
            sentence,
            features["RuleLexicon"].lexicon,
            features["SpanScores"].network,
        )
        self.words, self.reading = self.network.vocabularies, self.network.predict(sentence)
        self.row = {span: row for row, span in enumerate(zip(*vars(self.reading.spans).values(), strict=True))}
        self._gains = {}

    def gains(self, *words):
        """The second pass's WordGain and BigramGain for a translation of just these words."""
        if words not in self._gains:
            texts = self.words.source.spell(Text.of([self.sentence])), self.words.target.spell(Text.of([words]))
            self._gains[words] = self.lexicon.features(SentencePairs(*texts, np.zeros(1, int), np.zeros(0, int)))[
                ::2, 0
            ]
        return self._gains[words]

    def of_swap(self, firsts, seconds):
        values = Counter()
        for first, second in product(firsts, seconds):
            none, kept, swapped = np.exp(self.reading.order[self.row[first, second + 1]].astype(float))
            values["SwapsNear" if second - first <= 3 else "SwapsFar"] += swapped - kept
            values["SwapOdds"] += math.log10(swapped / kept) * (1 - none) / (second - first)
        return values

    def of_rule(self, start, end, symbols, target):
        """`symbols` has the words under each source symbol. `target` has (a word, its links) or (None, a gap's bit)."""
        odds = float(self.reading.span_odds[self.row[start, end]])
        values = Counter(UnitOdds=odds / math.log(10), UnitChance=-math.log10(1 + math.exp(-odds)))
        for word, links in target:
            if word:
                values["RuleWords"] += self.gains(word)[0]
            if word and links and symbols:
                [position] = symbols[links.bit_length() - 1]
                pair = self.words.source.numbers([self.sentence[position]]), self.words.target.numbers([word])
                values["WordChoice"] += self.reading.choice[position, self.network.choices.of(*pair)[0]] / math.log(10)
        for (first, _), (second, _) in pairwise(target):
            if first and second:
                values["RuleBigrams"] += self.gains(first, second)[1] - self.gains(first)[1]
        places = {
            symbol: place
            for place, (_, links) in enumerate(target)
            for symbol in range(len(symbols))
            if links >> symbol & 1
        }
        for first, second in combinations(sorted(places), 2):
            if places[first] > places[second]:
                values.update(self.of_swap(symbols[first], symbols[second]))
        return values
