"""gettext catalogues, read as msgfmt reads them. Training and filling both start from `PoFile`.

polib and Babel each refuse or misread some files that msgfmt takes, and neither gives an entry's offsets.
"""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path

from induce.errors import InputError
from induce.formats.bilingual.bitext import Bitext, OtherLanguageError
from induce.formats.catalogues.plurals import PluralForms
from induce.formats.languages import base_language, find_language, is_language_code
from induce.formats.text import CR_ALONE, MEGABYTE, open_bytes

_ESCAPE = r"""\\(?:[0-7]{1,3}|x[0-9A-Fa-f]++|[ntbrfva\\"]|\r?\n)"""
_STRING = rf'"(?:[^"\\\n\0]++|{_ESCAPE})*+"'
_STRINGS = rf"(?:\s*+{_STRING})++"
_COMMENTS = rf"\ufeff?(?P<comments>(?:\s*+(?:#[^\n]*+|domain\s*+{_STRING}))*+)\s*+"
_FORM = rf"msgstr\s*+\[\s*+(\d++)\s*+\]({_STRINGS})"
_ENTRY = re.compile(
    rf"{_COMMENTS}(?:msgctxt(?P<context>{_STRINGS})\s*+)?msgid(?P<source>{_STRINGS})\s*+"
    rf"(?:msgstr(?P<target>{_STRINGS})|msgid_plural(?P<plural>{_STRINGS})(?P<forms>(?:\s*+{_FORM})++))",
    re.ASCII,
)
_END = re.compile(rf"{_COMMENTS}\Z", re.ASCII)
_VALID_START = re.compile(
    rf"{_COMMENTS}(?:msgctxt{_STRINGS})?(?:\s*+msgid{_STRINGS})?(?:\s*+msgid_plural{_STRINGS})?(?:\s*+\S)?", re.ASCII
)
_CHARSET = re.compile(rb'Content-Type:[^\n]*?(?:"\s*"[^\n"]*?)?charset=([\w.:-]+)', re.IGNORECASE)
_OBSOLETE = re.compile(r"#~\s*msgid\b(?!_)")
_OBSOLETE_COMMENTS = re.compile(r"(?s:.*#~[^\n]*)?")  # up to the last line of an obsolete entry
_FLAGS = re.compile(r"(?m:^)[ \t\ufeff]*#[,!]([^\n]*)")
_HIGH_BYTES = re.compile("[\udc80-\udcff]+")
_INVALID = "this is not valid PO. Check the file with msgfmt"


@dataclass(frozen=True, eq=False)
class Entry:
    """One entry of a PO file, with its offsets in the file's text."""

    context: str
    source: str
    plural: str | None
    targets: list[str]  # one for each form
    flags: frozenset[str]
    comments: slice  # without those of obsolete entries before it
    start: int  # of its first keyword
    strings: list[slice]  # the quoted strings of each form


