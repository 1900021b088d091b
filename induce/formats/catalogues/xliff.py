"""Reading XLIFF 1.2 and 2.0 files: their segments, and the sentence pairs of the translated ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from induce.errors import InputError
from induce.formats.bilingual.bitext import Bitext, OtherLanguageError
from induce.formats.catalogues.inline_codes import code_as_text, join_parts
from induce.formats.languages import find_language
from induce.formats.xml_tree import Document, Element

XLIFF_SUFFIXES = (".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff")
WRAPPERS = ("g", "pc", "mrk")  # inline elements whose content is text
MAX_INLINE_DEPTH = 50

_PAIRED = ("bpt", "ept", "bx", "ex", "it", "sc", "ec", "sm", "em")


@dataclass(frozen=True)
class Segment:
    """A `trans-unit` of XLIFF 1.2, or a `segment` of 2.0."""

    file: Element
    unit: Element
    element: Element  # the parent of its source and target
    source: Element
    languages: tuple[str, str]

    @property
    def target(self) -> Element | None:
        return self.element.child("target")

    @property
    def state(self) -> str:
        holder = self.target if self.element is self.unit else self.element
        return holder.attributes.get("state", "") if holder else ""

    @property
    def context(self) -> str:
        return self.unit.attributes.get("resname") or self.unit.attributes.get("name", "")

    @property
    def is_empty(self) -> bool:
        """Whether the segment is untranslated: its target is blank, or a copy of the source marked as untranslated."""
        if not self.target or not self.plain(self.target).strip():
            return True
        is_marked = self.state in ("new", "needs-translation", "initial")
        return is_marked and self.plain(self.target) == self.plain(self.source)

    @property
    def is_draft(self) -> bool:
        """Whether the translation still needs review, like a fuzzy entry in a PO file."""
        is_ours = self.element.attributes.get("subState", "").startswith("induce:") and self.state == "translated"
        is_unsure = self.state in ("new", "initial") or self.state.startswith("needs-")
        return (is_ours or is_unsure) and self.unit.attributes.get("approved") != "yes"

    def native(self, code: Element) -> str:
        """Return the original markup that an inline code stands for, or "" if the file does not give it."""
        data = self.unit.child("originalData")
        wanted = code.attributes.get("dataRef")
        stored = [each.text for each in data.children() if each.attributes.get("id") == wanted] if data else []
        shown = (code.attributes.get(name, "") for name in ("equiv-text", "equiv", "disp"))
        return next(filter(None, (code.text, *stored, *shown)), "")

    def plain(self, element: Element) -> str:
        """Return the plain text of the segment's source or target element, as training uses it."""
        return join_parts(list(self._parts(element, 0)))

    def _parts(self, element: Element, depth: int) -> Iterator[str]:
        if depth > MAX_INLINE_DEPTH:
            raise InputError(f"line {element.line} nests inline elements deeper than the limit of {MAX_INLINE_DEPTH}")
        for each in element.content:
            if isinstance(each, str):
                yield each
            elif each.name in WRAPPERS:
                yield from self._parts(each, depth + 1)
            else:
                yield code_as_text(self.native(each), each.name not in _PAIRED)


def read_segments(path: Path) -> tuple[Document, list[Segment]]:
    """Parse an XLIFF file. Return the document, and its segments that are not marked `translate="no"`."""
    document = Document.read(path)
    if (root := document.root).name != "xliff":
        raise InputError(f"{path} is not XLIFF: its root is <{root.name}>. Check that it is the right file")
    segments = []
    for file in root.children("file"):
        names = ("source-language", "srcLang"), ("target-language", "trgLang")
        source, target = (file.attributes.get(old) or root.attributes.get(new, "") for old, new in names)
        pending = [(file, "yes")]
        while pending:
            element, translate = pending.pop()
            translate = element.attributes.get("translate", translate)
            pending += [(each, translate) for each in element.children("body", "group", "trans-unit", "unit")][::-1]
            holders = [element] if element.name == "trans-unit" else element.children("segment")
            for holder in holders if translate != "no" else ():
                if text := holder.child("source"):
                    segments.append(Segment(file, element, holder, text, (source, target)))
    return document, segments


def read_xliff(path: Path, source: str, target: str) -> Bitext:
    """Read the sentence pairs of an XLIFF file, skipping untranslated segments and those that need review."""
    bitext, others = Bitext(path), set[tuple[str, str]]()
    segments = read_segments(path)[1]
    for segment in segments:
        steps = [step for step in (1, -1) if _languages_match((source, target)[::step], segment.languages)]
        if not steps:
            others.add(segment.languages)
            bitext.left_out["segments in other languages"] += 1
        elif segment.is_empty or segment.is_draft or not segment.target:
            bitext.left_out["untranslated segments" if segment.is_empty else "unfinished segments"] += 1
        else:
            first, second = (segment.plain(segment.source), segment.plain(segment.target))[:: steps[0]]
            bitext.add(segment.element.line, first, second, segment.context)
    if others and bitext.left_out["segments in other languages"] == len(segments):
        found = " into ".join(min(others))
        raise OtherLanguageError(
            f"{path} translates {found}, and not {source} and {target}. Check data.source and data.target"
        )
    return bitext


def _languages_match(wanted: tuple[str, ...], codes: tuple[str, str]) -> bool:
    """Return whether a file's language `codes` match the `wanted` ones. A blank code matches any language."""
    sides = zip(wanted, wanted[::-1], codes, strict=True)
    return all(not code or find_language(own, other, (code,)) is not None for own, other, code in sides)
