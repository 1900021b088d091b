"""Filling the empty entries of a PO file. Every other byte stays as it was."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from induce.formats.catalogues.directives import Directives
from induce.formats.catalogues.filling import NOTE_AUTHOR, Fillable, Filling, Message, Wanted, apply_edits
from induce.formats.catalogues.po import Entry, PoFile

_ESCAPES = str.maketrans(dict(zip('\\"\n\t\r\a\b\f\v', (f"\\{name}" for name in '\\"ntrabfv'), strict=True)))
_FLAGS = re.compile(r"(?m:^)[ \t\ufeff]*#,")
_AFTER_NOTES = re.compile(r"(?m:^)[ \t\ufeff]*(#[.:,|])")  # a translator's comments come first


@dataclass(frozen=True)
class Catalogue(Fillable):
    """A PO file or POT template whose untranslated entries can be filled."""

    po: PoFile

    @classmethod
    def read(cls, path: Path) -> "Catalogue":
        return cls(PoFile.read(path))

    @property
    def languages(self) -> tuple[str, str]:
        return "", self.po.language

    def _empty(self) -> Iterator[tuple[Entry, Wanted]]:
        line, offset = 1, 0
        for entry in self.po.entries:
            if not any(entry.targets):
                line, offset = line + self.po.text.count("\n", offset, entry.start), entry.start
                texts = [Directives.of(source, entry.flags).text for source in self.po.sources(entry)]
                messages = tuple(Message(text, self.po.context(entry, form)) for form, text in enumerate(texts))
                yield entry, Wanted(line, messages)

    def wanted(self) -> list[Wanted]:
        return [wanted for _, wanted in self._empty()]

    def obstacle(self, text: str) -> str:
        try:
            text.encode(self.po.encoding)
        except UnicodeEncodeError as error:
            return f"the file's charset, {self.po.encoding}, lacks the {text[error.start]!r} of its translation"
        return ""

    def filled(self, fillings: Mapping[Wanted, Filling]) -> bytes:
        edits = [
            edit
            for entry, wanted in self._empty()
            if wanted in fillings
            for edit in self._edits(entry, fillings[wanted])
        ]
        return apply_edits(self.po.text, edits).encode(self.po.encoding)

    def _edits(self, entry: Entry, filling: Filling) -> Iterator[tuple[int, int, str]]:
        text, ending = self.po.text, "\r\n" if "\r\n" in self.po.text[entry.start : entry.strings[-1].stop] else "\n"
        comments = text[entry.comments.start : entry.start]
        note = filling.note.encode(self.po.encoding, "replace").decode(self.po.encoding)
        later, flags = _AFTER_NOTES.search(comments), _FLAGS.search(comments)
        offset = entry.comments.start + later.start(1) if later else entry.start
        yield offset, offset, f"# {NOTE_AUTHOR}: {note}{ending}"
        if not flags:
            offset = entry.comments.start + comments.index("#|") if "\n#|" in f"\n{comments}" else entry.start
            yield offset, offset, f"#, fuzzy{ending}"
        elif "fuzzy" not in entry.flags:
            yield entry.comments.start + flags.end(), entry.comments.start + flags.end(), " fuzzy,"

        forms = zip(self.po.sources(entry), filling.texts, strict=True)
        texts = [Directives.of(source, entry.flags).restored(translation) for source, translation in forms]
        quoted = [f'"{each.translate(_ESCAPES)}"' for each in texts]
        if len(quoted) == len(entry.strings):
            for strings, string in zip(entry.strings, quoted, strict=True):
                start = text.index('"', strings.start)
                yield start, start + len('""'), string
        else:  # a template has two forms, whatever the language
            more = "".join(f"{ending}msgstr[{form}] {string}" for form, string in enumerate(quoted) if form)
            yield entry.strings[0].start, entry.strings[-1].stop, f" {quoted[0]}{more}"
