"""Translation memories in TMX 1.1 to 1.4."""

from pathlib import Path

from induce.formats.bilingual.bitext import Bitext, OtherLanguageError
from induce.formats.catalogues.inline_codes import code_as_text, join_parts
from induce.formats.languages import find_language
from induce.formats.text import MEGABYTE
from induce.formats.xml import XmlReader, utf8_chunks, without_controls

_NATIVE_CODE = {"bpt", "ept", "it", "ph", "ut"}  # these hold the formatting of the original document


def read_tmx(path: Path, source: str, target: str) -> Bitext:
    """Read the translation units that have both languages, as plain text that keeps its placeholders."""
    reader = _Reader(path, source, target)
    reader.parse(without_controls(utf8_chunks(path)))
    if not reader.bitext.sources:
        raise OtherLanguageError(
            f"{path} has no translation unit with both {source} and {target}. Set data.source and data.target to "
            f"two of its languages: {', '.join(sorted(reader.languages)[:30]) or 'it has none'}"
        )
    return reader.bitext


class _Reader(XmlReader):
    """An XML reader that collects the variants (`tuv`) of each translation unit (`tu`) into a sentence pair."""

    def __init__(self, path: Path, source: str, target: str) -> None:
        super().__init__(path)
        self.bitext = Bitext(path)
        self.languages: set[str] = set()
        self._wanted = source, target
        self._codes: list[str] = []  # the languages of the current translation unit's variants
        self._texts: list[list[str]] = []
        self._size = 0
        self._collecting: list[list[str] | None] = [None]  # where text goes, for each open element

    def start(self, name: str, attributes: dict[str, str]) -> None:
        parts = self._collecting[-1]
        if name == "tu":
            self._codes, self._texts = [], []
        elif name == "tuv":
            self._codes.append(attributes.get("xml:lang") or attributes.get("lang", ""))
            self._texts.append([])
            self._size = 0
        elif name == "seg" and self._texts:
            parts = self._texts[-1]
        elif name in _NATIVE_CODE and parts is not None:
            parts = []
        self._collecting.append(parts)

    def text(self, text: str) -> None:
        if (parts := self._collecting[-1]) is not None:
            parts.append(text)
            self._size += len(text)
            if self._size > MEGABYTE:
                self.refuse("the segment is over the limit of 1 MB. Split it")

    def end(self, name: str) -> None:
        own, outer = self._collecting.pop(), self._collecting[-1]
        if name in _NATIVE_CODE and own is not None and outer is not None:
            outer.append(code_as_text("".join(own), name == "ph"))
            if outer[-1] != "".join(own) or not own:
                self.bitext.left_out["inline codes"] += 1
        if name != "tu":
            return
        self.languages.update(filter(None, codes := tuple(self._codes)))
        source, target = self._wanted
        first, second = find_language(source, target, codes), find_language(target, source, codes)
        if first is None or second is None or first == second:
            self.bitext.left_out["units with a missing side"] += 1
        else:
            self.bitext.add(
                self.parser.CurrentLineNumber, join_parts(self._texts[first]), join_parts(self._texts[second])
            )
