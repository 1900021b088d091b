"""What the safeguards and the memory learn from a run's corpus, whatever its system."""

from dataclasses import dataclass
from functools import cached_property

from induce.arrays import Arrays
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.splitting import whole_words
from induce.corpus.text.tokenizers import Tokenizers, WordTokenizer
from induce.corpus.text.tokens import GLUE
from induce.formats.storage.archive import prefixed, read_arrays, under
from induce.localise.expected_translations import ExpectedTranslations, fit_expected_translations
from induce.localise.number_conversions import NumberConversions, fit_conversions
from induce.localise.pair_aligner import PairAligner, fit_lexicon
from induce.localise.protected_tokens import keys_of
from induce.localise.recasing import Recaser, fit_recaser
from induce.run import files
from induce.run.folder import RunFolder
from induce.scorers.sample import sampled_pairs


def fit_statistics(corpus: ParallelCorpus, tokenizers: Tokenizers, has_safeguards: bool) -> Arrays:
    """Return the arrays of `CorpusStatistics`, from a sample of a large corpus.

    Expected translations take the longest, and are left out unless the run `has_safeguards`.
    """
    sample = corpus.select(sampled_pairs(corpus, 0))
    is_split = isinstance(tokenizers.source, WordTokenizer) and bool(tokenizers.source.splitter)
    arrays = prefixed("lexicon", fit_lexicon(sample)) | prefixed("conversions", fit_conversions(sample))
    arrays |= prefixed("recaser", fit_recaser(sample.source, is_split))
    return arrays | (prefixed("witnesses", fit_expected_translations(sample)) if has_safeguards else {})


@dataclass(frozen=True, eq=False)
class CorpusStatistics:
    """The lexicon, casing and number statistics of a run's corpus, loaded on first use. Empty with no run."""

    run: RunFolder | None
    tokenizers: Tokenizers

    @cached_property
    def arrays(self) -> Arrays:
        if not (run := self.run):
            return {}

        def derive() -> Arrays:
            corpus = ParallelCorpus.from_arrays(read_arrays(run / files.CORPUS))
            return fit_statistics(corpus, self.tokenizers, has_safeguards=True)

        return run.arrays(files.STATISTICS, derive)

    @cached_property
    def aligner(self) -> PairAligner:
        return PairAligner(under("lexicon", self.arrays))

    @cached_property
    def conversions(self) -> NumberConversions:
        return NumberConversions.from_arrays(under("conversions", self.arrays))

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
            if self.arrays and word.strip(GLUE)[:1].isalpha() and not keys_of(word)
            if not all(self.aligner.knows(0, token) for token in tokens[start:end])
        ]
