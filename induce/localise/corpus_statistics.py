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
from induce.run import folder
from induce.run.folder import RunFolder
from induce.scorers.rerank.reranker import sampled_pairs


def fit_statistics(corpus: ParallelCorpus, tokenizers: Tokenizers, guarded: bool) -> Arrays:
    """From a sample, as the second pass is. Only a `guarded` run reads the expected translations."""
    sample = corpus.select(sampled_pairs(corpus, 0))
    is_split = isinstance(tokenizers.source, WordTokenizer) and bool(tokenizers.source.splitter)
    arrays = prefixed("lexicon", fit_lexicon(sample)) | prefixed("conversions", fit_conversions(sample))
    arrays |= prefixed("recaser", fit_recaser(sample.source, is_split))
    return arrays | (prefixed("witnesses", fit_expected_translations(sample)) if guarded else {})


@dataclass(frozen=True, eq=False)
class CorpusStatistics:
    """Those of a run, read when they are first needed. Without a run there are none."""

    run: RunFolder | None
    tokenizers: Tokenizers

    @cached_property
    def arrays(self) -> Arrays:
        """A run of an earlier version has no file of them."""
        if not self.run:
            return {}
        if (self.run / folder.STATISTICS).exists():
            return read_arrays(self.run / folder.STATISTICS)
        return fit_statistics(
            ParallelCorpus.from_arrays(read_arrays(self.run / folder.CORPUS)), self.tokenizers, guarded=True
        )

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
    def witnesses(self) -> ExpectedTranslations:
        return ExpectedTranslations(under("witnesses", self.arrays))

    def unknown_words(self, tokens: list[str]) -> list[str]:
        """The words of letters that the corpus lacks, or lacks a piece of."""
        words, starts = whole_words(tokens)
        return [
            word.strip(GLUE)
            for word, start, end in zip(words, starts, starts[1:], strict=False)
            if self.arrays and word.strip(GLUE)[:1].isalpha() and not (keys_of(word) or "\t" in word)
            if not all(self.aligner.knows(0, token) for token in tokens[start:end])
        ]
