"""Truecasing: sentence-initial capitals are removed for the models, and restored in the output.

Restoring capitalises every sentence, so a sentence that really starts in lower case is preceded by the token LOWER.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from induce.corpus.text.tokens import GLUE, LOWER

_ENDS = {f"{GLUE}.", f"{GLUE}!", f"{GLUE}?", "!", "?"}
_OPENERS = {"«", *(quote + GLUE for quote in '"“„«¿¡')}
_DOTTED_CAPITAL = ("tr", "az", "crh", "gag")  # where the capital of i is İ, and I is that of ı


def _starts(tokens: Sequence[str]) -> list[int]:
    """Return the indices of the tokens that begin a sentence."""
    indices = []
    starting = True
    for index, token in enumerate(tokens):
        if token in _ENDS:
            starting = True
        elif starting and token not in _OPENERS:
            indices.append(index)
            starting = False
    return indices


def upper(text: str, language: str) -> str:
    return (text.replace("i", "İ") if language in _DOTTED_CAPITAL else text).upper()


def lower(text: str, language: str) -> str:
    return (text.replace("İ", "i").replace("I", "ı") if language in _DOTTED_CAPITAL else text).lower()


def _capitalised(token: str, language: str) -> str:
    """Capitalise a token's first letter. Names such as iPhone, addresses and identifiers stay as they are."""
    if token.islower() and not any(sign in token for sign in "./@_"):
        return (upper(token[0], language) if token[0] == "i" else token[0].title()) + token[1:]
    return token


@dataclass(frozen=True)
class Casing:
    """A truecaser for the first words of sentences."""

    common: frozenset[str]  # the words that are mostly in lower case inside a sentence
    language: str = ""

    @classmethod
    def learn(cls, sentences: Iterable[Sequence[str]], language: str = "") -> "Casing | None":
        """Learn the usual case of each word. Return None unless most sentences start with a capital."""
        inside: Counter[str] = Counter()
        first: Counter[str] = Counter()
        for tokens in sentences:
            inside.update(tokens)
            first.update([tokens[index] for index in _starts(tokens)])
        capitalised = sum(number for word, number in first.items() if word[0].isupper())
        if 2 * capitalised <= first.total():
            return None
        inside -= first
        forms = ((word, _capitalised(word, language)) for word in inside)
        return cls(
            frozenset(word for word, capital in forms if word != capital and inside[word] >= inside[capital]), language
        )

    def remove(self, tokens: list[str]) -> list[str]:
        """Put the first word of each sentence in lower case, where that is its usual form. `restore` undoes this."""
        starts = set(_starts(tokens))
        plain = []
        for index, token in enumerate(tokens):
            if index in starts:
                lowered = lower(token[0], self.language) + token[1:]
                if _capitalised(token, self.language) != token:
                    plain.append(LOWER)
                elif lowered in self.common and _capitalised(lowered, self.language) == token:
                    token = lowered
            plain.append(token)
        return plain

    def restore(self, tokens: Sequence[str]) -> list[str]:
        """Capitalise each sentence, except one that starts with LOWER. The caller removes the LOWER tokens."""
        cased = list(tokens)
        for index in _starts(tokens):
            cased[index] = _capitalised(cased[index], self.language)
        return cased
