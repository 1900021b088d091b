"""Filling the empty entries of a PO file, and what its header lacks. Every other byte stays as it was."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from typing import Self

from induce.errors import excerpt
from induce.formats.catalogues.directives import Directives, format_error, may_omit_argument
from induce.formats.catalogues.filling import (
    NOTE_AUTHOR,
    Fillable,
    Filling,
    Languages,
    Message,
    UntranslatedEntry,
    apply_edits,
)
from induce.formats.catalogues.plurals import usual_rule
from induce.formats.catalogues.po import Entry, PoFile
from induce.formats.text import suffix_of

Edit = tuple[int, int, str]

_ESCAPES = str.maketrans(dict(zip('\\"\n\t\r\a\b\f\v', (f"\\{name}" for name in '\\"ntrabfv'), strict=True)))
_LAST_FLAGS = re.compile(r"(?s:.*)(?m:^)[ \t\ufeff]*#,(?P<flags>.*)")  # msgfmt heeds only the last line of flags
_AFTER_NOTES = re.compile(r"(?m:^)[ \t\ufeff]*(#[.:,|])")  # a translator's comments come first
_FUZZY_LINE = re.compile(r"#,[ \t]*fuzzy[ \t]*\r?\n")
_RANGE = re.compile(r"(\d+)\.\.(\d+)")
_CHARSET = re.compile(r"charset=(?!CHARSET|(?:US-)?ASCII)\S", re.IGNORECASE)
_HIGH_ESCAPE = re.compile(r"\\(?:[23][0-7]{2}|x)")  # a byte, whose meaning depends on the charset


@dataclass(frozen=True, eq=False)
class PoEntry(UntranslatedEntry):
    """A PO entry with an empty translation, or with some empty plural forms."""

    po: PoFile
    entry: Entry
    sources: list[str]  # of all its forms
    directives: dict[int, Directives]  # of each empty form

    @classmethod
    def of(cls, po: PoFile, entry: Entry, line: int, may_mask: bool = True) -> Self:
        sources, directives, messages = po.sources(entry), {}, []
        for form, target in zip_longest(range(len(sources)), entry.targets[: len(sources)]):
            if target:
                continue
            is_lenient = _is_lenient(po, entry, form)
            if entry.plural and format_error(entry.plural, sources[form], entry.flags, is_lenient):
                sources[form] = entry.plural  # msgfmt holds every form to msgid_plural
            directives[form] = Directives.of(sources[form], entry.flags, may_mask)
            may_omit = is_lenient and may_omit_argument(sources[form], entry.flags)
            messages.append(Message(directives[form].text, po.context(entry, form), may_omit))
        return cls(line, tuple(messages), po, entry, sources, directives)

    def as_in_memory(self) -> Self:
        return self.of(self.po, self.entry, self.line, may_mask=False)

    def targets(self, texts: Sequence[str]) -> list[str]:
        """Return the translation of every form: the entry's own, or else the one of `texts` with its directives."""
        new = {form: own.restored(text) for (form, own), text in zip(self.directives.items(), texts, strict=True)}
        return [new[form] if form in new else self.entry.targets[form] for form in range(len(self.sources))]

    def why_unwritable(self, texts: Sequence[str]) -> str:
        po, entry = self.po, self.entry
        if any(entry.targets[len(self.sources) :]):
            return "it has more forms than the header's Plural-Forms"
        if entry.plural is not None and (error := format_error(entry.source, entry.plural, (), False)):
            return f"its msgid_plural {error}"
        for form, text in enumerate(self.targets(texts)):
            if form not in self.directives and entry.targets[0]:  # msgfmt skips an entry until its first form is filled
                continue
            if error := format_error(entry.plural or entry.source, text, entry.flags, _is_lenient(po, entry, form)):
                return f"its translation, {excerpt(text)}, {error}"
            if control := re.search("[\0\4]", text):
                return f"a PO file cannot hold the {control[0]!r} of its translation"
            try:
                text.encode(po.encoding)
            except UnicodeEncodeError as failure:
                return f"the file's charset, {po.encoding}, lacks the {text[failure.start]!r} of its translation"
        return ""

    def needs_inflecting(self, texts: Sequence[str], matches: Sequence[str]) -> bool:
        targets = self.targets(texts)
        return any(
            self.sources.count(self.sources[form]) > 1 and (match != "exact" or targets.count(targets[form]) > 1)
            for form, match in zip(self.directives, matches, strict=True)
        )


def _is_lenient(po: PoFile, entry: Entry, form: int) -> bool:
    ranges = (range(int(found[1]), int(found[2]) + 1) for found in map(_RANGE.fullmatch, entry.flags) if found)
    return entry.plural is not None and po.forms(entry).is_lenient(form, next(ranges, None))


