"""Filling the empty segments of an XLIFF file. All else in it stays as it was.

For translating, each inline code becomes a placeholder or a plain tag, such as `<xliff-1>`, and afterwards XML again.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple, Self
from xml.parsers import expat
from xml.sax.saxutils import escape

from induce.errors import excerpt
from induce.formats.catalogues.filling import (
    MATCHES,
    NOTE_AUTHOR,
    Fillable,
    Filling,
    Languages,
    Message,
    UntranslatedEntry,
    apply_edits,
)
from induce.formats.catalogues.xliff import NEEDS_REVIEW, Segment, read_segments
from induce.formats.catalogues.xliff_codes import Code, partners, placeholders
from induce.formats.xml_tree import Document, Element, format_attributes

Edit = tuple[int, int, str]

_QUALIFIERS = {"exact": "exact-match", "near": "fuzzy-match", "machine": "mt-suggestion"}
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_SEGMENT_ID = re.compile(r"""\smid\s*=\s*(?:"[^"]*"|'[^']*')""")


class _Part(NamedTuple):
    """A stretch of a source: its text in the message, and its XML if it is not plain text."""

    text: str
    xml: str | None = None
    tag: str = ""  # an alternative to `text` that cannot be mistaken for anything else in the message


@dataclass(frozen=True, eq=False)
class XliffEntry(UntranslatedEntry):
    """An untranslated segment. Its message lacks the codes that stay before and after it."""

    document: Document
    segment: Segment
    before: str
    codes: list[_Part]
    after: str

    @classmethod
    def of(cls, document: Document, segment: Segment, as_in_memory: bool = False) -> Self:
        parts = list(_parts(document, segment, as_in_memory))
        inner = [place for place, part in enumerate(parts) if part.text.strip() and not part.text.startswith("<br xl")]
        first, last = (inner[0], inner[-1] + 1) if inner else (0, len(parts))
        before, after = (
            "".join(part.xml or _escaped(part.text) for part in own) for own in (parts[:first], parts[last:])
        )
        parts = [part if part.text else part._replace(text=part.tag) for part in parts[first:last]]
        # The decoder would read %s and the word that touches it as one placeholder.
        is_glued = any(one.xml and one.text[-1].isalnum() and two.text[:1].isalnum() for one, two in pairwise(parts))
        codes = [part for part in parts if part.xml is not None]
        is_ambiguous = _split("".join(part.text for part in parts), codes)[1::2] != [code.text for code in codes]
        if is_ambiguous or (is_glued and not as_in_memory):
            parts = [part._replace(text=part.tag or part.text) for part in parts]
        text, codes = "".join(part.text for part in parts), [part for part in parts if part.xml is not None]
        return cls(segment.source.line, (Message(text, segment.context),), document, segment, before, codes, after)

    def as_in_memory(self) -> Self:
        return self.of(self.document, self.segment, as_in_memory=True)

    def as_xml(self, translation: str) -> str:
        """Return the content of the target. Codes with the same text in the message keep their order."""
        parts = _split(translation, self.codes)
        unused = {text: [code.xml or "" for code in self.codes if code.text == text] for text in parts[1::2]}
        xml = [
            _escaped(part) if place % 2 == 0 else unused[part].pop(0) if unused[part][1:] else unused[part][0]
            for place, part in enumerate(parts)
        ]
        return "".join([self.before, *xml, self.after])

    def why_unwritable(self, texts: Sequence[str]) -> str:
        found, wanted = _split(texts[0], self.codes)[1::2], [code.text for code in self.codes]
        if sorted(found) != sorted(wanted):
            return f"its translation, {excerpt(texts[0])}, does not have each inline code once"
        is_ordered = all(found.index(tag.replace("/", "")) < found.index(tag) for tag in found if "</xliff-" in tag)
        try:
            expat.ParserCreate().Parse(f"<target>{self.as_xml(texts[0])}</target>", True)
        except expat.ExpatError:
            is_ordered = False
        return "" if is_ordered else f"its translation, {excerpt(texts[0])}, nests its inline codes wrongly"


def _split(text: str, codes: list[_Part]) -> list[str]:
    """Split a message or its translation. The texts of the codes are at the odd places."""
    texts = sorted({code.text for code in codes}, key=len, reverse=True)
    return re.split(f"({'|'.join(map(re.escape, texts))})", text) if codes else [text]


