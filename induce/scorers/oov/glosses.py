"""The corpus as a dictionary: each source word with the translations that its word alignments give it."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import regex

from induce.arrays import Arrays, Ints, offsets_of
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.text import Text
from induce.corpus.text.tokens import GLUE, LOWER
from induce.formats.storage.archive import pack_strings, unpack_strings

_LONGEST_WORD, _LONGEST_GLOSS, _MOST_GLOSSES = 40, 3, 6  # characters; target words; of one word
_LETTERS = regex.compile(rf"\p{{L}}[\p{{L}}\p{{M}}'’\u200c\u200d]{{1,{_LONGEST_WORD - 1}}}")


def is_spelled(token: str) -> bool:
    """Return whether a token is a word of letters, and so no number, mark, placeholder or identifier."""
    return bool(_LETTERS.fullmatch(token))


@dataclass(frozen=True, eq=False)
class Glosses:
    """Source words in lower case, and their commonest translations."""

    words: list[str]
    totals: Ints  # [words]: the occurrences that have a gloss
    offsets: Ints  # [words + 1]: into the glosses, which are commonest first
    glosses: Text
    counts: Ints  # [glosses]

    @classmethod
    def of(cls, corpus: ParallelCorpus) -> "Glosses":
        """Count the glosses of a corpus. An occurrence of a word counts if it is a phrase pair by itself."""
        source, target = corpus.source, corpus.target
        position, start, end = _one_word_pairs(corpus)
        names = [
            word.lower() if is_spelled(word) else "" for word in (each.removesuffix(GLUE) for each in source.vocabulary)
        ]
        found: dict[str, Counter[tuple[str, ...]]] = {}
        for word, gloss in zip(source.tokens[position].tolist(), target.slices(start, end - start), strict=True):
            if names[word] and LOWER not in gloss and not gloss[0].startswith(GLUE):
                found.setdefault(names[word], Counter())[tuple(gloss)] += 1
        kept = [counts.most_common(_MOST_GLOSSES) for counts in found.values()]
        return cls(
            list(found),
            np.array([counts.total() for counts in found.values()], np.int64),
            offsets_of(np.array(list(map(len, kept)), np.int64)),
            Text.of(gloss for own in kept for gloss, _ in own),
            np.array([count for own in kept for _, count in own], np.int64),
        )

    def of_word(self, word: int) -> list[tuple[tuple[str, ...], int]]:
        """Return the glosses of a word, with their counts."""
        rows = range(self.offsets.item(word), self.offsets.item(word + 1))
        return [(tuple(self.glosses[row]), self.counts.item(row)) for row in rows]

    def to_arrays(self) -> Arrays:
        counts = {"totals": self.totals, "offsets": self.offsets, "counts": self.counts}
        return {"words": pack_strings(self.words)} | counts | self.glosses.to_arrays("glosses")

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Glosses":
        words, glosses = unpack_strings(arrays["words"]), Text.from_arrays(arrays, "glosses")
        return cls(words, arrays["totals"], arrays["offsets"], glosses, arrays["counts"])


def _one_word_pairs(corpus: ParallelCorpus) -> tuple[Ints, Ints, Ints]:
    """Return the source position of each one-word phrase pair, and the start and end of its target words."""
    source, target = corpus.links.T
    size, places = len(corpus.source.tokens), len(corpus.target.tokens)
    start, end = np.full(size, places), np.zeros(size, np.int64)
    np.minimum.at(start, source, target)
    np.maximum.at(end, source, target + 1)
    before = offsets_of(np.bincount(target, minlength=places))  # the links before each target position
    is_alone = before[end] - before[start] == np.bincount(source, minlength=size)
    position = np.flatnonzero((end > start) & (end - start <= _LONGEST_GLOSS) & is_alone)
    return position, start[position], end[position]
