"""`Bitext`, which every reader of a bilingual file returns, and the reader of `source ||| target` lines."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from induce.errors import InputError
from induce.formats.text import MEGABYTE, read_corpus_lines

# A longer run of bars, or one after a backslash, is a word.
_SEPARATOR = re.compile(r"(?<![|\\])\|\|\|(?!\|)")
_ESCAPED_SEPARATOR = re.compile(r"(?<!\S)\\(\\*\|\|\|)(?!\S)")
_BREAKS = re.compile(r"[\r\n]")


class OtherLanguageError(InputError):
    """Raised for a valid file that is not in the requested languages."""


@dataclass
class Bitext:
    """The raw sentence pairs of one bilingual file."""

    path: Path
    sources: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    links: list[str] | None = None  # each pair's word alignment in Pharaoh format, if the file has any
    left_out: Counter[str] = field(default_factory=Counter)  # counts of skipped items, by description
    language: str = ""  # the language of a PO file's translations, if known
    is_reversed: bool = False  # the file translates from the target into the source
    # By pair index, for software messages: the context (such as msgctxt), and the target with its line breaks.
    contexts: dict[int, str] = field(default_factory=dict)
    layouts: dict[int, str] = field(default_factory=dict)

    def add(self, line: int, source: str, target: str, context: str | None = None) -> None:
        """Append a pair, with each side on one line and in NFC. `line` is the line number for error messages.

        A `context`, even an empty one, marks a software message. The line breaks of its target are kept in `layouts`.
        """
        if context:
            self.contexts[len(self.sources)] = context
        if context is not None and _BREAKS.search(target.strip()):
            self.layouts[len(self.sources)] = target.strip()
        for side, text in ((self.sources, source), (self.targets, target)):
            if len(text.encode()) > MEGABYTE:
                raise InputError.at(self.path, line, "the segment is over the limit of 1 MB. Split it")
            side.append(unicodedata.normalize("NFC", _BREAKS.sub(" ", text).strip(" \t")))


def read_triple_bars(path: Path, encoding: str = "utf-8") -> Bitext:
    """Read lines of `source ||| target` or `source ||| target ||| alignment`. A blank line is an empty pair."""
    bitext = Bitext(path)
    links = []
    for number, line in enumerate(read_corpus_lines(path, encoding), 1):
        fields = _SEPARATOR.split(line) if line.strip() else ["", ""]
        if len(fields) == 1:
            raise InputError.at(
                path,
                number,
                "there is no ||| between source and target. Other bilingual files must be named "
                ".tsv, .csv, .xlsx, .tmx, .po or .xlf, and two parallel files are given by their common prefix",
            )
        if len(fields) > 3 or (len(fields) == 3 and re.search(r"[^-?p0-9\s]", fields[2])):
            raise InputError.at(path, number, r"only an alignment may follow a second |||. Write ||| in text as \|||")
        source, target = (_ESCAPED_SEPARATOR.sub(r"\1", text) for text in fields[:2])
        bitext.add(number, source, target)
        links.append(fields[2].strip() if len(fields) == 3 else "")
    bitext.links = links if any(links) else None
    return bitext
