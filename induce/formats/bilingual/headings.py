"""What the heading of a column says: a language, a side, or that the column names the language of a side."""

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
    """A cell, read as a heading. What it does not say is blank."""

    language: str = ""  # a code
    side: str = ""
    language_of: str = ""  # a side
    named: str = ""  # the code of a language that it starts with by name, whatever follows

    @classmethod
    def of(cls, cell: str, codes: tuple[str, str], languages: tuple[str, ...]) -> "Heading":
        """`codes` are the user's own for the two sides, and `languages` their bases."""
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
    """The codes of the script and the region that some words name. None if they say anything else."""
    if not words:
        return []
    names = qualifier_names(languages)
    if words in names:
        return [names[words]]
    return [names[words[:1]], names[words[1:]]] if words[:1] in names and words[1:] in names else None
