"""How the two sides of a corpus are written. What is unusual in a text is learnt here, and never assumed."""

import json
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np
import regex

from induce.arrays import Arrays
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.text import Text
from induce.corpus.text.tokens import GLUE
from induce.formats.storage.archive import pack_strings, unpack_strings
from induce.localise.pair_aligner import plain_word
from induce.localise.recasing import is_in_capitals

_READ, _EVIDENCE = 3000, 20  # sentence pairs that are read one by one; and cases that show a convention
_COMMON, _SELDOM = 0.02, 0.2  # shares of the sentences; and of the cases
_ELIDES = 0.1  # the share of the cases before some letter in which a form must be used, to be allowed there
_FREQUENT, _BARRED = 40, 0.02  # words; and how often a pair of them occurs, as a share of what independence gives
_VOWELS = "aeiou"  # which a small corpus may not all show after an elided word
_ELISION = ("'" + GLUE, "’" + GLUE)
_MASKS = 0x16800  # the first of some letters that no corpus is likely to have
_MARKED_WORD = regex.compile(r"[!-~\p{Latin}]*?\p{Latin}[!-~\p{Latin}]*+")
_MARK = regex.compile(r"[#$&*+<=>@\\^_`{|}~\d]", regex.ASCII)
_DECIMAL, _OTHER_MARK = regex.compile(r"\d+[.,](?!\d{3}$)\d+|0[.,]\d+"), str.maketrans(".,", ",.")
_THREE_DECIMALS, _OFTEN = regex.compile(r"[1-9]\d*[.,]\d{3}"), 3  # and the cases that show one word's habit
_COUNT = regex.compile(
    r"""\# | \d[\d.,]* | %(?:\d+\$|\(.+\))?l*[diu] | [%$]\d                 # 1,500  %d  %1
    | \{(?:\d|n|_\#\d+_)\} | \{\w+,\s*number\b.*                         # {0}  {n, number}
    | [%$\#]?[{(]+\s*\w*(?i:count|num|total)\w*\s*[})]+s?                # {count}  %(count)s  {{ total }}
    """,
    regex.VERBOSE,
)


