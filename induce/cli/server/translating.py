"""Translating a request's texts in small steps, each of which may run in another process."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from induce.cli.server.explanation import explanation
from induce.cli.server.queues import Queue, size_of
from induce.cli.server.service import Service
from induce.decode.search import MAX_PIECE, OutputRequest, in_groups
from induce.formats.catalogues.filling import Message
from induce.formats.html import TaggedHtml
from induce.localise.markup import words_with_spaces
from induce.localise.segmenter import Segmenter
from induce.localise.segments import Layout, Segment
from induce.localise.translation import Translation

Answer = dict[str, Any]  # for one text, as JSON

_SPLIT_TOGETHER = 2000  # characters of the texts whose k-best lists are held at once


@dataclass(frozen=True)
class Question:
    """What a request asks for each of its texts."""

    run: int
    alternatives: int
    is_explained: bool
    is_html: bool


@dataclass(frozen=True)
class _SplitText:
    """A text as the message that is translated, in its segments."""

    message: Message
    layout: Layout
    page: TaggedHtml | None


async def answers(queue: Queue, question: Question, texts: Sequence[str]) -> list[Answer]:
    """Return the answer for each text. No step decodes much more than one long sentence."""
    results = []
    with queue.joined(size_of(texts)) as run_step:
        for group in in_groups(texts, len, _SPLIT_TOGETHER):
            split, parts = await run_step(partial(_split, question, group)), []
            segments = (segment for text in split for segment in text.layout.segments())
            for together in in_groups(segments, lambda segment: len(segment.tokens), MAX_PIECE // 2):
                parts += await run_step(partial(_translated, question, together))
            results += await run_step(partial(_joined, question, split, parts))
    return results


def answer_of(found: Translation, alternatives: int = 0) -> Answer:
    """Return what the API says of a translation. Where there is none, its text is empty, and a fault says why."""
    answer = {
        "translatedText": found.best,
        "confidence": round(found.confidence, 3),
        "match": found.match,
        "unknown": found.unknown,
        "faults": found.faults or ("the grammar has no derivation of it",) * (not found.lines),
        "remarks": found.remarks,
    }
    return answer | ({"alternatives": list(dict.fromkeys(found.lines))[1:]} if alternatives else {})


def _split(question: Question, texts: list[str], service: Service) -> list[_SplitText]:
    segmenter = service.current(question.run).translator.segmenter
    pages = [_tagged(text, segmenter) if question.is_html else None for text in texts]
    messages = [Message(page.message if page else text) for page, text in zip(pages, texts, strict=True)]
    return list(map(_SplitText, messages, map(segmenter.split, messages), pages))


def _tagged(html: str, segmenter: Segmenter) -> TaggedHtml | None:
    """Parse HTML, unless the memory has a translation of it as it stands, markup and all."""
    page = TaggedHtml(html)
    segments = segmenter.split(Message(html)).segments() if segmenter.memory and page.message != html.strip() else []
    return None if any(each.exact_match and each.text == html for each in segments) else page


def _translated(question: Question, segments: list[Segment], service: Service) -> list[Translation]:
    wanted = OutputRequest(1 + question.alternatives, trees=question.is_explained)
    return list(service.runs[question.run].translator.translate_segments(segments, wanted, confidence=True))


def _joined(question: Question, texts: list[_SplitText], parts: list[Translation], service: Service) -> list[Answer]:
    served, remaining, results = service.runs[question.run], iter(parts), []
    for text in texts:
        own = {segment: next(remaining) for segment in text.layout.segments()}
        found = served.translator.whole(text.message, text.layout, own, 1 + question.alternatives)
        if _is_copy(own):  # LibreTranslate's clients read no confidence and no flags
            found = _withheld(found, "none of its words could be translated")
        answer = answer_of(_as_html(found, text.page) if text.page else found, question.alternatives)
        results.append(answer | (explanation(served, own) if question.is_explained else {}))
    return results


def _is_copy(parts: Mapping[Segment, Translation]) -> bool:
    """Return whether a text's translation only repeats its words, and most of them are flagged."""
    words = _words(" ".join(segment.text for segment in parts))
    flagged = _words(" ".join(word for found in parts.values() for word in found.unknown))
    is_repeated = all(_words(segment.text) <= _words(found.best) for segment, found in parts.items())
    return is_repeated and 2 * len(flagged) > len(words)


def _words(text: str) -> set[str]:
    return {word.strip().casefold() for word in words_with_spaces(text) if word[0].isalpha()}


def _withheld(found: Translation, fault: str) -> Translation:
    return replace(found, lines=[], confidence=0.0, faults=(*found.faults, fault))


def _as_html(found: Translation, page: TaggedHtml) -> Translation:
    """Return a message's translations as HTML. If the best has lost some markup, there are none."""
    lines = [page.as_html(line) for line in found.lines]
    if not lines or lines[0] is not None:
        return replace(found, lines=[line for line in lines if line is not None])
    return _withheld(found, "no translation keeps the markup")
