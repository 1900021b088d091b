"""Token annotators, which give each token a number, such as its class, that is comparable across texts."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import Self

import numpy as np

from induce.arrays import Arrays, Floats, Ints
from induce.corpus.text.signatures import shape
from induce.corpus.text.spelling import SpellingFeatures
from induce.corpus.text.text import Text
from induce.formats.storage.archive import pack_strings, unpack_strings
from induce.parts import Part
from induce.run.config.slots import family_of

_HASH_BYTES = 5  # few enough for `group_rows`, and enough for a million words to seldom collide
_PAIR_SMOOTHING = 0.1  # added to the count of each pair of classes


class Annotator(Part):
    """A fitted part that annotates the tokens of any text."""

    role = "annotator"

    def annotate(self, text: Text) -> Arrays:
        """Return, for each annotation by name, a non-negative number for each token."""
        raise NotImplementedError


def spelled(annotation: str, text: Text) -> Ints:
    """Return an annotation that needs no fitting: a hash of each token's word, shape, suffix or prefix."""
    family, size = family_of(annotation)
    words = text.vocabulary
    if family == "shape":
        words = list(map(shape, words))
    elif size:
        words = [word[-size:] if family == "suffix" else word[:size] for word in words]
    digests = (blake2b(word.encode(), digest_size=_HASH_BYTES).digest() for word in words)
    return np.array([int.from_bytes(digest) for digest in digests], np.int64)[text.tokens]


@dataclass(frozen=True, eq=False)
class WordClasses(Annotator):
    """An annotator that gives each token its class in several hard clusterings of one vocabulary.

    An unknown word takes the class of its lower-case form. Failing that, each of its tokens takes the class that best
    fits its spelling and the classes of its two neighbours, as a word seen once did in training.
    """

    kind = "word_classes"

    words: list[str]
    sizes: Ints  # [clusterings]
    classes: Ints  # [clusterings, words]
    affinities: list[Floats]  # for each clustering, the PMI of adjacent classes; the last class is the boundary

    @classmethod
    def of(cls, text: Text, sizes: list[int], classes: list[Ints]) -> Self:
        """Build the annotator from clusterings of a text's words, with the class bigram statistics of that text."""
        left, right, counts = text.bigrams()
        affinities = []
        for size, own in zip(sizes, classes, strict=True):
            own, pairs = np.append(own, size), np.full((size + 1, size + 1), _PAIR_SMOOTHING)
            np.add.at(pairs, (own[left], own[right]), counts)
            affinities.append(np.log(pairs * pairs.sum() / np.outer(pairs.sum(axis=1), pairs.sum(axis=0))))
        return cls(text.vocabulary, np.array(sizes), np.stack(classes), affinities)

    def annotate(self, text: Text) -> Arrays:
        ids = self._ids
        rows = np.array([ids.get(word, ids.get(word.lower(), -1)) for word in text.vocabulary], np.int64)
        classes = self.classes[:, rows][:, text.tokens]  # [clusterings, tokens]
        if len(unknown := np.flatnonzero(rows[text.tokens] < 0)):
            self._classify_unknown(text, unknown, classes)
        return {f"class{size}": own for size, own in zip(self.sizes.tolist(), classes, strict=True)}

    def _classify_unknown(self, text: Text, positions: Ints, classes: Ints) -> None:
        """Fill in the classes of the unknown words at `positions`. Unknown neighbours are classed by spelling."""
        words, word = np.unique(text.tokens[positions], return_inverse=True)
        values = self._spelling.numbered([text.vocabulary[each] for each in words.tolist()])
        starts, ends = np.isin(positions, text.offsets), np.isin(positions + 1, text.offsets)
        for size, known, affinity, own in zip(self.sizes.tolist(), self.classes, self.affinities, classes, strict=True):
            scores = self._spelling.scores(values, known, size)[word]  # [positions, classes]
            own[positions] = scores.argmax(axis=1)
            left = np.where(starts, size, own[positions - 1])
            right = np.where(ends, size, own.take(positions + 1, mode="clip"))
            own[positions] = (scores + affinity[left, :size] + affinity[:size, right].T).argmax(axis=1)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    @cached_property
    def _spelling(self) -> SpellingFeatures:
        return SpellingFeatures.of(self.words)

    def to_arrays(self) -> Arrays:
        arrays: Arrays = {f"affinities{size}": own for size, own in zip(self.sizes, self.affinities, strict=True)}
        return arrays | {"words": pack_strings(self.words), "sizes": self.sizes, "classes": self.classes}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        affinities = [arrays[f"affinities{size}"] for size in arrays["sizes"]]
        return cls(unpack_strings(arrays["words"]), arrays["sizes"], arrays["classes"], affinities)