def _parts(document: Document, segment: Segment, as_in_memory: bool) -> Iterator[_Part]:
    """Yield the parts of a source. A span that must not be translated is one part."""
    pieces, opened, is_protected = segment.pieces(segment.source), set(segment.protected), []
    for piece in pieces:
        opened |= {piece.key} if isinstance(piece, Code) and piece.protects else set()
        is_protected.append(bool(opened))
        opened -= {piece.key} if isinstance(piece, Code) and piece.role == "closes" else set()
    names = placeholders(pieces)
    openers = partners([piece for piece, protected in zip(pieces, is_protected, strict=True) if not protected])
    for protected, group in groupby(enumerate(pieces), lambda each: is_protected[each[0]]):
        own = dict(group)
        xml = {
            at: _escaped(each) if isinstance(each, str) else _xml(document, segment, each) for at, each in own.items()
        }
        if protected:
            tag = f"<xliff-{min(own)}/>"
            text = "".join(each for each in own.values() if isinstance(each, str)) if as_in_memory else ""
            yield _Part(text if text.strip() else tag, "".join(xml.values()), tag)
            continue
        for place, piece in own.items():
            if isinstance(piece, str):
                yield _Part(piece)
            elif piece.is_break:
                tag = f'<br xliff="{place}"/>'
                yield _Part("\n" if as_in_memory else tag, xml[place], tag)
            elif piece in openers and not openers[piece].is_break:
                yield _Part(f"</xliff-{pieces.index(openers[piece])}>", xml[place])
            elif any(first is piece and not last.is_break for last, first in openers.items()):
                yield _Part(f"<xliff-{place}>", xml[place])
            else:
                yield _Part(names.get(piece.key, "") if piece.role == "alone" else "", xml[place], f"<xliff-{place}/>")


def _xml(document: Document, segment: Segment, code: Code) -> str:
    """Return a code's XML for the target. By the schema of 1.2, only a mark of `seg-source` may keep its `mid`."""
    xml = document.between(code.start, code.end)
    return _SEGMENT_ID.sub("", xml) if code.element.name == "mrk" and segment.source.name == "source" else xml


def _escaped(text: str) -> str:
    return escape(_NOT_IN_XML.sub(" ", text), {"\r": "&#13;"})


