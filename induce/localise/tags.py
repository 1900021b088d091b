"""Putting pairs of tags around the translations of their words, by the links. They nest as they did in the source."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby, pairwise

from induce.corpus.text.splitting import whole_words
from induce.corpus.text.tokens import LOWER, detokenize
from induce.decode.search import Sources


@dataclass
class Wrap:
    """A pair of tags. Its places count the characters of the source that are not spaces."""

    opening: str
    start: int
    closing: str = ""
    end: int = 0
    children: "list[Wrap]" = field(default_factory=list)


def width_of(text: str) -> int:
    return len("".join(text.split()))


def token_bounds(tokens: Sequence[str], is_raw: bool) -> list[int]:
    """Where each token starts, and the last ends, in characters that are not spaces."""
    spelled = ("" if token == LOWER else detokenize([token]) for token in tokens) if is_raw else tokens
    return list(accumulate(map(width_of, spelled), initial=0))


def strays(links: Sources, source: list[int], wraps: list[Wrap]) -> int:
    """The words from outside a pair of tags that part its own. A pair that has none counts as two."""
    total = 0
    for wrap in wraps:
        is_inside = [[wrap.start <= source[at] < source[at + 1] <= wrap.end for at in own] for own in links]
        own = [place for place, each in enumerate(is_inside) if any(each)]
        total += sum(bool(each) and not any(each) for each in is_inside[own[0] : own[-1]]) if own else 2
        total += strays(links, source, wrap.children)
    return total


def wrapped(
    text: str, tokens: Sequence[str], links: Sources, source: list[int], wraps: list[Wrap], is_raw: bool
) -> str:
    """`text` is what the `tokens` spell, and `source` has the `token_bounds` of what they translate."""
    bounds, starts = token_bounds(tokens, is_raw), whole_words(tokens)[1]
    places = [place for place, character in enumerate(text) if not character.isspace()]
    words = []
    for first, last in pairwise(starts):
        if bounds[first] < min(bounds[last], len(places)):
            linked = [
                (source[at] + source[at + 1]) / 2
                for own in links[first:last]
                for at in own
                if source[at] < source[at + 1]
            ]
            words.append(_Word(places[bounds[first]], places[min(bounds[last], len(places)) - 1] + 1, linked))
    return _written(text, 0, len(text), words, wraps, max(source[-1], 1))


@dataclass(frozen=True)
class _Word:
    start: int  # in the translation
    end: int
    linked: list[float]  # the middle of each source word


def _written(text: str, start: int, end: int, words: list[_Word], wraps: list[Wrap], width: int) -> str:
    """A stretch of the text, which has these words. A pair that finds no word stands empty at its end."""
    free, placed, empty = [True] * len(words), [], ""
    for wrap in sorted(wraps, key=lambda wrap: wrap.end - wrap.start):
        if span := _best_span(words, free, wrap, width):
            free[span.start : span.stop] = [False] * len(span)
            placed.append((span, wrap))
        else:
            empty += wrap.opening + _written("", 0, 0, [], wrap.children, width) + wrap.closing
    parts = []
    for span, wrap in sorted(placed, key=lambda each: each[0].start):
        own = words[span.start : span.stop]
        inner = _written(text, own[0].start, own[-1].end, own, wrap.children, width)
        parts += [text[start : own[0].start], wrap.opening, inner, wrap.closing]
        start = own[-1].end
    return "".join([*parts, text[start:end], empty])


def _best_span(words: list[_Word], free: list[bool], wrap: Wrap, width: int) -> range:
    """The free stretch with the most words that are linked inside the pair, and the fewest linked only outside it."""
    gains = [
        2.0 if any(wrap.start <= at <= wrap.end for at in word.linked) else -1.0 if word.linked else -0.01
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
    # Its words have no link, so it takes a word that has none either, or else the one at about its place.
    expected = (wrap.start + wrap.end) / 2 / width * len(words)
    place = min((at for at in range(len(words)) if free[at]), key=lambda at: abs(at + 0.5 - expected) - 3 * gains[at])
    return range(place, place + 1)
