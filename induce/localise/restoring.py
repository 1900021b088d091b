"""Giving a segment's translation what was taken from the segment: tags, capitals, quotation marks, its accelerator."""

from collections.abc import Callable, Sequence

import regex

from induce.corpus.text.casing import upper
from induce.corpus.text.tokenizers import WordTokenizer
from induce.corpus.text.typography import Typography
from induce.decode.search import Sources
from induce.formats.placeholders import in_source_order
from induce.localise.corpus_statistics import CorpusStatistics
from induce.localise.markup import VERBATIM
from induce.localise.number_formats import target_forms, with_target_numbers
from induce.localise.segments import Segment
from induce.localise.tags import TagPair, source_bounds, with_tags

_HIDDEN_TAG = regex.compile(r"\{\0(\d+)\}")


def restored(segment: Segment, tokens: Sequence[str], links: Sources, statistics: CorpusStatistics) -> str:
    """Return the text of a segment's translation, in which only the protected spans are still placeholders."""
    tokenizers, conventions = statistics.tokenizers, statistics.conventions
    # The whole k-best list may have a wrong elision. A full form is right before some names, but not before a term.
    terms = {term.target[0] for term in segment.terms.values() if term.target}
    wrong = [at for at in conventions.wrong_elisions(tokens) if not tokens[at].isalpha() or tokens[at + 1] in terms]
    tokens = [conventions.other_forms[token] if place in wrong else token for place, token in enumerate(tokens)]
    text = tokenizers.detokenize(tokens, segment.text)
    if not any(map(str.isalnum, segment.text)):
        return text
    text = in_source_order(segment.text, text)
    text = tokens[0][0] + text[1:] if segment.is_inner and tokens and tokens[0][0].islower() else text
    tags = list[str]()
    if segment.tags:  # for now each tag is a placeholder too, so that nothing below changes it
        bounds = source_bounds(segment, is_raw=bool(tokenizers.source))
        text = with_tags(text, tokens, links, bounds, _hidden(segment.tags, tags), is_raw=bool(tokenizers.target))
    if isinstance(side := tokenizers.target, WordTokenizer):
        forms = target_forms(segment.text, tokenizers.source.language if tokenizers.source else "", side.language)
        forms = forms | conventions.decimal_forms(segment.tokens)
        text = _in_prose(text, lambda part: with_target_numbers(part, forms, conventions.zero))
        text = _in_prose(text, lambda part: upper(part, side.language)) if segment.in_capitals else text
        typography = side.typography or Typography()
        text = typography.applied(text, segment.text)
        text = typography.quoted(text, segment.quotes) if segment.quotes else text
    if segment.accelerator:
        kept = {place for found in VERBATIM.finditer(text) for place in range(*found.span())}
        text = segment.accelerator.put_into(text, lambda place: place not in kept)
    return _HIDDEN_TAG.sub(lambda found: tags[int(found[1])], text) if tags else text


def _hidden(pairs: list[TagPair], tags: list[str]) -> list[TagPair]:
    """Return the same pairs with a number in place of each tag, and append the tags themselves to `tags`."""
    hidden = []
    for pair in pairs:
        tags += [pair.opening, pair.closing]
        first, second = (f"{{\0{number}}}" for number in range(len(tags) - 2, len(tags)))
        hidden.append(TagPair(first, pair.start, second, pair.end, _hidden(pair.children, tags)))
    return hidden


def _in_prose(text: str, change: Callable[[str], str]) -> str:
    """Return a text with a change made to all but its placeholders and addresses."""
    parts, place = [], 0
    for found in VERBATIM.finditer(text):
        parts += [change(text[place : found.start()]), found[0]]
        place = found.end()
    return "".join([*parts, change(text[place:])])
