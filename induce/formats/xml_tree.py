"""An XML tree whose elements record their byte offsets, so that an edit leaves the rest of the file unchanged."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.sax.saxutils import quoteattr

from induce.errors import InputError
from induce.formats.text import MEGABYTE
from induce.formats.xml import CONTROL, XmlReader, encoding_of, utf8_chunks

_ATTRIBUTE = re.compile(rb"""\s+([^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')""")
_START_TAG = re.compile(rb"<([^\s/>]+)(?:" + _ATTRIBUTE.pattern + rb")*+\s*/?>")


@dataclass(eq=False)
class Element:
    """An XML element. Its offsets count bytes of the UTF-8 document, and the inner ones exclude its own tags."""

    name: str  # without its prefix
    prefix: str  # with the colon
    attributes: dict[str, str]
    line: int
    start: int
    inner_start: int
    inner_end: int = 0
    end: int = 0
    content: "list[Element | str]" = field(default_factory=list)

    def children(self, *names: str) -> "Iterator[Element]":
        return (each for each in self.content if isinstance(each, Element) and (not names or each.name in names))

    def child(self, name: str) -> "Element | None":
        return next(self.children(name), None)

    @property
    def text(self) -> str:
        """The element's own text, without that of its children."""
        return "".join(each for each in self.content if isinstance(each, str))


@dataclass(frozen=True)
class Document:
    """A parsed XML file, together with its content."""

    content: bytes  # in UTF-8
    encoding: str  # of the file
    root: Element

    @classmethod
    def read(cls, path: Path) -> "Document":
        try:
            content = b"".join(utf8_chunks(path))
        except (UnicodeError, LookupError) as error:
            raise InputError(f"{path} is not in its declared encoding ({error}). Export it again") from None
        builder, spaced = _Builder(path, content), CONTROL.sub(lambda found: b" " * len(found[0]), content)
        builder.parse(spaced[start : start + MEGABYTE // 4] for start in range(0, len(content), MEGABYTE // 4))
        return cls(content, encoding_of(path), next(builder.stack[0].children()))

    def between(self, start: int, end: int) -> str:
        return self.content[start:end].decode()

    def start_tag(self, element: Element, changes: dict[str, str]) -> str:
        """Return an element's start tag with the attributes in `changes` set. `<a/>` becomes `<a>`."""
        tag = self.content[element.start : element.inner_start]
        kept = _ATTRIBUTE.sub(lambda found: b"" if found[1].decode() in changes else found[0], tag).decode()
        return kept[:-1].removesuffix("/").rstrip() + format_attributes(changes) + ">"

    def space_before(self, element: Element) -> str:
        """Return the line break and indentation before an element, for a new sibling to copy."""
        before = self.content[max(0, element.start - 200) : element.start]
        found = re.search(rb"(?:\r?\n[ \t]*)?\Z", before)
        return found[0].decode() if found else ""


def format_attributes(attributes: dict[str, str]) -> str:
    return "".join(f" {name}={quoteattr(value)}" for name, value in attributes.items())


class _Builder(XmlReader):
    def __init__(self, path: Path, content: bytes) -> None:
        super().__init__(path)
        self._content, self.stack = content, [Element("", "", {}, 0, 0, 0)]

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if not (tag := _START_TAG.match(self._content, self.parser.CurrentByteIndex)):
            self.refuse("a tag holds a control character. Remove it")
        element = Element(
            name, tag[1].decode().removesuffix(name), attributes, self.parser.CurrentLineNumber, *tag.span()
        )
        self.stack[-1].content.append(element)
        self.stack.append(element)

    def text(self, text: str) -> None:
        self.stack[-1].content.append(text)

    def end(self, name: str) -> None:
        element = self.stack.pop()
        if self._content.endswith(b"/>", 0, element.inner_start):
            element.inner_end = element.end = element.inner_start
        else:
            element.inner_end = self.parser.CurrentByteIndex
            element.end = self._content.index(b">", element.inner_end) + 1
