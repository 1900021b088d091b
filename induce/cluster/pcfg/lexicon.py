"""The terminals of a PCFG: the frequent words of a text, and word classes that stand for all other words.

    P(word | preterminal) = P(terminal | preterminal) * P(word | terminal)

The second factor is 1 for a frequent word. In a class it is a relative frequency, with Witten-Bell's share left for
unknown words, which count as one event. Case and the tokenizer's joiner marks are ignored.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from induce.arrays import Arrays, Floats, Ints, offsets_of
from induce.cluster.pcfg.punctuation import is_punctuation
from induce.corpus.text.spelling import SpellingFeatures
from induce.corpus.text.text import Text
from induce.corpus.text.tokens import GLUE
from induce.formats.treebanks.trees import unescape_word
from induce.graph.annotators import WordClasses

CLASSES = (16, 32, 64)  # the sizes of the clusterings whose classes are a word's features
RARE_CLASSES = 128  # the size of the one whose classes are terminals
_LEAST_PUNCTUATION = 0.01  # of the tokens


def normalised(text: Text) -> Text:
    """Return a text in lower case, without joiner marks or a treebank's escapes, and with no unused word."""
    words = Text.of([unescape_word(word.strip(GLUE) or word).lower()] for word in text.vocabulary)
    return Text(words.vocabulary, words.tokens[text.tokens], text.offsets).compacted()


def clusterings(text: Text, sizes: tuple[int, ...], seed: tuple[int, ...]) -> list[Ints]:
    """Cluster a text's words once for each size, and return each word's class in each clustering."""
    from induce.corpus.text.exchange import word_classes  # late, since translating does without Numba

    spelling = SpellingFeatures.of(text.vocabulary)
    return [word_classes(text, size, (*seed, size), spelling) for size in sizes]


@dataclass(frozen=True, eq=False)
class Lexicon:
    """A mapping from words to terminals. The first terminals are the classes, and the frequent words follow."""

    classes: WordClasses  # of the training words, in one clustering
    counts: Ints  # [training words]
    min_count: int  # of a word that is a terminal

    @classmethod
    def fit(cls, text: Text, min_count: int, seed: tuple[int, ...]) -> Self:
        """Build the lexicon of a `normalised` text."""
        classes = WordClasses.of(text, [RARE_CLASSES], clusterings(text, (RARE_CLASSES,), seed))
        return cls(classes, np.bincount(text.tokens), min_count)

    @property
    def words(self) -> list[str]:
        return self.classes.words

    @property
    def names(self) -> list[str]:
        """The name of each terminal: `<class N>`, or the word."""
        frequent = np.flatnonzero(self.counts >= self.min_count).tolist()
        return [f"<class {number}>" for number in range(self._class_count)] + [self.words[word] for word in frequent]

    @cached_property
    def of_words(self) -> Ints:
        """The terminal of each training word."""
        frequent = self.counts >= self.min_count
        terminals: Ints = np.where(frequent, self._class_count + frequent.cumsum() - 1, self.classes.classes[0])
        return terminals

    @cached_property
    def frequencies(self) -> Floats:
        """The training count of each terminal, plus 1 so that an empty class can stand for an unknown word."""
        counts: Floats = np.bincount(self.of_words, self.counts, self._class_count) + 1
        return counts

    @cached_property
    def has_punctuation(self) -> bool:
        """Whether the training text had enough punctuation for a grammar to learn where it goes."""
        is_mark = np.array(list(map(is_punctuation, self.words)), bool)
        return bool(self.counts[is_mark].sum() >= _LEAST_PUNCTUATION * self.counts.sum())

    def terminals(self, text: Text) -> tuple[Ints, Floats]:
        """Return the terminal of each token of any text, and log P(word | terminal)."""
        text = normalised(text)
        word = np.array([self._ids.get(word, -1) for word in text.vocabulary], np.int64)[text.tokens]
        (classes,) = self.classes.annotate(text).values()
        terminal = np.where(word < 0, classes, self.of_words[word])
        types = np.bincount(self.of_words, minlength=self._class_count) + 1
        count = np.where(word < 0, types[terminal], self.counts[word])
        share = count / (self.frequencies - 1 + types)[terminal]
        return terminal, np.where(terminal < self._class_count, np.log(share), 0)

    def features(self, text: Text, seed: tuple[int, ...]) -> Floats:
        """Return the share of each terminal's tokens in each class of several clusterings of the training text."""
        features = np.zeros((len(self.frequencies), sum(CLASSES)))  # [terminals, classes]
        for first, classes in zip(offsets_of(np.array(CLASSES)), clusterings(text, CLASSES, seed), strict=False):
            np.add.at(features, (self.of_words, first + classes), self.counts)
        features /= (self.frequencies - 1).clip(min=1)[:, None]
        return features

    def draw(self, terminal: int, random: np.random.Generator) -> str:
        """Draw one of a terminal's training words, by their frequencies."""
        words = np.flatnonzero(self.of_words == terminal)
        if not len(words):
            return "<unknown>"
        return self.words[int(random.choice(words, p=self.counts[words] / self.counts[words].sum()))]

    @property
    def _class_count(self) -> int:
        return int(self.classes.sizes[0])

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    def to_arrays(self) -> Arrays:
        return self.classes.to_arrays() | {"counts": self.counts, "min_count": np.array(self.min_count)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(WordClasses.from_arrays(arrays), arrays["counts"], int(arrays["min_count"]))