@dataclass(frozen=True)
class Conventions:
    """The spelling conventions of a corpus. The default assumes the commonest ones.

    Attributes:
        letters: The symbols and digits that a language uses as letters, such as $ in Buckwalter's Arabic.
        keeps_capitals: Whether a source in capitals has its translation in capitals.
        zero: The digit zero of the target, if it has one set of digits.
        elided_before: The letters that may follow an elided word of the target, such as "l'".
        full_before: The letters that may follow the full form of such a word.
        other_forms: A full form of each elided word, and the elided form of each full one.
        barred_pairs: The pairs of frequent target words that the corpus all but never has, such as "de le".
        swaps: [swapped, seen] for a source word after a number: how often the translation put it before the number.
            The key is the word, "rows", or its last letter, "-s", which serves for rare words.
        decimals: [changed, seen] for a decimal fraction: how often the translation gave it the other decimal mark.
            The key is the word before it with its mark, "version .", or that word's case, "a." or "A.".
    """

    letters: str = ""
    keeps_capitals: bool = True
    zero: str = ""
    elided_before: str = ""
    full_before: str = ""
    other_forms: Mapping[str, str] = field(default_factory=dict)
    barred_pairs: Mapping[str, Collection[str]] = field(default_factory=dict)
    swaps: Mapping[str, Sequence[int]] = field(default_factory=dict)
    decimals: Mapping[str, Sequence[int]] = field(default_factory=dict)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Conventions":
        return cls(**json.loads(unpack_strings(arrays["tables"])[0])) if arrays else cls()

    @cached_property
    def _masks(self) -> dict[int, int]:
        return {ord(mark): _MASKS + ord(mark) for mark in self.letters}

    def masked(self, text: str) -> str:
        """Return a text whose `letters` are replaced by real ones within words, so that they are not read as code."""
        return _MARKED_WORD.sub(lambda word: word[0].translate(self._masks), text) if self.letters else text

    def unmasked(self, text: str) -> str:
        return text.translate({mask: mark for mark, mask in self._masks.items()}) if self.letters else text

    def masked_tokens(self, tokens: Sequence[str]) -> list[str]:
        """Return the tokens as `masked` gives them, but for the placeholders of protected spans and terms."""
        if not self.letters:
            return list(tokens)
        return [token if token.startswith(("{_", "<term ")) else self.masked(token) for token in tokens]

    def wrong_elisions(self, tokens: Sequence[str]) -> list[int]:
        """Return the positions of the words that are elided, or in full, before a letter that takes the other form."""
        return [
            place
            for place, (token, after) in enumerate(pairwise([*tokens, ""]) if self.other_forms else ())
            if token in self.other_forms and not self._may_precede(token, _initial(after))
        ]

    def _may_precede(self, token: str, initial: str) -> bool:
        may_elide = bool(initial) and initial in self.elided_before
        return may_elide if token.endswith(_ELISION) else not may_elide or initial in self.full_before

    def barred_joins(self, tokens: Sequence[str]) -> int:
        """Count the places where a translation joins two words as training never does."""
        pairs = sum(second in self.barred_pairs.get(first, ()) for first, second in pairwise(tokens))
        return pairs + len(self.wrong_elisions(tokens))

    def decimal_forms(self, tokens: Sequence[str]) -> dict[str, str]:
        """Return how the corpus would write each decimal fraction: "returns 0,5", but "version 1.250" as it is."""
        found: dict[str, str] = {}
        for before, token in pairwise(["", *tokens]):
            if _THREE_DECIMALS.fullmatch(token):
                changed, seen = self.decimals.get(_contexts(before, token)[0], (0, 0))
                found |= {token: token} if seen >= _OFTEN and changed < _SELDOM * seen else {}
            elif _DECIMAL.fullmatch(token):
                (own_changed, own_seen), (changed, seen) = (
                    self.decimals.get(key, (0, 0)) for key in _contexts(before, token)
                )
                if seen >= _EVIDENCE and own_changed + changed / seen > (own_seen + 1) / 2:
                    found[token] = token.translate(_OTHER_MARK)
        return found

    def counts_in(self, tokens: Sequence[str]) -> list[int]:
        """Return the positions of the numbers that count the next word, which the corpus would keep after them."""
        pairs = enumerate(pairwise(tokens))
        return [
            at for at, (token, word) in pairs if is_count(token) and word.isalpha() and self._is_counted(token, word)
        ]

    def _is_counted(self, number: str, word: str) -> bool:
        """A numeral may be a name, as in "2007 format". A placeholder such as %d is a count, whatever word follows."""
        endings = (own for key, own in self.swaps.items() if key.startswith("-"))
        if (is_sure := number.endswith(("d", "_}", "#"))) or number == "1":
            swapped, seen = max(endings, key=lambda own: own[1], default=(0, 0))
        else:
            swapped, seen = self.swaps.get(f"-{plain_word(word)[-1:]}", (0, 0))
        own_swapped, own_seen = (0, 0) if is_sure else self.swaps.get(plain_word(word), (0, 0))
        return seen >= _EVIDENCE and own_swapped + 3 * swapped / seen < _SELDOM * (own_seen + 3)


def is_count(token: str) -> bool:
    """Return whether a token is a number, or a placeholder that is likely to become one."""
    return bool(_COUNT.fullmatch(token.strip(GLUE)))