@dataclass(frozen=True)
class Xliff(Fillable[XliffEntry]):
    """An XLIFF file whose untranslated segments can be filled. `target` is written in if it has no target language."""

    document: Document
    segments: list[Segment]
    target: str = ""

    @classmethod
    def read(cls, path: Path) -> "Xliff":
        return cls(*read_segments(path))

    @property
    def languages(self) -> list[Languages]:
        return list(dict.fromkeys(segment.languages for segment in self.segments))

    def restricted(self, languages: Collection[Languages], target: str) -> Self:
        segments = [segment for segment in self.segments if segment.languages in languages]
        return replace(self, segments=segments, target=re.sub("[_@]", "-", target))

    def untranslated(self) -> list[XliffEntry]:
        empty = (segment for segment in self.segments if segment.is_empty and segment.has_text(segment.source))
        return [XliffEntry.of(self.document, segment) for segment in empty]

    def filled(self, fillings: Mapping[XliffEntry, Filling]) -> bytes:
        edits, unnamed, by_segment = list[Edit](), dict[Element, str](), {each.segment: each for each in fillings}
        for unit, group in groupby(self.segments, lambda segment: segment.unit):
            segments = list(group)
            if not (own := {by_segment[each]: fillings[by_segment[each]] for each in segments if each in by_segment}):
                continue
            is_version_1 = unit.name == "trans-unit"
            edits += self._in_version_1(segments, own) if is_version_1 else self._in_version_2(unit, own)
            unnamed |= {segments[0].file: "target-language"} if is_version_1 else {self.document.root: "trgLang"}
        for element, name in unnamed.items():
            if self.target and not element.attributes.get(name):
                edits.append(self._set_attributes(element, {name: self.target}))
        content = apply_edits(self.document.content, ((start, end, new.encode()) for start, end, new in edits))
        return content.decode().encode(self.document.encoding, "xmlcharrefreplace")

    def _set_attributes(self, element: Element, attributes: dict[str, str]) -> Edit:
        return element.start, element.inner_start, self.document.start_tag(element, attributes)

    def _rewritten(self, element: Element, content: str, attributes: dict[str, str]) -> Edit:
        start_tag = self.document.start_tag(element, attributes)
        return element.start, element.end, f"{start_tag}{content}</{element.prefix}{element.name}>"

    def _target(self, holder: Element, content: str, attributes: dict[str, str]) -> Edit:
        """Return the edit that replaces the target of a `trans-unit` or a `segment`, or gives it one."""
        if old := holder.child("target"):
            return self._rewritten(old, content, attributes)
        source, *_ = sources = list(holder.children("source", "seg-source"))
        space = {name: value for name, value in source.attributes.items() if name == "xml:space"}
        target = f"<{holder.prefix}target{format_attributes(space | attributes)}>{content}</{holder.prefix}target>"
        return sources[-1].end, sources[-1].end, self.document.space_before(source) + target

    def _in_version_1(self, segments: list[Segment], fillings: dict[XliffEntry, Filling]) -> Iterator[Edit]:
        unit, document = segments[0].unit, self.document
        match = max((filling.match for filling in fillings.values()), key=MATCHES.index)
        state = {"state": "needs-review-translation", "state-qualifier": _QUALIFIERS[match]}
        contents = {entry.segment: entry.as_xml(filling.texts[0]) for entry, filling in fillings.items()}
        old, segmented = unit.child("target"), unit.child("seg-source")
        if not segmented or segments[0].source.name == "source":
            yield self._target(unit, contents[segments[0]], state)
        elif old and all(segment.target for segment in segments):
            yield self._set_attributes(old, state)
            for segment in segments:
                if segment.target and (segment in contents or not segment.target.content):
                    yield self._rewritten(segment.target, contents.get(segment) or self._unfilled(segment), {})
        else:
            marks = (self._rewritten(each.source, contents.get(each) or self._unfilled(each), {}) for each in segments)
            offset = segmented.inner_start
            edits = [(start - offset, end - offset, new.encode()) for start, end, new in marks]
            yield self._target(unit, apply_edits(document.content[offset : segmented.inner_end], edits).decode(), state)
        if unit.attributes.get("approved") == "yes":
            yield self._set_attributes(unit, {"approved": "no"})
        first, *_ = texts = list(unit.children("source", "seg-source", "target"))
        for filling in fillings.values():
            note = f'<{unit.prefix}note from="{NOTE_AUTHOR}">{_escaped(filling.note)}</{unit.prefix}note>'
            yield texts[-1].end, texts[-1].end, document.space_before(first) + note

    def _unfilled(self, segment: Segment) -> str:
        """Return the content of a marked segment that stays empty: the codes whose other halves are elsewhere."""
        if not segment.has_text(segment.source):
            return self.document.between(segment.source.inner_start, segment.source.inner_end)
        pieces = segment.pieces(segment.source)
        pairs = partners(pieces)
        halves = (each for each in pieces if isinstance(each, Code) and each.role != "alone")
        return "".join(_xml(self.document, segment, each) for each in halves if each not in {*pairs, *pairs.values()})

    def _in_version_2(self, unit: Element, fillings: dict[XliffEntry, Filling]) -> Iterator[Edit]:
        # XLIFF 2.0 has no state for a draft but the first, which tools show as needing work.
        for entry, filling in fillings.items():
            yield self._set_attributes(entry.segment.element, {"state": "initial", "subState": NEEDS_REVIEW})
            yield self._target(entry.segment.element, entry.as_xml(filling.texts[0]), {})
        prefix, texts = unit.prefix, (_escaped(filling.note) for filling in fillings.values())
        notes = "".join(f'<{prefix}note category="{NOTE_AUTHOR}">{text}</{prefix}note>' for text in texts)
        if (old := unit.child("notes")) and old.content:
            yield old.inner_end, old.inner_end, notes
        else:  # notes precede the unit's other core elements
            first = next(unit.children("originalData", "segment", "ignorable"))
            yield first.start, first.start, f"<{prefix}notes>{notes}</{prefix}notes>{self.document.space_before(first)}"
