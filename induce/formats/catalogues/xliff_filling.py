"""Filling the empty segments of an XLIFF file. All else in it stays as it was.

For translating, each inline element becomes a plain tag, such as `<xliff-1>`, and afterwards its own XML again.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from xml.sax.saxutils import escape

from induce.formats.catalogues.filling import NOTE_AUTHOR, Fillable, Filling, Message, Wanted, apply_edits
from induce.formats.catalogues.xliff import WRAPPERS, Segment, read_segments
from induce.formats.xml_tree import Document, Element, format_attributes

Edit = tuple[int, int, str]

_TAG = re.compile(r"(</?xliff-\d+/?>|<br xliff=\"\d+\"/>)")
_INDENTATION = re.compile(r"(?<=\S) *\n[ \t]+(?=\S)")  # the XML's indentation, which is not part of the text
_OPENERS = {"ept": "bpt", "ex": "bx", "ec": "sc", "em": "sm"}
_QUALIFIERS = {"exact": "exact-match", "near": "fuzzy-match", "machine": "mt-suggestion"}
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass
class _TaggedSource:
    """A segment's source with its inline elements replaced by plain tags, and the XML that each tag stands for."""

    document: Document
    segment: Segment
    text: str = ""
    codes: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.text = self._content(self.segment.element.child("seg-source") or self.segment.source)
        if all(each.attributes.get("xml:space") != "preserve" for each in (self.segment.unit, self.segment.source)):
            self.text = _INDENTATION.sub(" ", self.text)

    def _content(self, element: Element) -> str:
        parts, opened = list[str](), dict[tuple[str, str], int]()  # the index in `parts` of each unclosed code
        for each in element.content:
            if isinstance(each, str):
                parts.append(each)
                continue
            number, attributes = len(self.codes), each.attributes
            is_closed = attributes.get("translate") == "no" or attributes.get("mtype") == "protected"
            if each.name in WRAPPERS and each.content and not is_closed:
                first = self._tag(f"<xliff-{number}>", each.start, each.inner_start)
                parts += [first, self._tag(f"</xliff-{number}>", each.inner_end, each.end)]
                parts.insert(-1, self._content(each))
                continue
            key = attributes.get("startRef") or attributes.get("rid") or attributes.get("id", "")
            if (index := opened.pop((_OPENERS.get(each.name, ""), key), None)) is not None:
                alone, parts[index] = parts[index], parts[index].replace("/>", ">")
                self.codes[parts[index]] = self.codes[alone]
                parts.append(self._tag(parts[index].replace("<", "</"), each.start, each.end))
                continue
            opened[each.name, key] = len(parts)
            is_break = attributes.get("ctype") == "lb" or attributes.get("subType") == "xlf:lb"
            parts.append(
                self._tag(f'<br xliff="{number}"/>' if is_break else f"<xliff-{number}/>", each.start, each.end)
            )
        return "".join(parts)

    def _tag(self, tag: str, start: int, end: int) -> str:
        self.codes[tag] = self.document.between(start, end)
        return tag

    def as_xml(self, translation: str) -> str:
        return "".join(self.codes.get(part) or _escaped(part) for part in _TAG.split(translation))


def _escaped(text: str) -> str:
    return escape(_NOT_IN_XML.sub(" ", text), {"\r": "&#13;"})


@dataclass(frozen=True)
class Xliff(Fillable):
    """An XLIFF file whose untranslated segments can be filled. `target` is written in if it has no target language."""

    document: Document
    segments: list[Segment]
    target: str = ""

    @classmethod
    def read(cls, path: Path) -> "Xliff":
        return cls(*read_segments(path))

    @property
    def languages(self) -> tuple[str, str]:
        return self.segments[0].languages if self.segments else ("", "")

    def _empty(self) -> Iterator[tuple[_TaggedSource, Wanted]]:
        for segment in self.segments:
            if segment.is_empty and segment.plain(segment.source).strip():
                tagged = _TaggedSource(self.document, segment)
                yield tagged, Wanted(segment.element.line, (Message(tagged.text, segment.context),))

    def wanted(self) -> list[Wanted]:
        return [wanted for _, wanted in self._empty()]

    def filled(self, fillings: Mapping[Wanted, Filling]) -> bytes:
        edits, notes, unnamed = list[Edit](), dict[Element, list[str]](), dict[Element, str]()
        for tagged, wanted in self._empty():
            if not (filling := fillings.get(wanted)):
                continue
            segment = tagged.segment
            if is_version_1 := segment.element is segment.unit:
                edits += self._in_version_1(tagged, filling)
            else:
                edits += self._in_version_2(tagged, filling)
                notes.setdefault(segment.unit, []).append(filling.note)
            if self.target and not segment.languages[1]:
                unnamed |= {segment.file: "target-language"} if is_version_1 else {self.document.root: "trgLang"}
        edits += [self._notes(unit, own) for unit, own in notes.items()]
        edits += [self._set_attributes(element, {name: self.target}) for element, name in unnamed.items()]
        content = apply_edits(self.document.content, ((start, end, new.encode()) for start, end, new in edits))
        return content.decode().encode(self.document.encoding, "xmlcharrefreplace")

    def _set_attributes(self, element: Element, attributes: dict[str, str]) -> Edit:
        return element.start, element.inner_start, self.document.start_tag(element, attributes)

    def _target(self, tagged: _TaggedSource, filling: Filling, attributes: dict[str, str]) -> Edit:
        segment, document = tagged.segment, self.document
        old, prefix = segment.target, segment.source.prefix
        rest = f"{tagged.as_xml(filling.texts[0])}</{old.prefix if old else prefix}target>"
        if old:
            return old.start, old.end, document.start_tag(old, attributes) + rest
        space = {name: value for name, value in segment.source.attributes.items() if name == "xml:space"}
        end = (segment.element.child("seg-source") or segment.source).end
        start_tag = f"<{prefix}target{format_attributes(space | attributes)}>"
        return end, end, document.space_before(segment.source) + start_tag + rest

    def _in_version_1(self, tagged: _TaggedSource, filling: Filling) -> list[Edit]:
        state = {"state": "needs-review-translation", "state-qualifier": _QUALIFIERS[filling.match]}
        target, source = self._target(tagged, filling, state), tagged.segment.source
        note = f'<{source.prefix}note from="{NOTE_AUTHOR}">{_escaped(filling.note)}</{source.prefix}note>'
        unit = tagged.segment.unit
        withdrawn = [self._set_attributes(unit, {"approved": "no"})] if unit.attributes.get("approved") == "yes" else []
        return [*withdrawn, target, (target[1], target[1], self.document.space_before(source) + note)]

    def _in_version_2(self, tagged: _TaggedSource, filling: Filling) -> list[Edit]:
        state = {"state": "translated", "subState": f"{NOTE_AUTHOR}:{_QUALIFIERS[filling.match]}"}
        return [self._set_attributes(tagged.segment.element, state), self._target(tagged, filling, {})]

    def _notes(self, unit: Element, notes: list[str]) -> Edit:
        """Return the edit that adds notes to an XLIFF 2.0 unit. Notes must precede the unit's other core elements."""
        prefix = unit.prefix
        written = "".join(f'<{prefix}note category="{NOTE_AUTHOR}">{_escaped(note)}</{prefix}note>' for note in notes)
        if (old := unit.child("notes")) and old.content:
            return old.inner_end, old.inner_end, written
        first = next(unit.children("originalData", "segment", "ignorable"))
        return first.start, first.start, f"<{prefix}notes>{written}</{prefix}notes>{self.document.space_before(first)}"