@dataclass(frozen=True)
class Catalogue(Fillable[PoEntry]):
    """A PO file or POT template whose untranslated entries can be filled."""

    po: PoFile
    new_fields: dict[str, str] = field(default_factory=dict)  # of the header; `po` already has them

    @classmethod
    def read(cls, path: Path) -> "Catalogue":
        return cls(PoFile.read(path))

    @property
    def is_template(self) -> bool:
        return suffix_of(self.po.path) == ".pot"

    @property
    def languages(self) -> list[Languages]:
        return [("", self.po.language)]

    def restricted(self, languages: Collection[Languages], target: str) -> Self:
        """Return the catalogue with a header that declares a language, a charset and a plural rule."""
        po, fields, encoding = self.po, {}, self.po.encoding
        if target and (self.is_template or not po.language):
            fields["Language"] = target.replace("-", "_")
        is_declared = _CHARSET.search(po.header.get("content-type", ""))
        if not is_declared or (self.is_template and not _HIGH_ESCAPE.search(po.text)):
            fields |= {"MIME-Version": "1.0", "Content-Type": "text/plain; charset=UTF-8"}
            fields["Content-Transfer-Encoding"], encoding = "8bit", "utf-8"
        plurals = [entry for entry in po.entries if entry.plural is not None]
        if self.is_template or (not po.rule and (plurals or "plural-forms" in po.header)):
            rule = usual_rule(fields.get("Language", po.language))
            # A rule must not change the meaning of the forms that are there, nor replace one for this language.
            fits = all(rule.startswith(f"nplurals={len(each.targets)};") for each in plurals if any(each.targets))
            if fits and (not po.rule or fields.get("Language", po.language) != po.language):
                fields["Plural-Forms"] = rule
        fields = {name: value for name, value in fields.items() if po.header.get(name.lower()) != value}
        header = po.header | {name.lower(): value for name, value in fields.items()}
        return replace(self, po=replace(po, header=header, encoding=encoding), new_fields=fields)

    def untranslated(self) -> list[PoEntry]:
        entries, line, offset = [], 1, 0
        for entry in self.po.entries:
            if not all(entry.targets):
                line, offset = line + self.po.text.count("\n", offset, entry.start), entry.start
                entries.append(PoEntry.of(self.po, entry, line))
        return [entry for entry in entries if entry.messages]

    def filled(self, fillings: Mapping[PoEntry, Filling]) -> bytes:
        edits = [*self._header_edits()] if self.new_fields else []
        for entry, filling in fillings.items():
            edits += [*self._marks(entry.entry, filling), *self._forms(entry.entry, entry.targets(filling.texts))]
        return apply_edits(self.po.text, edits).encode(self.po.encoding)

    def _header_edits(self) -> Iterator[Edit]:
        text, entry = self.po.text, self.po.header_entry
        ending = self._line_end(entry or next(iter(self.po.entries), None))
        new = {name.lower(): f"{name}: {value}" for name, value in self.new_fields.items()}
        old = filter(None, entry.targets[0].split("\n") if entry else [])
        lines = [new.pop(line.partition(":")[0].strip().lower(), line) for line in old]
        strings = ' ""' + "".join(ending + _quoted(line + "\n") for line in [*lines, *new.values()])
        if not entry:
            start = len(text) - len(text.removeprefix("\ufeff"))
            yield start, start, f'msgid ""{ending}msgstr{strings}{ending}{ending}'
            return
        if fuzzy := _FUZZY_LINE.search(text, entry.comments.start, entry.start):  # it marks a template's header
            yield *fuzzy.span(), ""
        yield entry.strings[0].start, entry.strings[0].stop, strings

    def _line_end(self, entry: Entry | None) -> str:
        return "\r\n" if entry and "\r\n" in self.po.text[entry.start : entry.strings[-1].stop] else "\n"

    def _marks(self, entry: Entry, filling: Filling) -> Iterator[Edit]:
        """Yield the edits that give an entry its note and the flag `fuzzy`."""
        start, ending = entry.comments.start, self._line_end(entry)
        comments = self.po.text[start : entry.start]
        note = filling.note.rstrip("\\").encode(self.po.encoding, "replace").decode(self.po.encoding)
        later, flags = _AFTER_NOTES.search(comments), _LAST_FLAGS.match(comments)
        offset = start + later.start(1) if later else entry.start
        yield offset, offset, f"# {NOTE_AUTHOR}: {note}{ending}"
        if not flags:
            offset = start + comments.index("#|") if "\n#|" in f"\n{comments}" else entry.start
            yield offset, offset, f"#, fuzzy{ending}"
        elif "fuzzy" not in flags["flags"]:
            yield start + flags.start("flags"), start + flags.start("flags"), " fuzzy,"

    def _forms(self, entry: Entry, targets: list[str]) -> Iterator[Edit]:
        """Yield the edits that write an entry's empty forms. A template has two forms, whatever the language."""
        for strings, old, new in zip(entry.strings, entry.targets, targets, strict=False):
            if not old:
                start = self.po.text.index('"', strings.start)
                yield start, self.po.text.index('"', start + 1) + 1, _quoted(new)
        more = (f"{self._line_end(entry)}msgstr[{form}] {_quoted(text)}" for form, text in enumerate(targets))
        yield entry.strings[: len(targets)][-1].stop, entry.strings[-1].stop, "".join([*more][len(entry.strings) :])


def _quoted(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'
