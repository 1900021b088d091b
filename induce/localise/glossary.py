"""Terms that must be translated as given. The leftmost and then the longest match wins, in any case.

A term in capitals, such as IT, matches capitals only.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

from induce.corpus.text.casing import upper
from induce.corpus.text.splitting import whole_words
from induce.corpus.text.tokenizers import Tokenizers, WordTokenizer
from induce.corpus.text.tokens import GLUE, SPACE, detokenize
from induce.systems.search import Term

_LONGEST = 100  # characters of a term, without its spaces


class Glossary:
    """Finds terms in sentences. Of a term's entries, the first counts, unless another has the text's case."""

    def __init__(self, entries: Iterable[tuple[str, str]], tokenizers: Tokenizers) -> None:
        self._tokenizers, self._language = tokenizers, tokenizers.source.language if tokenizers.source else ""
        self._entries = [(source, target) for source, target in entries if source.strip() and target.strip()]
        self._rows: dict[str, list[int]] = {}  # by `_key`
        for row, (source, _) in enumerate(self._entries):
            self._rows.setdefault(self._key("".join(source.split())), []).append(row)

    def _key(self, text: str) -> str:
        return upper(text, self._language).replace("’", "'")

    @cached_property
    def _longest(self) -> int:
        return min(max(map(len, self._rows), default=0), _LONGEST)

    def with_placeholders(self, tokens: Sequence[str]) -> tuple[list[str], dict[int, Term]]:
        """Return the tokens with a placeholder for each term, and the term at the position of each placeholder."""
        words, starts = whole_words(tokens) if self._tokenizers.source else (list(tokens), list(range(len(tokens) + 1)))
        spelled = [self._without_possessive(word.strip(GLUE).replace(SPACE, "")) for word in words]
        keys, result, terms, first = list(map(self._key, spelled)), list[str](), dict[int, Term](), 0
        while first < len(words):
            key, end, row = "", first + 1, None
            for last in range(first, len(words)):
                if len(key := key + keys[last]) > self._longest:
                    break
                if key in self._rows and (found := self._row(key, spelled[first : last + 1])) is not None:
                    end, row = last + 1, found
            own = tokens[starts[first] : starts[end]]
            if row is not None:
                terms[len(result)] = Term(tuple(own), tuple(self._target_tokens(self._entries[row][1])))
            result += own if row is None else [f"<term {row}>"]  # no token of a text has a space
            first = end
        return result, terms

    def _without_possessive(self, word: str) -> str:
        """Return "table" for "table's" if only that is a term, and any other word as it is."""
        key = self._key(word)
        return word[:-2] if key.endswith("'S") and key[:-2] in self._rows and key not in self._rows else word

    def has(self, text: str) -> bool:
        """Return whether a text is a term in capitals, as it is written."""
        return text.isupper() and any(
            self._entries[row][0] == text for row in self._rows.get(self._key("".join(text.split())), ())
        )

    def is_obeyed(self, tokens: Sequence[str], translation: str) -> bool:
        """Return whether a translation has the target of each term among the source tokens."""
        targets = (detokenize(term.target) for term in self.with_placeholders(tokens)[1].values())
        return all("".join(each.casefold().split()) in "".join(translation.casefold().split()) for each in targets)

    def _row(self, key: str, words: list[str]) -> int | None:
        """Return the entry for some words. Their letters alone do not match: "no table" is not "notable"."""
        rows = [row for row in self._rows[key] if len(self._words(self._entries[row][0])) == len(words)]
        rows = [row for row in rows if "".join(words).isupper() or not self._entries[row][0].isupper()]
        same_case = (row for row in rows if "".join(self._entries[row][0].split()) == "".join(words))
        return next(same_case, rows[0] if rows else None)

    def _target_tokens(self, target: str) -> list[str]:
        side = self._tokenizers.target
        return side.pieces(target) if isinstance(side, WordTokenizer) else self._tokenizers.target_tokens(target)

    def _words(self, term: str) -> list[str]:
        side = self._tokenizers.source
        return [word for word in side.words(term) if word != SPACE] if isinstance(side, WordTokenizer) else term.split()
