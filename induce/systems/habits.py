"""What the safeguards and the memory learn from a run's corpus, whatever its system."""

from dataclasses import dataclass
from functools import cached_property

from induce.arrays import Arrays
from induce.corpus.parallel import ParallelCorpus
from induce.formats.archive import prefixed, read_arrays, under
from induce.recall.aligning import PairAligner, fit_lexicon
from induce.rescore.rescorer import sampled_pairs
from induce.safeguards.conversions import Conversions, fit_conversions
from induce.safeguards.recasing import Recaser, fit_recaser
from induce.safeguards.units import keys_of
from induce.safeguards.witnesses import Witnesses, fit_witnesses
from induce.store import folder
from induce.store.folder import RunFolder
from induce.text.codec import Codec, WordTokeniser
from induce.text.splitting import whole_words
from induce.text.tokens import GLUE


def fit_habits(corpus: ParallelCorpus, codec: Codec, guarded: bool) -> Arrays:
    """From a sample, as the second pass is. Witnesses take the longest, and only a `guarded` run reads them."""
    sample = corpus.select(sampled_pairs(corpus, 0))
    is_split = isinstance(codec.source, WordTokeniser) and bool(codec.source.splitter)
    arrays = prefixed("lexicon", fit_lexicon(sample)) | prefixed("conversions", fit_conversions(sample))
    arrays |= prefixed("recaser", fit_recaser(sample.source, is_split))
    return arrays | (prefixed("witnesses", fit_witnesses(sample)) if guarded else {})


@dataclass(frozen=True, eq=False)
class Habits:
    """Those of a run, read when they are first needed. Without a run there are none."""

    run: RunFolder | None
    codec: Codec

    @classmethod
    def of(cls, run: RunFolder) -> "Habits":
        return cls(run, run.codec())

    @cached_property
    def arrays(self) -> Arrays:
        """A run of an earlier version has no file of them."""
        if not self.run:
            return {}
        if (self.run / folder.HABITS).exists():
            return read_arrays(self.run / folder.HABITS)
        return fit_habits(ParallelCorpus.from_arrays(read_arrays(self.run / folder.CORPUS)), self.codec, guarded=True)

    @cached_property
    def aligner(self) -> PairAligner:
        return PairAligner(under("lexicon", self.arrays))

    @cached_property
    def conversions(self) -> Conversions:
        return Conversions.from_arrays(under("conversions", self.arrays))

    @cached_property
    def recaser(self) -> Recaser:
        return Recaser(under("recaser", self.arrays), self.codec.source.language if self.codec.source else "")

    @cached_property
    def witnesses(self) -> Witnesses:
        return Witnesses(under("witnesses", self.arrays))

    def unknown_words(self, tokens: list[str]) -> list[str]:
        """The words of letters that the corpus lacks, or lacks a piece of."""
        words, starts = whole_words(tokens)
        return [
            word.strip(GLUE)
            for word, start, end in zip(words, starts, starts[1:], strict=False)
            if self.arrays and word.strip(GLUE)[:1].isalpha() and not (keys_of(word) or "\t" in word)
            if not all(self.aligner.knows(0, token) for token in tokens[start:end])
        ]
