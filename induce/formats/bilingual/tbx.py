"""Termbases in TBX, in its 2008 and 2019 versions."""

from pathlib import Path

from induce.formats.bilingual.bitext import Bitext, OtherLanguageError
from induce.formats.languages import fitting_languages
from induce.formats.xml import XmlReader, utf8_chunks, without_controls

_CONCEPTS, _LANGUAGES = ("termEntry", "conceptEntry"), ("langSet", "langSec")
# The rank of a term, by the start of its administrative status. The lowest rank wins.
_RANKS = {"preferred": 0, "deprecated": 2, "superseded": 2, "notrecommended": 2, "obsolete": 2}
_UNRANKED, _NOT_TO_BE_USED = 1, 2


def read_tbx(path: Path, source: str, target: str) -> Bitext:
    """Pair each source term of a concept with the preferred target term, or else the first that is not deprecated."""
    reader = _Reader(path, source, target)
    reader.parse(without_controls(utf8_chunks(path)))
    if not reader.bitext.sources:
        raise OtherLanguageError(f"{path} has no concept with terms in both {source} and {target}")
    return reader.bitext


class _Reader(XmlReader):
    def __init__(self, path: Path, source: str, target: str) -> None:
        super().__init__(path)
        self.bitext, self._wanted = Bitext(path), (source, target)
        self._language, self._text = "", list[str]()
        self._terms: list[tuple[int, str, str]] = []  # of the current concept: rank, language and term

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if name in _CONCEPTS:
            self._terms = []
        elif name in _LANGUAGES:
            self._language = attributes.get("xml:lang") or attributes.get("lang", "")
        if "term" not in self.open_elements[:-1]:
            self._text = []

    def text(self, text: str) -> None:
        self._text.append(text)

    def end(self, name: str) -> None:
        text = "".join(self._text).strip()
        if name == "term" and text:
            self._terms.append((_UNRANKED, self._language, " ".join(text.split())))
        elif name in ("termNote", "administrativeStatus") and self._terms:
            rank = next(
                (rank for status, rank in _RANKS.items() if text.lower().startswith(status)), self._terms[-1][0]
            )
            self._terms[-1] = rank, *self._terms[-1][1:]
        elif name in _CONCEPTS:
            codes = [language for _, language, _ in self._terms]
            sources, targets = (fitting_languages(a, b, codes) for a, b in (self._wanted, self._wanted[::-1]))
            best = min((self._terms[index] for index in targets), key=lambda term: term[0], default=None)
            if not (sources and best and best[0] < _NOT_TO_BE_USED):
                self.bitext.left_out["concepts with a missing side"] += 1
                return
            for index in sources:
                self.bitext.add(self.parser.CurrentLineNumber, self._terms[index][2], best[2])
