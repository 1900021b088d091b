"""Word alignment of one new pair, by competitive linking (Melamed, 2000) with a lexicon from the aligned corpus.

Words that the corpus does not explain are aligned by position, which is how a correction teaches a new word.
"""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from induce.arrays import Arrays, Floats, find_sorted
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.text import Text
from induce.corpus.text.tokens import GLUE
from induce.formats.storage.archive import pack_strings, unpack_strings

_LEAST_SCORE, _LEAST_BESIDE, _LEAST_ALIKE = 0.02, 0.005, 0.75
_COPIED = 0.4  # the score of a word as its own translation, as a share of its best translation's
_USUAL_SCRIPT = 0.2  # its share of the target's words
_DIAGONAL = 0.3  # the share of a score that the farthest link loses


def plain_word(word: str) -> str:
    """Return a token without its case, or its marks of touching its neighbours."""
    return word.strip(GLUE).casefold().replace("’", "'")


def without_case(text: Text, form: Callable[[str], str] = plain_word) -> Text:
    """Return a text with each token in some `form`, by default as its `plain_word`."""
    ids: dict[str, int] = {}
    numbers = np.array([ids.setdefault(form(word), len(ids)) for word in text.vocabulary], np.int32)
    return Text(list(ids), numbers[text.tokens], text.offsets)


def fit_lexicon(corpus: ParallelCorpus) -> Arrays:
    """Return, for each aligned pair of words, the geometric mean of each one's probability given the other."""
    source, target = without_case(corpus.source), without_case(corpus.target)
    own, other = (text.tokens[corpus.links[:, side]].astype(np.int64) for side, text in enumerate((source, target)))
    keys, counts = np.unique(own << 32 | other, return_counts=True)
    scores = counts / np.sqrt(np.bincount(own)[keys >> 32] * np.bincount(other)[keys & (2**32 - 1)])
    words = {"source": pack_strings(source.vocabulary), "target": pack_strings(target.vocabulary)}
    return words | {"keys": keys, "scores": np.append(scores, 0).astype(np.float32)}


@dataclass(frozen=True, eq=False)
class PairAligner:
    """Aligns a pair with the arrays of `fit_lexicon`. With none, it goes by spelling and position alone."""

    arrays: Arrays

    @cached_property
    def _ids(self) -> list[dict[str, int]]:
        sides = (unpack_strings(self.arrays[side]) if self.arrays else [] for side in ("source", "target"))
        return [{word: number for number, word in enumerate(words)} for words in sides]

    def knows(self, side: int, token: str) -> bool:
        """Return whether the corpus has a token on its source side (0) or its target side (1), in any case."""
        return plain_word(token) in self._ids[side]

    def lacks(self, token: str) -> bool:
        """Return whether there is a corpus, and its source side lacks a token."""
        return bool(self.arrays) and not self.knows(0, token)

    def can_copy(self, token: str) -> bool:
        """Return whether a token is a word in a script of the target language, so that a copy can be read."""
        return token[1:].isalpha() and _script(token) in self._target_scripts

    @cached_property
    def _target_scripts(self) -> set[str]:
        counts = Counter(map(_script, self._ids[1]))
        return {script for script, count in counts.items() if count > _USUAL_SCRIPT * counts.total()}

    def is_translated(self, token: str) -> bool:
        """Return whether the corpus has a source word, and seldom copies it. One in capitals may be a keyword."""
        if not (len(token) > 1 and token.isalpha() and self.knows(0, token)) or token.isupper():
            return False
        if not self.knows(1, token):
            return True
        own, other = (ids[plain_word(token)] for ids in self._ids)
        rows = slice(*self.arrays["keys"].searchsorted([own << 32, own + 1 << 32]))
        scores = self.arrays["scores"][rows]
        return bool(scores[self.arrays["keys"][rows] == own << 32 | other].sum() < _COPIED * scores.max(initial=0))

    def scores(self, source: Sequence[str], target: Sequence[str]) -> Floats:
        """Return how well each two words translate each other, as [source words, target words]."""
        words = [list(map(plain_word, side)) for side in (source, target)]
        alike = cdist(words[0], words[1], scorer=Indel.normalized_similarity)
        scores: Floats = np.where(alike == 1, 0.8, 0.2 * (alike >= _LEAST_ALIKE))
        if self.arrays:
            own, other = (
                np.array([ids.get(word, 2**31 - 1) for word in side])
                for ids, side in zip(self._ids, words, strict=True)
            )
            found = find_sorted(self.arrays["keys"], (own[:, None] << 32 | other).ravel())
            scores = np.maximum(scores, self.arrays["scores"][found].reshape(scores.shape))
        return scores

    def links(self, source: Sequence[str], target: Sequence[str]) -> list[set[int]]:
        """Return the source words of each target word. No target word is left unaligned."""
        scores, links = self.scores(source, target), [set[int]() for _ in target]
        distance = abs(np.linspace(0, 1, len(source))[:, None] - np.linspace(0, 1, len(target)))
        ranked = (-scores * (1 - _DIAGONAL * distance)).argsort(axis=None, kind="stable")[
            : (scores >= _LEAST_BESIDE).sum()
        ]
        pairs, taken = [divmod(place, len(target)) for place in ranked.tolist()], set[int]()
        # One to one, and then beside those.
        for word, place in pairs:
            if scores[word, place] >= _LEAST_SCORE and word not in taken and not links[place]:
                links[place].add(word)
                taken.add(word)
        for word, place in pairs:
            joins_target = not links[place] and any(word in each for each in links[max(place - 1, 0) : place + 2])
            if joins_target or (
                word not in taken and links[place] & {word - 1, word + 1} and scores[word, place] >= _LEAST_SCORE
            ):
                links[place].add(word)
                taken.add(word)
        _link_the_rest(links, taken, len(source))
        return links


def _script(word: str) -> str:
    return unicodedata.name(word[:1] or " ", "").partition(" ")[0]


def _link_the_rest(links: list[set[int]], taken: set[int], size: int) -> None:
    """Align each run of unaligned target words to a free source run beside its neighbours', or else as a neighbour."""
    free = [set(run) for is_taken, run in groupby(range(size), taken.__contains__) if not is_taken]
    runs = [
        list(run) for is_linked, run in groupby(range(len(links)), lambda place: bool(links[place])) if not is_linked
    ]
    for run in runs:
        before = links[run[0] - 1] if run[0] else {-1}
        after = links[run[-1] + 1] if run[-1] + 1 < len(links) else {size}
        beside = {max(before) + 1, min(after) - 1}, {min(before) - 1, max(after) + 1}
        own = max(free, key=lambda words: (len(words & beside[0]), len(words & beside[1])), default=set[int]())
        if own & (beside[0] | beside[1]) or len(runs) == len(free) == 1:
            free.remove(own)
        else:
            own = before if size in after else after
        for step, place in enumerate(run):  # runs of one length are read word for word
            links[place] = {min(own) + step} if len(own) == len(run) and not own & taken else set(own)
