"""A run that the server holds."""

from dataclasses import dataclass

from induce.corpus.text.tokens import LOWER
from induce.formats.bilingual.corrections import Direction
from induce.localise.translator import Translator
from induce.systems.interface import System


@dataclass(frozen=True, eq=False)
class Served:
    """A run that the server holds, with its source and target language as training named them."""

    languages: Direction
    system: System
    translator: Translator

    def knows(self, side: int, word: str) -> bool:
        """Return whether the corpus has a word, or all its pieces, on the source side (0) or the target side (1)."""
        statistics = self.translator.statistics
        tokens = (statistics.tokenizers.target_tokens if side else statistics.tokenizers.source_tokens)(word)
        return all(statistics.aligner.knows(side, token) for token in tokens if token != LOWER)
