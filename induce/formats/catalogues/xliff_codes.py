"""The inline codes of an XLIFF segment, and the text that stands for each in training and in translating."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from induce.errors import InputError
from induce.formats.catalogues.inline_codes import is_block, is_placeholder
from induce.formats.xml_tree import Element

MAX_INLINE_DEPTH = 50

_WRAPPERS = ("g", "pc", "mrk")  # inline elements whose content is text
_OPENERS, _CLOSERS = ("bpt", "bx", "sc", "sm"), ("ept", "ex", "ec", "em")
_ANGULAR = re.compile(r"(START|CLOSE)_(\w+?)(?:_\d+)?")  # START_LINK_1 is closed by CLOSE_LINK
_INDENTATION = re.compile(r" *\n[ \t]+")  # the XML's, which is not part of the text


@dataclass(frozen=True, eq=False)
class Code:
    """An inline element, or one tag of an element that holds text, with its byte offsets."""

    element: Element
    start: int
    end: int
    role: Literal["opens", "closes", "alone"]
    key: str  # the same for both halves of a pair, and for the code's copy in the target
    placeholder: str = ""  # the original text, if that is a placeholder such as %s
    is_break: bool = False

    @property
    def protects(self) -> bool:
        """Whether the code opens a span that must not be translated."""
        attributes = self.element.attributes
        return self.role == "opens" and (attributes.get("translate") == "no" or attributes.get("mtype") == "protected")


Piece = str | Code


def read_pieces(element: Element, unit: Element, keeps_space: bool, depth: int = 0) -> Iterator[Piece]:
    """Yield the text and the codes of a source or a target, in order."""
    if depth > MAX_INLINE_DEPTH:
        raise InputError(f"line {element.line} nests inline elements deeper than the limit of {MAX_INLINE_DEPTH}")
    for each in element.content:
        if isinstance(each, str):
            yield each if keeps_space else _INDENTATION.sub(" ", each)
        elif each.name in _WRAPPERS and each.content:
            yield Code(each, each.start, each.inner_start, "opens", key := f"wrapper {each.start}")
            yield from read_pieces(each, unit, keeps_space, depth + 1)
            yield Code(each, each.inner_end, each.end, "closes", key)
        else:
            yield _code(each, unit)


def _code(element: Element, unit: Element) -> Code:
    attributes, data = element.attributes, unit.child("originalData")
    stored = [
        each.text
        for each in (data.children() if data else ())
        if each.attributes.get("id") == attributes.get("dataRef")
    ]
    natives = [element.text, *stored, *(attributes.get(name, "") for name in ("equiv-text", "equiv", "disp"))]
    is_break = attributes.get("ctype") == "lb" or attributes.get("subType") == "xlf:lb" or any(map(is_block, natives))
    key = next(filter(None, map(attributes.get, ("startRef", "rid", "id", "hex"))), "")
    position = attributes.get("pos")  # of <it>, whose other half is in another unit
    if angular := _ANGULAR.fullmatch(attributes.get("equiv") or key):
        position, key = "open" if angular[1] == "START" else "close", angular[2]
    span = element, element.start, element.end
    if element.name in _OPENERS or position == "open":
        return Code(*span, "opens", key, is_break=is_break)
    if element.name in _CLOSERS or position == "close":
        return Code(*span, "closes", key, is_break=is_break)
    placeholder = next(filter(is_placeholder, natives), "")
    return Code(*span, "alone", placeholder or key, placeholder, is_break and not placeholder)


def placeholders(source: list[Piece]) -> dict[str, str]:
    """Return the placeholder of each stand-alone code that is read as a word, by its key: its own, or else `{x1}`.

    Breaks have none. Nor has an unknown code that touches the start of the text or follows its last sentence.
    """
    found, texts = dict[str, str](), [piece if isinstance(piece, str) else piece.placeholder for piece in source]
    for place, code in enumerate(source):
        if isinstance(code, str) or code.role != "alone" or code.is_break:
            continue
        before, after = "".join(texts[:place]).strip(), "".join(texts[place + 1 :])
        is_outer = (not before and after[:1].isupper()) or (not after.strip() and before.endswith(tuple(".!?。！？")))
        if code.placeholder or not is_outer:
            found.setdefault(code.key, code.placeholder or f"{{x{len(found) + 1}}}")
    return found


def partners(pieces: list[Piece]) -> dict[Code, Code]:
    """Return the opening code of each closing code that has one in the same text."""
    found, opened = {}, dict[str, list[Code]]()
    for code in (piece for piece in pieces if isinstance(piece, Code)):
        if code.role == "opens":
            opened.setdefault(code.key, []).append(code)
        elif code.role == "closes" and opened.get(code.key):
            found[code] = opened[code.key].pop()
    return found
