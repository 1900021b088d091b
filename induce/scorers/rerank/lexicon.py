"""Discriminative lexicons: P(a word or bigram is in the translation | the whole source sentence).

The idea is Mauser, Hasan and Ney's (2009). Here one model of low rank takes the place of a classifier for each word.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from induce.arrays import Arrays, Floats, Ints
from induce.corpus.text.text import Text
from induce.formats.storage.archive import prefixed, under
from induce.scorers.rerank.bags import BagModel, Bags
from induce.scorers.rerank.interface import SecondPassModel, TrainingPairs
from induce.scorers.rerank.pairs import SentencePairs, neighbours

_SOURCE_CLASSES, _TARGET_CLASSES = 150, 100
_BOUNDARY = 2**24 - 1  # the word before a sentence; above any other


def _words(text: Text) -> Bags:
    return Bags(len(text), np.arange(len(text)).repeat(text.lengths), text.tokens.astype(np.int64))


def bigram_keys(first: Ints, second: Ints) -> Ints:
    keys: Ints = first.astype(np.int64) << 24 | second
    return keys


def _bigrams(text: Text) -> Bags:
    """Return each sentence's bag of bigrams: each word with the one before it."""
    words = _words(text)
    before = neighbours(text, words.keys, -1, _BOUNDARY)
    return Bags(words.size, words.bag, bigram_keys(before, words.keys))


def source_features(*texts: Text) -> Bags:
    """Return each sentence's bag of unigrams, bigrams and last token, from texts of its words or word classes."""
    parts = []
    for text in texts:
        words, last = _words(text), text.room == 1
        parts += [words, _bigrams(text), Bags(len(text), words.bag[last], words.keys[last])]
    keys = np.concatenate([part.keys * len(parts) + number for number, part in enumerate(parts)])
    return Bags(parts[0].size, np.concatenate([part.bag for part in parts]), keys)


@dataclass(frozen=True, eq=False)
class Lexicon(SecondPassModel):
    """A discriminative lexicon of target words, and one of target bigrams. It uses no categories."""

    kind = "lexicon"
    starting_weights: ClassVar = {"WordGain": 1.5, "WordOdds": 1.3, "BigramGain": 1.0, "BigramOdds": 0.7}

    words: BagModel
    bigrams: BagModel

    @classmethod
    def fit(cls, training: TrainingPairs) -> Self:
        source, target, seed = source_features(training.pairs.source), training.pairs.target, training.seed
        return cls(BagModel.fit(source, _words(target), seed), BagModel.fit(source, _bigrams(target), seed))

    def features(self, pairs: SentencePairs) -> Floats:
        source = source_features(pairs.source)
        words = self.words.scores(source, _words(pairs.target), pairs.sentence)
        bigrams = self.bigrams.scores(source, _bigrams(pairs.target), pairs.sentence)
        return np.vstack([words, bigrams])

    def to_arrays(self) -> Arrays:
        return prefixed("words", self.words.to_arrays()) | prefixed("bigrams", self.bigrams.to_arrays())

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(BagModel.from_arrays(under("words", arrays)), BagModel.from_arrays(under("bigrams", arrays)))


@dataclass(frozen=True, eq=False)
class ClassLexicon(SecondPassModel):
    """A discriminative lexicon of target class bigrams, which stand for constructions. It sees source classes too."""

    kind = "class_lexicon"
    starting_weights: ClassVar = {"ClassGain": 1.5, "ClassOdds": 0.5}

    source_classes: Ints
    target_classes: Ints
    model: BagModel

    @classmethod
    def fit(cls, training: TrainingPairs) -> Self:
        pairs = training.pairs
        source_classes = training.word_classes(pairs.source, _SOURCE_CLASSES)
        target_classes = training.word_classes(pairs.target, _TARGET_CLASSES)
        source, target = _class_bags(pairs, source_classes, target_classes)
        return cls(source_classes, target_classes, BagModel.fit(source, target, training.seed))

    def features(self, pairs: SentencePairs) -> Floats:
        source, target = _class_bags(pairs, self.source_classes, self.target_classes)
        return self.model.scores(source, target, pairs.sentence)

    def to_arrays(self) -> Arrays:
        classes = {"source": self.source_classes, "target": self.target_classes}
        return classes | prefixed("model", self.model.to_arrays())

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(arrays["source"], arrays["target"], BagModel.from_arrays(under("model", arrays)))


def _class_bags(pairs: SentencePairs, source_classes: Ints, target_classes: Ints) -> tuple[Bags, Bags]:
    source = source_features(pairs.source, replace(pairs.source, tokens=source_classes[pairs.source.tokens]))
    return source, _bigrams(replace(pairs.target, tokens=target_classes[pairs.target.tokens]))
