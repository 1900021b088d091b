"""Marker words, and the chunks that they open (Gough and Way, 2004).

The Marker Hypothesis (Green, 1979) is that every language has a closed set of words, such as determiners and
prepositions, which signal the grammatical context that they appear in.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import regex

from induce.arrays import Ints, Mask, distinct, ranges
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text
from induce.corpus.text.tokens import GLUE
from induce.errors import InputError, excerpt
from induce.formats.markers import read_marker_lists

NO_TAG = ""
WITHIN_CHUNK, WHOLE_CHUNKS, CROSSING = range(3)
_LETTER = regex.compile(r"[\p{L}\p{N}]")


def marker_form(word: str) -> str:
    """Normalise a word as marker lists spell it: case-folded, without GLUE, and with a straight apostrophe."""
    return word.strip(GLUE).casefold().replace("’", "'")


def is_punctuation(word: str) -> bool:
    """Return whether a token has no letter or digit. A hyphen or slash inside a word is not punctuation."""
    return not (_LETTER.search(word) or (word.startswith(GLUE) and word.endswith(GLUE)))


@dataclass(frozen=True, eq=False)
class Markers:
    """The marker words of a language, each with a tag such as DET or PREP."""

    tags: dict[str, str]  # by `marker_form`
    closing: bool = False  # markers end their chunks, as postpositions do

    @classmethod
    def read(cls, path: Path) -> "Markers":
        lists, closing = read_marker_lists(path)
        tags: dict[str, str] = {}
        for tag, words in lists:
            for word in words:
                if tags.setdefault(marker_form(word), tag) != tag:
                    raise InputError(f"{path} has {excerpt(word)} as {tags[marker_form(word)]} and as {tag}. Keep one")
        return cls(tags, closing)

    def tag(self, word: str) -> str:
        """Return a word's marker tag, or NO_TAG. A token such as l'effet has the tag of its elided marker."""
        form = marker_form(word)
        return self.tags.get(form) or self.tags.get("".join(form.partition("'")[:2]), NO_TAG)


@dataclass(frozen=True, eq=False)
class MarkedText:
    """A text with its marker tags and marker chunks."""

    text: Text
    markers: Markers

    @cached_property
    def word_tags(self) -> Ints:
        """The marker tag of each word of the vocabulary, as an array of strings."""
        return np.array([self.markers.tag(word) for word in self.text.vocabulary], object)

    @cached_property
    def tags(self) -> Ints:
        """The marker tag of each token, as an array of strings."""
        return self.word_tags.take(self.text.tokens)

    @cached_property
    def is_marker(self) -> Mask:
        """A mask of the tokens that are marker words. l'effet has a tag, but is a content word."""
        words = np.array([marker_form(word) in self.markers.tags for word in self.text.vocabulary], bool)
        return words.take(self.text.tokens)

    @cached_property
    def is_content(self) -> Mask:
        """A mask of the tokens that are neither markers nor punctuation."""
        punctuation = np.array(list(map(is_punctuation, self.text.vocabulary)), bool)
        content: Mask = ~(self.is_marker | punctuation[self.text.tokens])
        return content

    @cached_property
    def chunks(self) -> Spans:
        """The marker chunks. Each holds a content word, and runs up to the next marker that follows a content word.

        Punctuation is in no chunk. Markers that no other word follows stay with the chunk before them.
        """
        marked, size = (self.word_tags != NO_TAG).take(self.text.tokens), len(self.text.tokens)
        if not self.markers.closing:
            return _chunks(marked, self.is_content, self.text.offsets)
        # Markers that close their chunks open them in the reversed text.
        mirrored = _chunks(marked[::-1], self.is_content[::-1], size - self.text.offsets)
        return Spans(size - mirrored.end[::-1], size - mirrored.start[::-1])

    def fit(self, spans: Spans) -> Ints:
        """Classify each span as WHOLE_CHUNKS if it cuts no chunk, and otherwise as WITHIN_CHUNK or CROSSING."""
        joined = np.zeros(len(self.text.tokens) + 1, bool)  # whether a word is in the chunk of the one before it
        joined[ranges(self.chunks.start + 1, self.chunks.lengths - 1)[1]] = True
        piece = (~joined).cumsum()
        cut = np.where(piece[spans.start] == piece[spans.end - 1], WITHIN_CHUNK, CROSSING)
        return np.where(joined[spans.start] | joined[spans.end], cut, WHOLE_CHUNKS).astype(np.int16)

    def marker_positions(self, spans: Spans) -> Ints:
        """Return where each span's marker would be: its first position, or its last if markers end their chunks."""
        return spans.end - 1 if self.markers.closing else spans.start


def _chunks(marked: Mask, content: Mask, offsets: Ints) -> Spans:
    """Return the chunks of a text whose markers begin their chunks."""
    punctuation = np.flatnonzero(~(marked | content))
    stops = distinct(offsets, punctuation, punctuation + 1)  # no chunk crosses one
    # Cut there, and before each marker that follows a content word.
    cuts = distinct(stops, 1 + np.flatnonzero(content[:-1] & marked[1:]))
    # A piece with a content word starts a chunk, which runs to the next such piece or stop.
    content_before = np.append(0, content.cumsum())[cuts]
    starts = cuts[:-1][np.diff(content_before) > 0]
    ends = distinct(stops, starts)
    return Spans(starts, ends[ends.searchsorted(starts, "right")])
