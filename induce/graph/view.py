"""One language's side of the graph: the words of its phrases and contexts. Does not import torch."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from hashlib import blake2b

import numpy as np

from induce.arrays import Arrays, Ints, scramble
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text
from induce.formats.cdec.escape import escape
from induce.formats.storage.archive import pack_strings, unpack_strings
from induce.graph.class_mapping import WORDS, ClassMapping
from induce.piecewise import Rows, by_blocks, grouped, in_blocks, take
from induce.spill import joined_each

# A context word is one of these two, or 2 + its index in the vocabulary.
SENTENCE_START, SENTENCE_END = 0, 1
PADDING = ("<s>", "</s>")


@dataclass(frozen=True, eq=False)
class View:
    """The words, in one language, of a list of phrases and a list of contexts."""

    phrases: Text  # the distinct phrases of this language
    phrase: Ints  # for each phrase, its index in `phrases`
    context_vocabulary: list[str]
    context: Ints  # [contexts, 2 * window]: the words on the left, then those on the right
    mapping: ClassMapping = WORDS

    @classmethod
    def of(cls, text: Text, spans: Spans, window: int, mapping: ClassMapping = WORDS) -> "View":
        """Build a view with a phrase and a context for each span."""
        phrase_text, context_text = mapping.spell(text)
        phrase, first = grouped(len(spans.start), partial(_phrase_columns, phrase_text, spans))
        starts = take(spans.start, first)
        phrases = phrase_text.slices(starts, by_blocks(lambda start, row: spans.end[row] - start, starts, first))
        return cls(phrases, phrase, context_text.vocabulary, context_words(context_text, spans, window), mapping)

    def to_arrays(self) -> Arrays:
        own = {"phrase": self.phrase, "context": self.context, "vocabulary": pack_strings(self.context_vocabulary)}
        return own | self.phrases.to_arrays("phrases") | self.mapping.to_arrays()

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "View":
        phrases, vocabulary = Text.from_arrays(arrays, "phrases"), unpack_strings(arrays["vocabulary"])
        return cls(phrases, arrays["phrase"], vocabulary, arrays["context"], ClassMapping.from_arrays(arrays))

    def select(self, phrases: Ints, contexts: Ints) -> "View":
        """Return the view of the phrases and the contexts at the given indices."""
        return replace(self, phrase=take(self.phrase, phrases), context=take(self.context, contexts))

    def edge_words(self) -> dict[str, Ints]:
        """Return the first and the last word of each distinct phrase."""
        tokens, offsets = self.phrases.tokens, self.phrases.offsets
        return {"first": tokens[offsets[:-1]], "last": tokens[offsets[1:] - 1]}

    def phrase_features(self) -> dict[str, Ints]:
        """Return each phrase's first word, last word, whole text and length, as 64-bit keys that hold across texts."""
        text, words = self.phrases, _hashes(self.phrases.vocabulary)

        def features(phrases: Ints) -> list[Ints]:
            starts, ends = text.offsets[phrases], text.offsets[phrases + 1]
            whole, lengths = np.zeros(len(phrases), np.uint64), ends - starts
            for place in range(lengths.max(initial=0)):
                long = np.flatnonzero(lengths > place)
                whole[long] += scramble(words[text.tokens[starts[long] + place]] + np.uint64(place))
            first, last = words[text.tokens[starts]], words[text.tokens[ends - 1]]
            return [first, last, whole, lengths.clip(max=4).astype(np.uint64)]

        columns = joined_each(map(features, in_blocks(self.phrase)))
        return dict(zip(("first", "last", "phrase", "length"), columns, strict=True))

    def context_columns(self) -> Iterator[tuple[str, Ints]]:
        """Yield each slot's name in `context_features`, and its value in each context as a small integer."""
        return ((_word_feature(place), column) for place, column in enumerate(self.context.T))

    def context_features(self) -> dict[str, Ints]:
        """Return each context's words, and the context as a whole, as 64-bit hashes that hold across texts."""
        features: dict[str, Ints] = {"context": np.zeros(len(self.context), np.uint64)}
        for place, keys in enumerate(_hashes(self.context_names())[self.context.T]):
            features[_word_feature(place)] = keys
            features["context"] = scramble(features["context"]) + keys
        return features

    def context_names(self) -> list[str]:
        """Return the text of each context word id, escaped where a real word could be taken for padding."""
        return [*PADDING, *map(escape, self.context_vocabulary)]


def _phrase_columns(text: Text, spans: Spans, rows: Rows) -> Iterator[Ints]:
    """Yield columns that sort spans by their words. The first packs two words, and 0 is beyond a span's end."""
    starts, size = spans.start[rows], np.int64(len(text.vocabulary) + 1)
    lengths = spans.end[rows] - starts

    def word(place: int) -> Ints:
        words: Ints = (text.tokens.take(starts + place, mode="clip") + 1) * (place < lengths)
        return words

    yield word(0) * size + word(1)
    yield from map(word, range(2, lengths.max(initial=0)))


def _word_feature(place: int) -> str:
    return f"word{place}"


def _hashes(names: list[str]) -> Ints:
    return np.frombuffer(b"".join(blake2b(name.encode(), digest_size=8).digest() for name in names), "<u8")


def context_words(text: Text, spans: Spans, window: int) -> Ints:
    """Return the `window` words before and after each span, as [spans, 2 * window]."""
    return by_blocks(partial(_context_words, text, window), spans.start, spans.end)


def _context_words(text: Text, window: int, start: Ints, end: Ints) -> Ints:
    sentence = text.offsets.searchsorted(start, side="right")
    first, limit = text.offsets[sentence - 1], text.offsets[sentence]
    words = np.empty((len(sentence), 2 * window), np.int32)
    for step in range(window):
        left, right = start - window + step, end + step
        words[:, step] = np.where(left >= first, text.tokens.take(left, mode="clip") + 2, SENTENCE_START)
        words[:, window + step] = np.where(right < limit, text.tokens.take(right, mode="clip") + 2, SENTENCE_END)
    return words
