"""Which rules keep the protected tokens of their source: they lose none, change none and bring none in.

A number may be converted in the ways that the corpus attests:

- A word stands for it, as with 三 and 3, or 1月 and January. The word is often aligned to that number.
- A neighbour changes it, as with 1万 and 10,000. The corpus seldom keeps a number beside that word.
- It is spelled in numerals, as with 二十三 and 23, of which some stand for numbers.
"""

import json
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from induce.arrays import Arrays, Ints, Mask, offsets_of, scramble
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.protected_tokens import is_number, keys_in, keys_of
from induce.corpus.text.text import Text
from induce.formats.storage.archive import pack_strings, unpack_strings

_LEAST_COUNT, _LEAST_SHARE = 3, 0.08  # of a word's sentences, in which it stands for a number
_LEAST_NEIGHBOURS, _LEAST_CHANGED = 8, 0.6
_NO_WORD = ""

Standing = dict[str, list[str]]  # the numbers that each word stands for


def fit_conversions(corpus: ParallelCorpus) -> Arrays:
    """Learn which words stand for numbers, and which neighbours change one."""
    sides, bounds = (corpus.source, corpus.target), corpus.link_offsets()
    pairs = np.flatnonzero(_have_keys(corpus.source) | _have_keys(corpus.target)).tolist()
    found = [Counter[tuple[str, str]]() for _ in sides]
    for pair in pairs:
        words = [side[pair] for side in sides]
        numbers = [set(filter(is_number, keys_in(own))) for own in words]
        links = (corpus.links[bounds[pair] : bounds[pair + 1]] - [side.offsets[pair] for side in sides]).tolist()
        for side in (0, 1):
            unexplained = numbers[1 - side] - numbers[side]
            aligned = ((words[side][link[side]], words[1 - side][link[1 - side]]) for link in links if unexplained)
            found[side].update(
                {
                    (word, key)
                    for word, other in aligned
                    for key in keys_of(other)
                    if key in unexplained and word.isalpha()
                }
            )
    of_source, of_target = (_standing(own, side.counts()) for own, side in zip(found, sides, strict=True))

    beside, changed = Counter[str](), Counter[str]()
    for pair in pairs:
        target = corpus.target[pair]
        kept = {*keys_in(target), *(number for word in target for number in of_target.get(word, ()))}
        for key, neighbours in _sites(corpus.source[pair]):
            beside.update(neighbours)
            changed.update(() if key in kept else neighbours)
    changing = [
        word for word, count in beside.items() if count >= _LEAST_NEIGHBOURS and changed[word] > _LEAST_CHANGED * count
    ]
    return {"tables": pack_strings([json.dumps([of_source, of_target, changing])])}


def _have_keys(text: Text) -> Mask:
    has_keys = np.array([bool(keys_of(word)) for word in text.vocabulary], bool)
    found: Mask = np.diff(offsets_of(has_keys[text.tokens])[text.offsets]) > 0
    return found


def _standing(found: Counter[tuple[str, str]], counts: dict[str, int]) -> Standing:
    """Return the numbers that each word often stands for. A numeral needs only to have stood for its own value."""
    standing = Standing()
    for (word, number), count in sorted(found.items()):
        if count >= _LEAST_COUNT and (count >= _LEAST_SHARE * counts[word] or number in _numerals(word)):
            standing.setdefault(word, []).append(number)
    return standing


def _sites(words: Sequence[str]) -> list[tuple[str, list[str]]]:
    """Return each number, with the words beside it as `word<` and `>word`."""
    padded = [_NO_WORD, *words, _NO_WORD]
    return [
        (key, [mark.format(other) for mark, other in (("{}<", before), (">{}", after)) if other.isalpha()])
        for before, word, after in zip(padded, words, padded[2:], strict=False)
        for key in keys_of(word)
        if is_number(key)
    ]


