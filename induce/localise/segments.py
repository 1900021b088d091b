"""A text as the segments that are translated, and the literal text around them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import regex

from induce.corpus.text.accelerators import Accelerator
from induce.localise.code_spans import may_be_prose
from induce.localise.markup import OUR_PLACEHOLDER
from induce.localise.memory import ExactMatch
from induce.localise.tags import TagPair
from induce.systems.search import Sentence

_STARTS_QUOTATION = regex.compile(r"(?<!')'(?=\{|#|$)")  # the apostrophes that would, in an ICU message
_APOSTROPHE = regex.compile(r"<[^<>]*+>(*SKIP)(*FAIL)|(?<!\\)'+")  # all that are not in a tag or after a backslash


@dataclass(frozen=True, eq=False, kw_only=True)
class Segment(Sentence):
    """A stretch of a text that is translated as one sentence, with all that was taken from it for the search.

    Attributes:
        text: Its text, with no paired tags, and with a placeholder for each protected span.
        protected: What each placeholder stands for. An ICU message has segments of its own.
        tags: Its outermost pairs of tags.
        accelerator: Its keyboard accelerator.
        in_capitals: Whether it was written in capitals, which `text` no longer is.
        quotes: The pair of quotation marks that enclosed all of it.
        is_inner: Whether it is a branch within a sentence, whose translation gains no capital.
        exact_match: Its translation in the memory, which needs no search.
        similarity: That of its closest fuzzy match, from 0 to 1.
    """

    text: str
    protected: "list[Layout]" = field(default_factory=list)
    tags: list[TagPair] = field(default_factory=list)
    accelerator: Accelerator | None = None
    in_capitals: bool = False
    quotes: str = ""
    is_inner: bool = False
    exact_match: ExactMatch | None = None
    similarity: float = 0.0

    @property
    def is_plain(self) -> bool:
        """Whether nothing was taken from the segment."""
        return not (self.protected or self.tags or self.accelerator or self.in_capitals or self.quotes)

    def copied_prose(self, knows: Callable[[str], bool]) -> list[str]:
        """Return the protected spans that may be prose after all, being known words joined as in "width/height"."""
        spans = (span.pieces[0] for span in self.protected if len(span.pieces) == 1)
        return [span for span in spans if isinstance(span, str) and may_be_prose(span, knows)]


@dataclass(frozen=True)
class Layout:
    """A text, or a protected span of one, as literal strings and segments.

    Attributes:
        apostrophe: How the text writes an apostrophe, and so how its translation must.
    """

    pieces: list[str | Segment]
    apostrophe: str = "'"

    def segments(self) -> Iterator[Segment]:
        """Yield all the segments. Those within a protected span follow the segment that has it."""
        for piece in self.pieces:
            if isinstance(piece, Segment):
                yield piece
                for span in piece.protected:
                    yield from span.segments()

    def source(self) -> str:
        """Return the source text, less what its segments have lost: paired tags, accelerators, quotes and capitals."""
        return self.filled({segment: segment.text for segment in self.segments()})

    def filled(self, translations: Mapping[Segment, str], escaped: regex.Pattern[str] | None = None) -> str:
        """Return the text with a translation in place of each segment, and the protected spans put back.

        Within an ICU message, the apostrophes that `escaped` finds are doubled.
        """
        if self.apostrophe != "'":
            translations = {
                segment: _APOSTROPHE.sub(lambda _: self.apostrophe, text) for segment, text in translations.items()
            }
        return "".join(
            piece if isinstance(piece, str) else _with_protected(piece, translations, escaped) for piece in self.pieces
        )


def _with_protected(segment: Segment, translations: Mapping[Segment, str], escaped: regex.Pattern[str] | None) -> str:
    heads = [
        str(span.pieces[0]) for span in segment.protected if len(span.pieces) > 1 or span.pieces[0] in ("'{'", "'}'")
    ]
    if heads and not escaped:
        escaped = _APOSTROPHE if any(head.rstrip(", ").endswith("choice") for head in heads) else _STARTS_QUOTATION
    text = escaped.sub("''", translations[segment]) if escaped else translations[segment]
    spans = [span.filled(translations, escaped) for span in segment.protected]
    return OUR_PLACEHOLDER.sub(lambda found: spans[int(found[1])], text) if spans else text