def fit_conventions(corpus: ParallelCorpus) -> Arrays:
    """Return the arrays of `Conventions`."""
    rows = np.flatnonzero(corpus.source.lengths)
    pairs = [(corpus.source[row], corpus.target[row]) for row in rows[:: len(rows) // _READ + 1].tolist()]
    capitals = [is_in_capitals(target) for source, target in pairs if len(source) > 2 and is_in_capitals(source)]
    zeros = Counter[str]()
    for word, count in corpus.target.counts().items():
        zeros[chr(ord(word[0]) - int(word[0])) if word.isdecimal() else ""] += count * word.isdecimal()
    zero = next((digit for digit, count in zeros.items() if count >= max(_EVIDENCE, 0.9 * zeros.total())), "")
    keeps_capitals = len(capitals) < _EVIDENCE or 2 * sum(capitals) >= len(capitals)
    found = Conventions(
        _letters(pairs),
        keeps_capitals,
        zero,
        *_elisions(corpus.target),
        _barred_pairs(corpus.target),
        _swaps(corpus),
        _decimals(corpus),
    )
    return {"tables": pack_strings([json.dumps(asdict(found))])}


def _letters(pairs: list[tuple[list[str], list[str]]]) -> str:
    """Return the symbols and digits that are common in the words of one side, and seldom copied to the other."""

    def marks(tokens: list[str]) -> Iterator[str]:
        text = " ".join(tokens).replace(f" {GLUE}", "").replace(f"{GLUE} ", "")
        return (
            (mark for word in _MARKED_WORD.findall(text) for mark in _MARK.findall(word))
            if _MARK.search(text)
            else iter(())
        )

    seen, copied = Counter[tuple[int, str]](), Counter[tuple[int, str]]()
    for pair in pairs:
        for side in (0, 1):
            seen.update(own := {(side, mark) for mark in marks(pair[side])})
            copied.update(key for key in own if key[1] in "".join(pair[1 - side]))
    least = max(_EVIDENCE, _COMMON * len(pairs))
    return "".join(sorted({key[1] for key, count in seen.items() if count >= least and copied[key] < _SELDOM * count}))


def _initial(word: str) -> str:
    return unicodedata.normalize("NFD", word[:1].lower())[:1]


def _elisions(text: Text) -> tuple[str, str, dict[str, str]]:
    """Return the initials that follow elided words, those that follow their full forms, and each one's other form."""
    counts, other_forms = text.counts(), {}
    elided = sorted((word for word in counts if word.endswith(_ELISION) and word[0].isalpha()), key=counts.__getitem__)

    def initials_after(words: list[str]) -> Counter[str]:
        is_before = np.isin(text.tokens, [text.ids[word] for word in words]) & (text.room > 1)
        return Counter(_initial(text.vocabulary[word]) for word in text.tokens[1:][is_before[:-1]].tolist())

    for word in elided:
        if full := [word[:-2] + vowel for vowel in "eaoi" if word[:-2] + vowel in counts]:
            other_forms[word] = full[0]
            # "si" and "sa" stay before a vowel, though "s'" exists.
            other_forms |= {
                form: word
                for form in full
                if sum(map(initials_after([form]).__getitem__, _VOWELS)) < _BARRED * counts[form]
            }
    short, full_length = initials_after(elided), initials_after([word for word in other_forms if word not in elided])
    allowed = (
        {letter for letter in own if letter.isalpha() and own[letter] >= _ELIDES * (short + full_length)[letter]}
        for own in (short, full_length)
    )
    return "".join(sorted(next(allowed) | set(_VOWELS))), "".join(sorted(next(allowed))), other_forms


def _barred_pairs(text: Text) -> dict[str, list[str]]:
    """Return, for each frequent word, those that would often follow it if words were independent, but do not."""
    counts = np.bincount(text.tokens)
    words = [word for word in (-counts).argsort(kind="stable").tolist() if text.vocabulary[word].isalpha()][:_FREQUENT]
    place = np.full(len(counts), len(words))
    place[words] = np.arange(len(words))
    seen = np.zeros((len(words) + 1, len(words) + 1))
    np.add.at(seen, (place[text.tokens[:-1]], place[text.tokens[1:]]), text.room[:-1] > 1)
    expected = np.outer(counts[words], counts[words]) / max(len(text.tokens), 1)
    is_barred = (expected >= _EVIDENCE) & (seen[:-1, :-1] < _BARRED * expected)
    names = np.array([text.vocabulary[word] for word in words], object)
    return {name: names[row].tolist() for name, row in zip(names, is_barred, strict=True) if row.any()}


def _contexts(before: str, number: str) -> tuple[str, str]:
    mark = "." if "." in number else ","
    return f"{plain_word(before)} {mark}", ("A" if before[:1].isupper() else "a") + mark


def _decimals(corpus: ParallelCorpus) -> dict[str, list[int]]:
    """Count how often a decimal fraction changes its mark, by the word before it."""
    source, counts = corpus.source, dict[str, list[int]]()
    is_decimal = np.array([bool(_DECIMAL.fullmatch(word)) for word in source.vocabulary], bool)
    for row in np.unique(source.sentence_of(np.flatnonzero(is_decimal[source.tokens]))).tolist():
        for before, token in pairwise(["", *source[row]]):
            for key in _contexts(before, token) if _DECIMAL.fullmatch(token) else ():
                changed, seen = counts.get(key, (0, 0))
                counts[key] = [changed + (token.translate(_OTHER_MARK) in corpus.target[row]), seen + 1]
    return counts


def _swaps(corpus: ParallelCorpus) -> dict[str, list[int]]:
    """Count how often the word after a number has its translation before the number's."""
    source, first = corpus.source, np.full(len(corpus.source.tokens), len(corpus.target.tokens))
    np.minimum.at(first, *corpus.links.T)
    is_aligned = first < len(corpus.target.tokens)
    is_number = np.array(list(map(is_count, source.vocabulary)), bool)[source.tokens] & is_aligned
    counts: dict[str, list[int]] = {}
    for place in np.flatnonzero(is_number[:-1] & is_aligned[1:] & (source.room[:-1] > 1)).tolist():
        if (word := source.vocabulary[source.tokens[place + 1]]).isalpha():
            for key in (plain_word(word), f"-{plain_word(word)[-1]}"):
                swapped, seen = counts.get(key, (0, 0))
                counts[key] = [swapped + int(first[place + 1] < first[place]), seen + 1]
    return counts
