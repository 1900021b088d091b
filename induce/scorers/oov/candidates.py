"""Candidate translations of an out-of-vocabulary (OOV) word, as alternatives to copying it."""

import math
from collections import Counter
from functools import cached_property

import numpy as np
from rapidfuzz.distance.Levenshtein import distance

from induce.arrays import Arrays
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.tokens import GLUE
from induce.decode.extra_phrases import Candidate
from induce.decode.lm.scorer import NgramScorer
from induce.formats.storage.archive import prefixed, under
from induce.scorers.oov.characters import character_model, spelling_log_probabilities
from induce.scorers.oov.glosses import Glosses, is_spelled
from induce.scorers.oov.pieces import Pieces, negative_affixes
from induce.scorers.oov.transliteration import Transliterator, fit_transliterator

_ASSEMBLIES, _SPELLINGS = 8, 3  # of one word
_RARE, _LEAST_EXAMPLES, _ORDER = 2, 10, 3  # of the words that the odds against copying are learnt from
_NO_PROSE = frozenset("0123456789%${<_")
_SURE = 3.0  # log10 odds
# A candidate is offered if its score, with this share of the odds against copying, reaches that of its kind.
_ODDS, _LEAST_ASSEMBLY, _LEAST_SPELLING = 0.4, -1.4, -2.5


def fit_oov_translator(corpus: ParallelCorpus) -> Arrays:
    """Return the arrays of `OovTranslator`: glosses, a transliterator, and models of which words are copied."""
    glosses = Glosses.of(corpus)
    arrays = prefixed("glosses", glosses.to_arrays())
    arrays |= prefixed("transliterator", fit_transliterator(glosses, corpus.target.counts()))
    copied, translated = _rare_words(corpus)
    arrays["odds"] = np.array(math.log10((len(translated) + 1) / (len(copied) + 1)))
    if min(len(copied), len(translated)) >= _LEAST_EXAMPLES:
        arrays |= prefixed("copied", character_model(copied, _ORDER))
        arrays |= prefixed("translated", character_model(translated, _ORDER))
    return arrays


def _rare_words(corpus: ParallelCorpus) -> tuple[list[str], list[str]]:
    """Return the rare source words that their sentences' translations have too, and the others."""
    source, target = corpus.source, corpus.target.numbered_as(corpus.source)
    is_rare = np.array([count <= _RARE and is_spelled(word) for word, count in source.counts().items()], bool)
    keys = [np.arange(len(text)).repeat(text.lengths) * (len(is_rare) + 1) + text.tokens for text in (source, target)]
    is_copied = np.bincount(source.tokens, np.isin(keys[0], keys[1]), len(is_rare)) > 0
    copied, translated = (np.flatnonzero(is_rare & (is_copied == wanted)).tolist() for wanted in (True, False))
    return [source.vocabulary[word] for word in copied], [source.vocabulary[word] for word in translated]


def _drops_prefix(word: str, spelling: str) -> bool:
    """Return whether a transliteration has lost a word's negative prefix, as "éditable" for "uneditable"."""
    stems = (word.removeprefix(prefix) for prefix in negative_affixes()[0] if word.startswith(prefix))
    return any(distance(spelling, stem) < min(distance(spelling, word), len(stem) / 2) for stem in stems)


class OovTranslator:
    """Proposes translations of unknown words. It unpacks the arrays of `fit_oov_translator` on first use."""

    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays

    def __reduce__(self) -> tuple[type, tuple[Arrays]]:
        return OovTranslator, (self._arrays,)

    def __call__(self, token: str) -> list[Candidate]:
        """Return the candidates of a token. A number, a placeholder or a likely name has none."""
        if not is_spelled(word := token.removesuffix(GLUE)):
            return []
        odds, candidates = self._odds_against_copying(word), []
        for each in self._pieces.assemblies(word, _ASSEMBLIES):
            is_prose = not _NO_PROSE.intersection("".join(each.words))  # a gloss may hold a stray number
            if is_prose and each.score + _ODDS * odds >= _LEAST_ASSEMBLY:
                candidates.append(self._candidate(each.words, odds, Assembly=1, AssemblyChance=each.score))
        for spelling, score in self._transliterator.spellings(word, _SPELLINGS) if self._transliterator else ():
            if score + _ODDS * odds >= _LEAST_SPELLING and not _drops_prefix(word.lower(), spelling.lower()):
                candidates.append(self._candidate((spelling,), odds, Spelling=1, SpellingChance=score))
        return [each for each in candidates if each.words != (token,)]

    def _candidate(self, words: tuple[str, ...], odds: float, **features: float) -> Candidate:
        rarity = sum(math.log10(self._uses_in_all / (self._uses[word] + 1)) for word in words)
        return Candidate(words, features | {"GuessOdds": odds, "GuessRarity": rarity})

    def _odds_against_copying(self, word: str) -> float:
        """Return the log10 odds that a word is translated, from the spellings of rare translated and copied words."""
        odds = float(self._arrays["odds"])
        if self._by_spelling:
            translated, copied = (spelling_log_probabilities(model, [word])[0] for model in self._by_spelling)
            odds += float(translated - copied)
        return min(max(odds, -_SURE), _SURE)

    @cached_property
    def _by_spelling(self) -> list[NgramScorer]:
        return [NgramScorer(own) for name in ("translated", "copied") if (own := under(name, self._arrays))]

    @cached_property
    def _pieces(self) -> Pieces:
        return Pieces(Glosses.from_arrays(under("glosses", self._arrays)))

    @cached_property
    def _transliterator(self) -> Transliterator | None:
        return Transliterator(own) if (own := under("transliterator", self._arrays)) else None

    @cached_property
    def _uses(self) -> Counter[str]:
        """How often each target word is in a gloss."""
        known = self._pieces.glosses
        text = known.glosses
        uses = np.bincount(text.tokens, known.counts.repeat(text.lengths), len(text.vocabulary))
        return Counter(dict(zip(text.vocabulary, uses.astype(np.int64).tolist(), strict=True)))

    @cached_property
    def _uses_in_all(self) -> int:
        return self._uses.total() + 1
