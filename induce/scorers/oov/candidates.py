"""The guesses at a word that training lacks, as alternatives to copying it."""

import math
from collections import Counter
from functools import cached_property

import numpy as np

from induce.arrays import Arrays
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.tokens import GLUE
from induce.decode.extra_phrases import Candidate
from induce.decode.lm.scorer import NgramScorer
from induce.formats.storage.archive import prefixed, under
from induce.scorers.oov.characters import character_model, spelling_chances
from induce.scorers.oov.glosses import Glosses, is_spelled
from induce.scorers.oov.pieces import Pieces, sorted_suffixes
from induce.scorers.oov.transliteration import Transliterator, fit_transliterator

_ASSEMBLIES, _SPELLINGS = 8, 3  # of one word
_RARE, _LEAST_EXAMPLES, _ORDER = 2, 10, 3  # of the words that the odds against copying are learnt from
_SURE = 3.0  # log10 odds
# A guess is offered if its score, with this share of the odds against copying, reaches that of its kind.
_ODDS, _LEAST_ASSEMBLY, _LEAST_SPELLING = 0.4, -1.4, -2.5


def fit_oov_translator(corpus: ParallelCorpus) -> Arrays:
    glosses = Glosses.of(corpus)
    arrays = prefixed("glosses", glosses.to_arrays()) | {"suffixes": sorted_suffixes(glosses.words)}
    arrays |= prefixed("transliterator", fit_transliterator(glosses, corpus.target.counts()))
    copied, translated = _rare_words(corpus)
    arrays["odds"] = np.array(math.log10((len(translated) + 1) / (len(copied) + 1)))
    if min(len(copied), len(translated)) >= _LEAST_EXAMPLES:
        arrays |= prefixed("copied", character_model(copied, _ORDER))
        arrays |= prefixed("translated", character_model(translated, _ORDER))
    return arrays


def _rare_words(corpus: ParallelCorpus) -> tuple[list[str], list[str]]:
    """The rare source words that their sentences' translations have too, and the others."""
    source, target = corpus.source, corpus.target.numbered_as(corpus.source)
    is_rare = np.array([count <= _RARE and is_spelled(word) for word, count in source.counts().items()], bool)
    keys = [np.arange(len(text)).repeat(text.lengths) * (len(is_rare) + 1) + text.tokens for text in (source, target)]
    is_copied = np.bincount(source.tokens, np.isin(keys[0], keys[1]), len(is_rare)) > 0
    copied, translated = (np.flatnonzero(is_rare & (is_copied == wanted)).tolist() for wanted in (True, False))
    return [source.vocabulary[word] for word in copied], [source.vocabulary[word] for word in translated]


class OovTranslator:
    """From the arrays of `fit_oov_translator`. It unpacks them when it first meets an unknown word."""

    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays

    def __reduce__(self) -> tuple[type, tuple[Arrays]]:
        return OovTranslator, (self._arrays,)

    def __call__(self, token: str) -> list[Candidate]:
        """There is none for a number, a placeholder or a likely name."""
        if not is_spelled(word := token.removesuffix(GLUE)):
            return []
        odds, guesses = self._odds_against_copying(word), []
        for each in self._pieces.assemblies(word, _ASSEMBLIES):
            if each.score + _ODDS * odds >= _LEAST_ASSEMBLY:
                guesses.append(self._guess(each.words, odds, Assembly=1, AssemblyChance=each.score))
        for spelling, score in self._transliterator.spellings(word, _SPELLINGS) if self._transliterator else ():
            if score + _ODDS * odds >= _LEAST_SPELLING:
                guesses.append(self._guess((spelling,), odds, Spelling=1, SpellingChance=score))
        return [guess for guess in guesses if guess.words != (token,)]

    def _guess(self, words: tuple[str, ...], odds: float, **features: float) -> Candidate:
        rarity = sum(math.log10(self._uses_in_all / (self._uses[word] + 1)) for word in words)
        return Candidate(words, features | {"GuessOdds": odds, "GuessRarity": rarity})

    def _odds_against_copying(self, word: str) -> float:
        """By Bayes's rule, from the spellings of the rare words that were translated and of those that were copied."""
        odds = float(self._arrays["odds"])
        if self._by_spelling:
            translated, copied = (spelling_chances(model, [word])[0] for model in self._by_spelling)
            odds += float(translated - copied)
        return min(max(odds, -_SURE), _SURE)

    @cached_property
    def _by_spelling(self) -> list[NgramScorer]:
        return [NgramScorer(own) for name in ("translated", "copied") if (own := under(name, self._arrays))]

    @cached_property
    def _pieces(self) -> Pieces:
        return Pieces(Glosses.from_arrays(under("glosses", self._arrays)), self._arrays["suffixes"])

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