@dataclass(frozen=True, eq=False)
class PoFile:
    """A parsed PO file, together with its text."""

    path: Path
    text: str
    encoding: str
    header: dict[str, str]  # by field, in lower case
    header_entry: Entry | None
    entries: list[Entry]  # without the header and the obsolete ones

    @classmethod
    def read(cls, path: Path, encoding: str = "utf-8") -> "PoFile":
        """Parse a PO file. `encoding` applies if the file declares no charset, or cannot be decoded in that charset."""
        with open_bytes(path) as stream:
            text, encoding = _decoded(path, stream.read(), encoding)
        if "\n" not in text.rstrip() and "\r" in text.strip():
            raise InputError(f"{path} {CR_ALONE}")
        entries = list(_entries(path, text, encoding))
        first = next((each for each in entries if not each.source and not each.context), None)
        lines = first.targets[0].split("\n") if first else []
        header = {name.strip().lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
        return cls(path, text, encoding, header, first, [entry for entry in entries if entry.source])

    @property
    def language(self) -> str:
        return self.header.get("language", "")

    @cached_property
    def rule(self) -> PluralForms | None:
        try:
            return PluralForms.parse(self.header.get("plural-forms", ""))
        except ValueError as error:
            raise InputError(f"{self.path} has a Plural-Forms that is not valid: {error}. Fix its header") from None

    def forms(self, entry: Entry) -> PluralForms:
        """Return the plural rule for an entry with `msgid_plural`: the header's, or else the language's usual rule."""
        return self.rule or _usual_forms(self.language, len(entry.targets))

    def sources(self, entry: Entry) -> list[str]:
        """Return the source text that each form of an entry translates."""
        return [entry.source] if entry.plural is None else self.forms(entry).sources(entry.source, entry.plural)

    def context(self, entry: Entry, form: int) -> str:
        """Return the key that tells equal source texts apart: the entry's msgctxt, and the form's number if plural."""
        return entry.context if entry.plural is None else f"{entry.context}\x04{form}"


_usual_forms = cache(PluralForms.usual)


def _decoded(path: Path, content: bytes, given: str) -> tuple[str, str]:
    """Return a file's text and encoding. A byte-order mark overrides the header, which editors do not update."""
    declared = _CHARSET.search(content) if not content.startswith(codecs.BOM_UTF8) else None
    own = declared[1].decode() if declared and declared[1] != b"CHARSET" else given
    for encoding in ("utf-8",) if content.startswith(codecs.BOM_UTF8) else (own, given):
        try:
            return content.decode(encoding), encoding
        except (UnicodeError, LookupError):
            continue
    raise InputError(f"{path} is not {own} text. Name its charset in the header's Content-Type, or with data.encoding=")


def _entries(path: Path, text: str, encoding: str) -> Iterator[Entry]:
    offset, value = 0, partial(_value, encoding)
    while found := _ENTRY.match(text, offset):
        if found.end() - found.end("comments") > MEGABYTE:
            raise InputError.at(path, _line(text, found.end()), "the entry is over the limit of 1 MB. Split it")
        forms = list(re.compile(_FORM, re.ASCII).finditer(text, *found.span("forms"))) if found["forms"] else []
        strings = [slice(*form.span(2)) for form in forms] or [slice(*found.span("target"))]
        start, end = found.span("comments")
        start = _OBSOLETE_COMMENTS.match(text, start, end).end()  # type: ignore[union-attr]  # always matches
        flags = frozenset(flag for line in _FLAGS.findall(text[start:end]) for flag in line.replace(",", " ").split())
        try:
            if [int(form[1]) for form in forms] != list(range(len(forms))):
                raise ValueError("the forms are not numbered from 0")
            context, source, plural = value(found["context"] or ""), value(found["source"]), found["plural"]
            targets = [value(text[each]) for each in strings]
            plural = plural and value(plural)
        except ValueError:
            raise InputError.at(path, _line(text, found.end()), _INVALID) from None
        yield Entry(context, source, plural, targets, flags, slice(start, end), text.index("m", end), strings)
        offset = found.end()
    if not _END.match(text, offset):
        valid = _VALID_START.match(text, offset)
        raise InputError.at(path, _line(text, len(text[: valid.end() if valid else offset].rstrip())), _INVALID)


def _line(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _value(encoding: str, strings: str) -> str:
    """Concatenate and unescape quoted PO strings. A numeric escape is a byte in the file's charset."""
    if "\\" not in strings:
        return "".join(strings.split('"')[1::2])
    text = "".join(re.sub(_ESCAPE, _unescaped, each[1:-1]) for each in re.findall(_STRING, strings))
    return _HIGH_BYTES.sub(lambda run: run[0].encode("ascii", "surrogateescape").decode(encoding), text).split("\0")[0]


def _unescaped(escape: re.Match[str]) -> str:
    body = escape[0][1:]
    if body.endswith("\n"):
        return ""
    if body[0] not in "x01234567":
        return escape[0].encode().decode("unicode_escape")
    return bytes([(int(body[1:], 16) if body[0] == "x" else int(body, 8)) % 256]).decode("ascii", "surrogateescape")


def read_po(path: Path, source: str, target: str, encoding: str = "utf-8") -> Bitext:
    """Read the translated entries of a PO file. msgid is the source, unless the file translates into `source`."""
    po, bitext = PoFile.read(path, encoding), Bitext(path)
    name = path.name.partition(".")[0]
    language = po.language or (name if is_language_code(name) and base_language(name) == base_language(target) else "")
    if language and find_language(target, source, (language,)) is None:
        if find_language(source, target, (language,)) is None:
            raise OtherLanguageError(
                f"{path} holds translations into {language}, which is neither {source} nor {target}. "
                "Check data.source, data.target and the file's Language header"
            )
        bitext.is_reversed = True
    bitext.language = language
    if obsolete := len(_OBSOLETE.findall(po.text)):
        bitext.left_out["obsolete entries"] = obsolete
    for entry in po.entries:
        if "fuzzy" in entry.flags:
            bitext.left_out["fuzzy entries"] += 1
            continue
        for form, pair in enumerate(zip(po.sources(entry), entry.targets, strict=False)):
            if not pair[1]:
                bitext.left_out["untranslated entries"] += 1
            elif entry.plural is not None and not po.forms(entry).is_typical(form):
                bitext.left_out["forms for one or two numbers"] += 1
            else:
                message, translation = pair[::-1] if bitext.is_reversed else pair
                bitext.add(1, message, translation, po.context(entry, form))
    return bitext
