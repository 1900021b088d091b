"""Projecting pairs of tags onto a translation through its word alignment. They nest as they did in the source."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby, pairwise

from induce.corpus.text.splitting import whole_words
from induce.corpus.text.tokens import LOWER, detokenize
from induce.decode.search import Sources
from induce.systems.search import Sentence


@dataclass
class TagPair:
    """A pair of tags. Its places count the characters of the source that are not spaces."""

    opening: str
    start: int
    closing: str = ""
    end: int = 0
    children: "list[TagPair]" = field(default_factory=list)


def width_of(text: str) -> int:
    """Return the number of characters that are not spaces."""
    return len("".join(text.split()))


def token_bounds(tokens: Sequence[str], is_raw: bool) -> list[int]:
    """Return where each token starts, and the last ends, in characters that are not spaces."""
    spelled = ("" if token == LOWER else detokenize([token]) for token in tokens) if is_raw else tokens
    return list(accumulate(map(width_of, spelled), initial=0))


def source_bounds(sentence: Sentence, is_raw: bool) -> list[int]:
    """Return the `token_bounds` of a source sentence, in which a term is as wide as its words."""
    return list(accumulate((token_bounds(words, is_raw)[-1] for words in sentence.source_words()), initial=0))


def intruders(links: Sources, source: list[int], pairs: list[TagPair]) -> int:
    """Count the target words from outside a pair of tags that lie among its own. A pair with none counts as two."""
    total = 0
    for pair in pairs:
        is_inside = [[pair.start <= source[at] < source[at + 1] <= pair.end for at in own] for own in links]
        own = [place for place, each in enumerate(is_inside) if any(each)]
        total += sum(bool(each) and not any(each) for each in is_inside[own[0] : own[-1]]) if own else 2
        total += intruders(links, source, pair.children)
    return total


def with_tags(
    text: str, tokens: Sequence[str], links: Sources, source: list[int], pairs: list[TagPair], is_raw: bool
) -> str:
    """Put pairs of tags into the `text` that the `tokens` spell. `source` has the `source_bounds` of their source."""
    bounds, starts = token_bounds(tokens, is_raw), whole_words(tokens)[1]
    places = [place for place, character in enumerate(text) if not character.isspace()]
    words = []
    for first, last in pairwise(starts):
        if bounds[first] < min(bounds[last], len(places)):
            aligned = [
                (source[at] + source[at + 1]) / 2
                for own in links[first:last]
                for at in own
                if source[at] < source[at + 1]
            ]
            words.append(_Word(places[bounds[first]], places[min(bounds[last], len(places)) - 1] + 1, aligned))
    return _written(text, 0, len(text), words, pairs, max(source[-1], 1))


@dataclass(frozen=True)
class _Word:
    start: int  # in the translation
    end: int
    aligned: list[float]  # the middle of each source word


def _written(text: str, start: int, end: int, words: list[_Word], pairs: list[TagPair], width: int) -> str:
    """Return the stretch of the text that has these words, with tags. A pair with no word stands empty at its end."""
    free, placed, empty = [True] * len(words), [], ""
    for pair in sorted(pairs, key=lambda pair: pair.end - pair.start):
        if span := _best_span(words, free, pair, width):
            free[span.start : span.stop] = [False] * len(span)
            placed.append((span, pair))
        else:
            empty += pair.opening + _written("", 0, 0, [], pair.children, width) + pair.closing
    parts = []
    for span, pair in sorted(placed, key=lambda each: each[0].start):
        own = words[span.start : span.stop]
        inner = _written(text, own[0].start, own[-1].end, own, pair.children, width)
        parts += [text[start : own[0].start], pair.opening, inner, pair.closing]
        start = own[-1].end
    return "".join([*parts, text[start:end], empty])


def _best_span(words: list[_Word], free: list[bool], pair: TagPair, width: int) -> range:
    """Return the free stretch with the most words aligned inside the pair, and the fewest aligned only outside it."""
    gains = [
        2.0 if any(pair.start <= at <= pair.end for at in word.aligned) else -1.0 if word.aligned else -0.01
        for word in words
    ]
    best, span = 0.0, range(0)
    for is_free, run in groupby(range(len(words)), free.__getitem__):
        total, first = 0.0, -1
        for place in run if is_free else ():
            total, first = (total + gains[place], first) if total > 0 else (gains[place], place)
            if total > best:
                best, span = total, range(first, place + 1)
    if span or not any(free):
        return span
    # Its words are unaligned, so it takes an unaligned word, or else the one at about its place.
    expected = (pair.start + pair.end) / 2 / width * len(words)
    place = min((at for at in range(len(words)) if free[at]), key=lambda at: abs(at + 0.5 - expected) - 3 * gains[at])
    return range(place, place + 1)
