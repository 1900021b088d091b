"""Replacing words by their classes in a graph's phrases or contexts."""

from dataclasses import dataclass, field

import numpy as np

from induce.arrays import Arrays
from induce.corpus.text.text import Text
from induce.formats.storage.archive import pack_strings, unpack_strings
from induce.piecewise import take
from induce.run.config.clustering import GraphConfig


@dataclass(frozen=True, eq=False)
class ClassMapping:
    """A class for each word, and whether phrases and contexts use the classes. By default both keep their words."""

    classes: dict[str, int] = field(default_factory=dict)
    in_phrases: bool = False
    in_contexts: bool = False

    @classmethod
    def fit(cls, text: Text, settings: GraphConfig, seed: int) -> "ClassMapping":
        """Return the mapping that `graph.phrase_units` and `graph.context_units` ask for, inducing any classes."""
        if not settings.uses_classes():
            return cls()
        from induce.corpus.text.exchange import word_classes  # late, since labelling new text does without Numba

        classes = dict(zip(text.vocabulary, word_classes(text, settings.classes, seed).tolist(), strict=True))
        return cls(classes, settings.phrase_units == "classes", settings.context_units == "classes")

    def spell(self, text: Text) -> tuple[Text, Text]:
        """Return the text as it appears in phrases, and as it appears in contexts."""
        in_classes = self._replaced(text) if self.in_phrases or self.in_contexts else text
        return in_classes if self.in_phrases else text, in_classes if self.in_contexts else text

    def _replaced(self, text: Text) -> Text:
        """Return the text with each word replaced by its class. Unknown words share an extra class, `C?`."""
        names = [*(f"C{number}" for number in range(max(self.classes.values(), default=-1) + 1)), "C?"]
        classes = np.array([self.classes.get(word, len(names) - 1) for word in text.vocabulary], np.int32)
        return Text(names, take(classes, text.tokens), text.offsets)

    def to_arrays(self) -> Arrays:
        return {
            "classed_words": pack_strings(list(self.classes)),
            "word_classes": np.array(list(self.classes.values()), np.int32),
            "classes_in": np.array([self.in_phrases, self.in_contexts]),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "ClassMapping":
        classes = dict(zip(unpack_strings(arrays["classed_words"]), arrays["word_classes"].tolist(), strict=True))
        return cls(classes, *arrays["classes_in"].tolist())


WORDS = ClassMapping()
