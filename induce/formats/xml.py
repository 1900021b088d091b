"""The XML parsing that TMX, TBX and XLIFF share. Expat opens no file by itself, so no DTD or entity is loaded."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NoReturn
from xml.parsers import expat

from induce.errors import InputError, excerpt
from induce.formats.text import MEGABYTE, open_bytes

MAX_DEPTH = 1000

_ENCODING_BY_START = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    b"<\0": "utf-16-le",
    b"\0<": "utf-16-be",
}
_DECLARATION = re.compile(rb"""<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
# XML forbids control characters, but translation tools write them.
CONTROL = re.compile(rb"[\x01-\x08\x0b\x0c\x0e-\x1f]|&#x0{0,4}1?[0-9a-fA-F];|&#0{0,4}(?:[12]?[0-9]|3[01]);")


def encoding_of(path: Path) -> str:
    """Return an XML file's encoding, from its first bytes or else its declaration, as the XML standard prescribes."""
    with open_bytes(path) as stream:
        start = stream.read(200)
    declared = _DECLARATION.match(start)
    name = declared[1].decode() if declared and not declared[1].lower().startswith(b"utf-16") else "utf-8"
    return next((own for mark, own in _ENCODING_BY_START.items() if start.startswith(mark)), name)


def utf8_chunks(path: Path) -> Iterator[bytes]:
    """Yield the content of an XML file in chunks, transcoded to UTF-8."""
    with open_bytes(path) as stream:
        text = io.TextIOWrapper(stream, encoding_of(path), newline="")
        while block := text.read(MEGABYTE // 4):
            yield block.encode()


def without_controls(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the chunks with control characters, and character references to them, replaced by spaces."""
    pending = b""
    for block in chunks:
        pending += block
        cut = pending.rfind(b"&", -10)  # hold back what may be the start of a reference
        chunk, pending = (pending, b"") if cut < 0 else (pending[:cut], pending[cut:])
        yield CONTROL.sub(b" ", chunk)
    yield CONTROL.sub(b" ", pending)


class XmlReader:
    """An event-based XML parser that limits depth and size. Subclasses implement `start`, `text` and `end`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.open_elements: list[str] = []  # their names, without namespace prefixes
        self.parser = expat.ParserCreate("utf-8")
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self.text
        self.parser.EntityDeclHandler = self.parser.SkippedEntityHandler = self._entity

    def start(self, name: str, attributes: dict[str, str]) -> None:
        raise NotImplementedError

    def text(self, text: str) -> None:
        raise NotImplementedError

    def end(self, name: str) -> None:
        raise NotImplementedError

    def parse(self, chunks: Iterable[bytes]) -> None:
        try:
            fed = 0
            for chunk in chunks:
                self.parser.Parse(chunk)
                fed += len(chunk)
                if fed - self.parser.CurrentByteIndex > MEGABYTE:
                    self.refuse("a tag or comment is over the limit of 1 MB. Remove it")
            self.parser.Parse(b"", True)
        except InputError:
            raise
        except (expat.ExpatError, ValueError, LookupError) as error:
            self.refuse(f"this is not well-formed XML in its declared encoding ({error}). Export it again")

    def refuse(self, problem: str) -> NoReturn:
        raise InputError.at(self.path, self.parser.CurrentLineNumber, problem) from None

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self.open_elements.append(local := name.rpartition(":")[2])
        if len(self.open_elements) > MAX_DEPTH:
            self.refuse(f"elements are nested deeper than the limit of {MAX_DEPTH:,}. Export the file again")
        self.start(local, attributes)

    def _end(self, _: str) -> None:
        self.end(self.open_elements.pop())

    def _entity(self, name: str, *_: object) -> None:
        self.refuse(
            f"XML entity expansion is refused: the limit is the five built-in entities. "
            f"Write out {excerpt(name)} as text"
        )
