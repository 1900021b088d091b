"""Reading XLIFF 1.2 and 2.0 files: their segments, and the sentence pairs of the translated ones."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from induce.errors import InputError
from induce.formats.bilingual.bitext import Bitext, OtherLanguageError
from induce.formats.catalogues.inline_codes import BREAK, join_parts
from induce.formats.catalogues.xliff_codes import Code, Piece, placeholders, read_pieces
from induce.formats.languages import find_language
from induce.formats.xml_tree import Document, Element

XLIFF_SUFFIXES = (".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff")
NEEDS_REVIEW = "induce:needs-review"  # the subState of a filled segment in XLIFF 2.0


@dataclass(frozen=True, eq=False)
class Segment:
    """A `segment` of XLIFF 2.0. In 1.2, a `trans-unit`, or one `<mrk mtype="seg">` of its `seg-source`."""

    file: Element
    unit: Element
    element: Element  # the trans-unit or the segment
    source: Element
    target: Element | None
    languages: tuple[str, str]
    protected: frozenset[str]  # the keys of the spans with translate="no" that earlier segments left open

    @property
    def state(self) -> str:
        holder = self.element.child("target") if self.element is self.unit else self.element
        return holder.attributes.get("state", "") if holder else ""

    @property
    def context(self) -> str:
        return self.unit.attributes.get("resname") or self.unit.attributes.get("name", "")

    @property
    def is_empty(self) -> bool:
        """Whether the segment is untranslated: its target is blank, or a copy of the source marked as untranslated."""
        if not self.target or not self.has_text(self.target):
            return True
        is_ours = self.element.attributes.get("subState") == NEEDS_REVIEW
        is_marked = self.state in ("new", "needs-translation", "initial") and not is_ours
        return is_marked and self.plain(self.target) == self.plain(self.source)

    @property
    def is_draft(self) -> bool:
        """Whether the translation still needs review, like a fuzzy entry in a PO file."""
        # Earlier releases wrote state="translated", with another subState of ours.
        sub_state = self.element.attributes.get("subState", "")
        is_ours = sub_state.startswith("induce:") and sub_state != NEEDS_REVIEW and self.state == "translated"
        is_unsure = self.state in ("new", "initial") or self.state.startswith("needs-")
        return (is_ours or is_unsure) and self.unit.attributes.get("approved") != "yes"

    def pieces(self, element: Element) -> list[Piece]:
        """Return the text and the codes of the segment's source or target."""
        holders = self.file, self.unit, self.element.child("source") or self.source
        keeps_space = any(each.attributes.get("xml:space") == "preserve" for each in holders)
        return list(read_pieces(element, self.unit, keeps_space))

    def has_text(self, element: Element) -> bool:
        """Return whether the segment's source or target has more than white space and formatting."""
        return any(each.strip() if isinstance(each, str) else each.placeholder for each in self.pieces(element))

    def plain(self, element: Element) -> str:
        """Return the plain text of the segment's source or target, as training uses it."""
        names = placeholders(self.pieces(self.source))
        return join_parts([each if isinstance(each, str) else _as_text(each, names) for each in self.pieces(element)])


def _as_text(code: Code, names: dict[str, str]) -> str:
    if code.is_break:
        return "\n"
    return code.placeholder or names.get(code.key, BREAK) if code.role == "alone" else ""


def _marked_segments(element: Element | None) -> Iterator[Element]:
    """Yield each `<mrk mtype="seg">` in a `seg-source` or a target of XLIFF 1.2."""
    pending = [element] if element else []
    while pending:
        if (each := pending.pop()).attributes.get("mtype") == "seg":
            yield each
        else:
            pending += [*each.children()][::-1]


def read_segments(path: Path) -> tuple[Document, list[Segment]]:
    """Parse an XLIFF file. Return the document, and its segments that are not marked `translate="no"`."""
    document = Document.read(path)
    if (root := document.root).name != "xliff":
        raise InputError(f"{path} is not XLIFF: its root is <{root.name}>. Check that it is the right file")
    segments = list[Segment]()
    for file in root.children("file"):
        names = ("source-language", "srcLang"), ("target-language", "trgLang")
        source, target = (file.attributes.get(old) or root.attributes.get(new, "") for old, new in names)
        pending = [(file, "yes")]
        while pending:
            element, translate = pending.pop()
            translate = element.attributes.get("translate", translate)
            pending += [(each, translate) for each in element.children("body", "group", "trans-unit", "unit")][::-1]
            segments += _segments_of(file, element, (source, target)) if translate != "no" else ()
    return document, segments


def _segments_of(file: Element, unit: Element, languages: tuple[str, str]) -> Iterator[Segment]:
    protected = set[str]()
    for holder in [unit] if unit.name == "trans-unit" else unit.children("segment", "ignorable"):
        if not (source := holder.child("source")):
            continue
        target, marks = holder.child("target"), list(_marked_segments(holder.child("seg-source")))
        own = languages[0], languages[1] or (target.attributes.get("xml:lang", "") if target else "")
        whole = Segment(file, unit, holder, source, target, own, frozenset(protected))
        targets = {each.attributes.get("mid"): each for each in _marked_segments(target)}
        if marks and (whole.is_empty or all(each.attributes.get("mid") in targets for each in marks)):
            yield from (replace(whole, source=each, target=targets.get(each.attributes.get("mid"))) for each in marks)
        elif holder.name != "ignorable":
            yield whole
        for code in (each for each in whole.pieces(source) if isinstance(each, Code)):
            protected = protected | {code.key} if code.protects else protected - {code.key}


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