def _numerals(text: str) -> set[str]:
    """Return the value of each run of numerals, as of 二十三, 一九七四 or 1万."""
    values = set()
    for is_numeric, run in groupby(text.replace(",", ""), str.isnumeric):
        total, group, digits = 0.0, 0.0, 0.0
        for value in map(unicodedata.numeric, run) if is_numeric else ():
            if value < 10:
                digits = 10 * digits + value
            elif value < 10_000:
                group, digits = group + (digits or 1) * value, 0
            else:
                total, group, digits = total + ((group + digits) or 1) * value, 0, 0
        values |= {f"{total + group + digits:.0f}"} if is_numeric else set()
    return values


@dataclass(frozen=True)
class NumberConversions:
    """The conversions of numbers that a corpus attests."""

    of_source: Standing
    of_target: Standing
    changing: Collection[str]  # neighbours, as `_sites` has them

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "NumberConversions":
        of_source, of_target, changing = json.loads(unpack_strings(arrays["tables"])[0]) if arrays else ({}, {}, ())
        return cls(of_source, of_target, frozenset(changing))

    def protected(self, words: Sequence[str]) -> list[bool]:
        """Return which words are protected tokens, other than numbers that the corpus seldom keeps where they stand."""
        around = (words[max(place - 1, 0) : place + 2] for place in range(len(words)))
        return [
            bool(keys_of(word)) and not self._is_changed(word, own) for word, own in zip(words, around, strict=True)
        ]

    def _is_changed(self, word: str, around: Sequence[str]) -> bool:
        return any(
            (key,) == keys_of(word) and any(each in self.changing for each in beside) for key, beside in _sites(around)
        )

    def allows(self, source: Sequence[str], target: Sequence[str]) -> bool:
        """Return whether the target of a rule or a sentence has its source's protected tokens, and no others."""
        own, other = Counter(keys_in(source)), Counter(keys_in(target))
        lost, made = own - other, other - own
        changed = Counter(key for key, beside in _sites(source) if any(each in self.changing for each in beside))
        in_words = Counter(number for word in target for number in self.of_target.get(word, ()))
        meant = Counter(number for word in source for number in self.of_source.get(word, ()))
        if made and (meant or changed):
            meant.update(_numerals("".join(word or " " for word in source)))
        return not (lost - changed - in_words or made - meant)

    def faithful(self, sources: Text, source_of: Ints, targets: Text) -> Mask:
        """Return which rules `allows` accepts. Hashes settle most, so only those that may convert a number are read."""
        own = _sums(sources)[source_of]
        kept: Mask = own == _sums(targets)
        stands = np.array([word in self.of_source for word in sources.vocabulary] + [False])
        may_convert = np.diff(offsets_of(stands[sources.tokens.clip(min=-1)])[sources.offsets]) > 0
        doubtful = np.flatnonzero(~kept & ((own != 0) | may_convert[source_of]))
        sides = spelled(sources, source_of[doubtful]), spelled(targets, doubtful)
        kept[doubtful] = list(map(self.allows, *sides))
        return kept


def _sums(text: Text) -> Ints:
    """Return a hash of the keys of each sentence, whatever their order."""
    used = np.flatnonzero(np.bincount(text.tokens[text.tokens >= 0]))
    hashes = np.zeros(len(text.vocabulary) + 1, np.uint64)
    for word in used.tolist():
        if keys := keys_of(text.vocabulary[word]):
            hashes[word] = scramble(np.array(list(map(hash, keys)))).sum()
    running = np.append(np.zeros(1, np.uint64), hashes[text.tokens.clip(min=-1)].cumsum())
    return np.diff(running[text.offsets])


def spelled(text: Text, rows: Ints) -> Text:
    """Return some sides of rules, with an empty word for each nonterminal."""
    part = text.chosen(rows)
    return Text([*text.vocabulary, _NO_WORD], part.tokens.clip(min=-1), part.offsets)
