"""Splitting a user's text into segments, each with its tokens, protected spans, terms and fuzzy-match phrases."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import regex

from induce.corpus.text.accelerators import without_accelerator
from induce.corpus.text.tokenizers import Tokenizers, WordTokenizer
from induce.corpus.text.tokens import detokenize, tokenize
from induce.corpus.text.typography import PAIRS, QUOTES
from induce.formats.catalogues.filling import Message
from induce.localise.code_spans import may_be_prose
from induce.localise.conventions import is_count
from induce.localise.corpus_statistics import CorpusStatistics, seeds_of
from induce.localise.glossary import Glossary
from induce.localise.long_sentences import with_long_sentences_cut
from induce.localise.markup import (
    VERBATIM,
    Break,
    Item,
    MarkupReader,
    Protected,
    Tag,
    apostrophe_of,
    paired,
    placeholder,
)
from induce.localise.memory import ExactMatch, Memory
from induce.localise.recasing import is_in_capitals
from induce.localise.segments import Layout, Segment
from induce.localise.tags import TagPair, width_of

_LINE_LAYOUT = regex.compile(r"(^\s+|(?<!\s)\s*[\n\r\t]\s*|(?<!\s)\s+$)")
_USUAL_CONTRACTION = 100  # occurrences, from which a contraction has rules enough of its own


@dataclass(frozen=True)
class Segmenter:
    """Splits the texts of one run's source language.

    Attributes:
        statistics: With them, markup is read and case is normalised. Without, a segment is a line as it stands.
        has_stored_translation: Whether the system answers some tokens with a training pair, markup and all.
    """

    tokenizers: Tokenizers
    statistics: CorpusStatistics | None = None
    memory: Memory | None = None
    glossary: Glossary | None = None
    has_stored_translation: Callable[[Sequence[str]], bool] | None = None

    def split(self, given: str | Message) -> Layout:
        """Split a line, whose outer spaces mean nothing, or a message, which keeps them and is cut into sentences."""
        is_message, is_stored = isinstance(given, Message), self.has_stored_translation
        message = (
            given._replace(text=unicodedata.normalize("NFC", given.text))
            if isinstance(given, Message)
            else Message(given)
        )
        text = message.text
        if match := self._exact_match(message):
            keeps_breaks = "\n" in text.strip() or (is_message and match.is_correction)
            match = match if keeps_breaks else _on_one_line(match)
            tokens = self.tokenizers.source_tokens(text)
            segment = Segment(tokens, text=text, exact_match=match)
            return Layout(_with_outer_spaces(text, segment) if is_message else [segment])

        if not self.statistics or (is_stored and is_stored(self.tokenizers.source_tokens(text))):
            return self._lines(text) if is_message else Layout([self._as_it_stands(text, text)])

        reader = MarkupReader(self.statistics.recaser, in_sentences=is_message)
        items = reader.read(self.statistics.conventions.masked(text if is_message else text.rstrip()))
        if is_message:
            return Layout(self._short_pieces(items, text), apostrophe_of(text))
        pieces = list(self._pieces(items, text))
        if all(isinstance(each, str) for each in (*items, *pieces)):  # punctuation alone may have a translation
            return Layout([self._as_it_stands(text, text)])
        is_indented = isinstance(items[0], str) and isinstance(pieces[0], str) and pieces[0].isspace()
        return Layout(pieces[is_indented:], apostrophe_of(text))

    def _lines(self, text: str) -> Layout:
        """Split a message at its line breaks and tabs alone, and cut the lines that are too long."""
        pieces = list[str | Segment]()
        for place, line in enumerate(_LINE_LAYOUT.split(text)):
            if place % 2:  # white space
                pieces.append(line)
                continue
            for part in with_long_sentences_cut([line]):
                if part and isinstance(part, str):
                    pieces += _with_outer_spaces(part, self._as_it_stands(part.strip(), text))
        return Layout(self._spaced(filter(None, pieces)))

    def _spaced(self, pieces: Iterable[str | Segment]) -> list[str | Segment]:
        """Put a space between segments that touch, as Chinese sentences do, unless the target is written with none."""
        target, spaced = self.tokenizers.target, list[str | Segment]()
        has_spaces = not (isinstance(target, WordTokenizer) and target.unspaced)
        for piece in pieces:
            if has_spaces and spaced and isinstance(piece, Segment) and isinstance(spaced[-1], Segment):
                spaced.append(" ")
            spaced.append(piece)
        return spaced

    def _as_it_stands(self, text: str, whole: str) -> Segment:
        return self._looked_up(Segment((), text=text), whole)

    def _pieces(self, items: list[Item], whole: str, is_inner: bool = False) -> Iterator[str | Segment]:
        """Yield a segment for each stretch between two breaks that has words. `whole` is the entire text."""
        stretch: list[Item] = []
        for item in [*paired(items), Break("")]:
            if not isinstance(item, Break):
                stretch.append(item)
                continue
            if any(map(self._has_words, stretch)):
                yield from filter(None, self._segment(stretch, whole, is_inner))
            else:
                yield from filter(None, (piece for each in stretch for piece in self._verbatim(each, whole)))
            yield from filter(None, self._verbatim(item, whole))
            stretch = []

    def _short_pieces(self, items: list[Item], whole: str, is_inner: bool = False) -> list[str | Segment]:
        """Return the pieces of a message or of its branches, in which no segment is very long."""
        return self._spaced(self._pieces(list(with_long_sentences_cut(items)), whole, is_inner))

    def _has_words(self, item: Item) -> bool:
        """Return whether an item needs a segment: it is prose, or a copied span that is flagged as it may be."""
        assert self.statistics
        if isinstance(item, Protected) and isinstance(span := item.items[0], Break):
            return may_be_prose(span.text, self.statistics.recaser.knows)
        return isinstance(item, str) and any(map(str.isalpha, VERBATIM.sub("", item)))

    def _verbatim(self, item: Item, whole: str) -> list[str | Segment]:
        if isinstance(item, Protected):
            return self._short_pieces(item.items, whole, is_inner=True)
        assert self.statistics
        return [self.statistics.conventions.unmasked(item if isinstance(item, str) else item.text)]

    def _segment(self, items: list[Item], whole: str, is_inner: bool) -> list[str | Segment]:
        """Return the segment of a stretch with no breaks, between the spaces that are around it."""
        assert self.statistics
        conventions = self.statistics.conventions
        parts, protected, width = list[str](), list[Layout](), 0
        open_pairs = [outermost := TagPair("", 0)]
        for item in items:
            if isinstance(item, Tag) and item.closes:
                pair = open_pairs.pop()
                pair.closing, pair.end = conventions.unmasked(item.text), width
            elif isinstance(item, Tag):
                open_pairs[-1].children.append(pair := TagPair(conventions.unmasked(item.text), width))
                open_pairs.append(pair)
            else:
                if isinstance(item, str):
                    parts.append(self._written_out(conventions.unmasked(item)))
                else:
                    protected.append(Layout(self._verbatim(item, whole)))
                    parts.append(placeholder(len(protected) - 1, is_count(protected[-1].source())))
                width += width_of(parts[-1])
        text = "".join(parts)
        segment = self._normalised(Segment((), text=text.strip(), protected=protected, tags=outermost.children))
        segment = replace(segment, is_inner=is_inner and not segment.text[0].isupper())
        return _with_outer_spaces(text, self._looked_up(segment, whole))

    def _written_out(self, text: str) -> str:
        """Return a text with "isn't" as "is not", and "de-select" as "deselect", unless the corpus finds them usual."""
        assert self.statistics
        count = self.statistics.recaser.count
        return seeds_of(self.tokenizers.source).expanded(text, lambda word: count(word) >= _USUAL_CONTRACTION)

    def _normalised(self, segment: Segment) -> Segment:
        """Take away a segment's accelerator, the quotation marks around it, and its unusual case."""
        text, side = segment.text, self.tokenizers.source
        if not (isinstance(side, WordTokenizer) and self.statistics) or (self.glossary and self.glossary.has(text)):
            return segment
        recaser, conventions = self.statistics.recaser, self.statistics.conventions
        if not segment.tags:  # their places count every character
            target = self.tokenizers.target
            can_quote = isinstance(target, WordTokenizer) and target.typography
            if can_quote and text[0] + text[-1] in PAIRS and sum(mark in QUOTES for mark in text) == 2:
                segment, text = replace(segment, quotes=text[0] + text[-1]), text[1:-1].strip()
            plain, accelerator = without_accelerator(text, recaser.knows)
            # A run whose training text kept its accelerators may know a word only with the mark.
            if (
                accelerator
                and accelerator.mark not in conventions.letters
                and recaser.unknown_in(tokenize(text)) >= recaser.unknown_in(tokenize(plain))
            ):
                segment, text = replace(segment, accelerator=accelerator), plain
        tokens = side.words(text)
        if (recased := recaser.recased(tokens)) != tokens:
            segment = replace(segment, in_capitals=is_in_capitals(tokens) and conventions.keeps_capitals)
            text = detokenize(side.casing.restore(recased) if side.casing else recased, side.unspaced)
        return replace(segment, text=text)

    def _looked_up(self, segment: Segment, whole: str) -> Segment:
        """Give a segment its tokens, with its exact match, or else its terms and fuzzy-match phrases."""
        tokens = self.tokenizers.source_tokens(segment.text)
        may_match = replace(segment, tags=[]).is_plain and segment.text != whole  # tags can be projected onto a match
        if may_match and (match := self._exact_match(Message(segment.text))):
            return replace(segment, tokens=tokens, exact_match=_on_one_line(match))
        tokens, terms = self.glossary.with_placeholders(tokens) if self.glossary else (tokens, {})
        phrases, similarity = self.memory.fuzzy_phrases(tokens) if self.memory else ({}, 0.0)
        return replace(segment, tokens=tokens, terms=terms, fuzzy_phrases=phrases, similarity=similarity)

    def _exact_match(self, message: Message) -> ExactMatch | None:
        """Return the memory's exact match, if it obeys the glossary. A person's own correction need not."""
        match = self.memory.exact_match(message) if self.memory else None
        if not match or match.is_correction or not self.glossary:
            return match
        return match if self.glossary.is_obeyed(self.tokenizers.source_tokens(message.text), match.target) else None


def _on_one_line(match: ExactMatch) -> ExactMatch:
    return match._replace(target=" ".join(match.target.splitlines()))


def _with_outer_spaces(text: str, segment: Segment) -> list[str | Segment]:
    return [text[: len(text) - len(text.lstrip())], segment, text[len(text.rstrip()) :]]
