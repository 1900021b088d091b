"""What the safeguards and the memory learn from a run's corpus, whatever its system."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from induce.arrays import Arrays
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.negation import NegationSeeds, negation_seeds
from induce.corpus.text.protected_tokens import keys_of
from induce.corpus.text.splitting import whole_words
from induce.corpus.text.tokenizers import Tokenizer, Tokenizers, WordTokenizer
from induce.corpus.text.tokens import GLUE
from induce.formats.storage.archive import prefixed, read_arrays, under
from induce.localise.conventions import Conventions, fit_conventions
from induce.localise.expected_translations import ExpectedTranslations, fit_expected_translations
from induce.localise.guard import RuleGuard
from induce.localise.number_conversions import NumberConversions, fit_conversions
from induce.localise.pair_aligner import PairAligner, fit_lexicon, plain_word
from induce.localise.polarity import Polarity
from induce.localise.polarity_training import fit_polarity
from induce.localise.recasing import Recaser, fit_recaser
from induce.run import files
from induce.run.folder import RunFolder
from induce.scorers.sample import sampled_pairs


def fit_statistics(corpus: ParallelCorpus, tokenizers: Tokenizers, has_safeguards: bool, known: Arrays) -> Arrays:
    """Return the arrays of `CorpusStatistics`, from a sample of a large corpus. Those that are `known` stay.

    Expected translations take the longest, and are left out unless the run `has_safeguards`.
    """
    sample = corpus.select(sampled_pairs(corpus, 0))
    is_split = isinstance(tokenizers.source, WordTokenizer) and bool(tokenizers.source.splitter)
    fitters: dict[str, Callable[[], Arrays]] = {
        "lexicon": lambda: fit_lexicon(sample),
        "conversions": lambda: fit_conversions(sample),
        "recaser": lambda: fit_recaser(sample.source, is_split),
        "witnesses": lambda: fit_expected_translations(sample) if has_safeguards else {},
        "polarity": lambda: fit_polarity(sample, seeds_of(tokenizers.source), seeds_of(tokenizers.target)),
        "conventions": lambda: fit_conventions(sample),
    }
    fitted = (prefixed(name, fit()) for name, fit in fitters.items() if not under(name, known))
    return known | {name: array for arrays in fitted for name, array in arrays.items()}


def seeds_of(tokenizer: Tokenizer | None) -> NegationSeeds:
    """Return the negation seeds of a tokenizer's language. Tokenised text names no language, and has none."""
    return negation_seeds().get(tokenizer.language if tokenizer else "", NegationSeeds())


@dataclass(frozen=True, eq=False)
class CorpusStatistics:
    """The lexicon, casing, numbers and negations of a run's corpus, loaded on first use. Empty with no run."""

    run: RunFolder | None
    tokenizers: Tokenizers

    @cached_property
    def arrays(self) -> Arrays:
        if not (run := self.run):
            return {}

        def completed(stored: Arrays) -> Arrays:
            corpus = ParallelCorpus.from_arrays(read_arrays(run / files.CORPUS))
            return fit_statistics(corpus, self.tokenizers, not stored, stored)

        return run.arrays(files.STATISTICS, completed)

    @cached_property
    def aligner(self) -> PairAligner:
        return PairAligner(under("lexicon", self.arrays))

    @cached_property
    def conventions(self) -> Conventions:
        return Conventions.from_arrays(under("conventions", self.arrays))

    @cached_property
    def guard(self) -> RuleGuard:
        conversions = NumberConversions.from_arrays(under("conversions", self.arrays))
        polarity = Polarity.from_arrays(under("polarity", self.arrays))
        return RuleGuard(conversions, polarity, self.conventions, self.aligner)

    @cached_property
    def recaser(self) -> Recaser:
        return Recaser(under("recaser", self.arrays), self.tokenizers.source.language if self.tokenizers.source else "")

    @cached_property
    def expected_translations(self) -> ExpectedTranslations:
        return ExpectedTranslations(under("witnesses", self.arrays))

    def unknown_words(self, tokens: list[str]) -> list[str]:
        """Return the words of letters that the corpus lacks, or lacks a piece of."""
        words, starts = whole_words(tokens)
        return [
            word.strip(GLUE)
            for word, start, end in zip(words, starts, starts[1:], strict=False)
            if _is_word(word) and any(map(self.aligner.lacks, tokens[start:end]))
        ]

    def copied_words(self, tokens: list[str], translation: list[str]) -> list[str]:
        """Return the source words that a translation has as they are, though the corpus translates them."""
        kept = set(map(plain_word, whole_words(translation)[0]))
        words = (word.strip(GLUE) for word in whole_words(tokens)[0] if _is_word(word) and plain_word(word) in kept)
        own, other = seeds_of(self.tokenizers.source), seeds_of(self.tokenizers.target)
        negators = set(own.negators) - set(other.negators)  # a corpus may copy one as a keyword, such as Nothing
        return [word for word in words if self.aligner.is_translated(word) or plain_word(word) in negators]


def _is_word(token: str) -> bool:
    return token.strip(GLUE)[:1].isalpha() and not keys_of(token)
