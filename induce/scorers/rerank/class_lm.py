"""Language models over word classes. Few classes allow long n-grams, and averaging several clusterings cuts noise."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from induce.arrays import Arrays, Floats, Ints, distinct, find_sorted
from induce.corpus.text.text import Text
from induce.decode.lm.kneser_ney import estimate
from induce.decode.lm.known import KnownNgrams
from induce.decode.lm.model import END, SPECIAL, START
from induce.formats.storage.archive import numbered, prefixed
from induce.scorers.rerank.interface import SecondPassModel, TrainingPairs
from induce.scorers.rerank.pairs import SentencePairs

# For each pair of features, the classes and the order of the models that it is the mean of.
_MODELS = (((40, 7), (70, 6)), ((150, 5), (300, 4)))


@dataclass(frozen=True, eq=False)
class ClassModel:
    """A Kneser-Ney model of class n-grams."""

    classes: Ints  # for each word
    unigrams: Floats  # log10 P(class)
    keys: Ints  # of all n-grams but the unigrams, as `KnownNgrams` makes and numbers them
    gains: Floats

    @classmethod
    def fit(cls, text: Text, classes: Ints, order: int) -> "ClassModel":
        used = distinct(classes[text.tokens])  # the model has no place for a class that never occurs
        classes = used.searchsorted(classes).clip(max=len(used) - 1)
        classed = Text(list(map(str, range(len(used)))), classes[text.tokens], text.offsets)
        known = KnownNgrams(estimate(classed, order, quiet=True), order)  # few classes never give valid discounts
        counts = np.bincount(classed.tokens, minlength=len(classed.vocabulary)) + 1
        return cls(classes, np.log10(counts / counts.sum()), np.concatenate(known.keys[1:]), known.gains().astype("f4"))

    def scores(self, pairs: SentencePairs) -> Floats:
        """Return [2, translations]: log10 P(classes) by this n-gram model and by unigrams."""
        text, symbols = pairs.target, len(self.unigrams) + len(SPECIAL)
        classes = self.classes[text.tokens]
        tokens = np.insert(classes + len(SPECIAL), text.offsets.repeat(2)[1:-1], np.tile([START, END], len(text)))
        last, ngram = np.arange(len(tokens)), tokens + 1
        gains = self.gains[ngram].astype(np.float64)
        while len(last):  # lengthen every known n-gram by a word
            going = tokens[last] != END
            last = last[going] + 1
            found = find_sorted(self.keys, ngram[going] * symbols + tokens[last])
            last, ngram = last[found >= 0], found[found >= 0] + symbols + 1
            gains[last] += self.gains[ngram]
        whole = pairs.total(np.arange(len(text)).repeat(text.lengths + 2), gains)
        return np.stack([whole, pairs.total(pairs.translation, self.unigrams[classes])])


@dataclass(frozen=True, eq=False)
class ClassLanguageModels(SecondPassModel):
    """A reranking model of the log-probability of a translation's coarse and fine classes, by n-grams and unigrams."""

    kind = "class_lm"
    starting_weights: ClassVar = {"CoarseLM": 1.4, "CoarseUnigrams": -0.5, "FineLM": 1.5, "FineUnigrams": -0.8}

    models: list[ClassModel]

    @classmethod
    def fit(cls, training: TrainingPairs) -> Self:
        text, sizes = training.pairs.target, [size for group in _MODELS for size in group]
        return cls([ClassModel.fit(text, training.word_classes(text, classes), order) for classes, order in sizes])

    def features(self, pairs: SentencePairs) -> Floats:
        translations = len(pairs.target)
        scores = np.array([model.scores(pairs) for model in self.models])
        scores = scores.reshape(len(_MODELS), -1, 2, translations)  # [groups, their models, 2, translations]
        features: Floats = scores.mean(axis=1).reshape(-1, translations)
        return features

    def to_arrays(self) -> Arrays:
        arrays = Arrays()
        for number, model in enumerate(self.models):
            arrays |= prefixed(str(number), vars(model))
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls([ClassModel(**own) for own in numbered(arrays)])
