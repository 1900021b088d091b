"""Parsing a table's column headings, such as `French (France)`, `source` or `target_language`."""

from dataclasses import dataclass

from induce.formats.languages import is_language_code, language_names, qualifier_names, words_of

SOURCE, TARGET = "source", "target"

_SIDES = dict.fromkeys(("source", "src", "original", "msgid"), SOURCE)
_SIDES |= dict.fromkeys(("target", "tgt", "trg", "translation", "translated", "msgstr"), TARGET)
_OF_TEXT = {"text", "sentence", "string", "segment", "phrase", "term"}
_OF_LANGUAGE = {"lang", "language", "locale"}
_LONGEST = 60  # characters


@dataclass(frozen=True)
class Heading:
    """The meaning of a column heading. A field that the heading does not specify is blank."""

    language: str = ""  # the code of the column's language
    side: str = ""  # SOURCE or TARGET, for a heading such as "source text"
    language_of: str = ""  # SOURCE or TARGET, for a column of language codes such as "src_lang"
    named: str = ""  # the code of the language whose name starts the heading, whatever follows it

    @classmethod
    def of(cls, cell: str, codes: tuple[str, str], languages: tuple[str, ...]) -> "Heading":
        """Parse a cell. `codes` are the user's codes for the two sides, and `languages` their base languages."""
        words = words_of(cell) if len(cell) <= _LONGEST else ()
        if own := next((code for code in codes if words == words_of(code)), ""):
            return cls(own)
        side = next((_SIDES[word] for word in words if word in _SIDES), "")
        rest = tuple(word for word in words if word not in _SIDES and word not in _OF_TEXT)
        if not rest:
            return cls(side=side)
        if _OF_LANGUAGE.issuperset(rest):
            return cls(language_of=side)
        names = language_names(languages)
        for end in range(len(rest), 0, -1):
            named = names.get(rest[:end], "")
            if code := named or (rest[0] if end == 1 and (is_language_code(rest[0]) or rest[0] in languages) else ""):
                qualifiers = _qualifiers(rest[end:], languages)
                return cls("" if qualifiers is None else "-".join([code, *qualifiers]), named=named)
        return cls()


def _qualifiers(words: tuple[str, ...], languages: tuple[str, ...]) -> list[str] | None:
    """Return the codes of the script and region that `words` name, or None if they name anything else."""
    if not words:
        return []
    names = qualifier_names(languages)
    if words in names:
        return [names[words]]
    return [names[words[:1]], names[words[1:]]] if words[:1] in names and words[1:] in names else None
