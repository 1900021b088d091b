"""Lines in, translations out: from a run folder, or from cdec's files."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from induce.corpus.codec import Codec
from induce.corpus.phrases import Labelling
from induce.corpus.text import Text
from induce.decode.batch import Batch
from induce.decode.decoder import NBest, SearchSettings, in_groups
from induce.formats.archive import read_arrays
from induce.grammar.extract import Extractor
from induce.grammar.rules import Grammar
from induce.lm.fragments import Fragments
from induce.runs import folder
from induce.runs.folder import RunFolder

log = logging.getLogger(__name__)

_BATCH_WORDS = 20_000  # bounds the grammar held at once


def stored_extractor(run: RunFolder) -> Extractor:
    labelling = Labelling.from_arrays(read_arrays(run / folder.LABELS))
    return Extractor.from_arrays(read_arrays(run / folder.CORPUS), labelling)


@dataclass(frozen=True, eq=False)
class Translations:
    """The translations of one line, best first; none where the grammar has no derivation."""

    lines: list[str]
    nbest: NBest
    feature_names: list[str]

    @property
    def best(self) -> str:
        return self.lines[0] if self.lines else ""


def translate_batch(
    batch: Batch, lines: Sequence[str], codec: Codec, weights: Mapping[str, float], count: int
) -> Iterator[Translations]:
    for line, nbest in zip(lines, batch.translate(weights, count), strict=True):
        yield Translations([codec.detokenize(words, line) for words in nbest.translations], nbest, batch.feature_names)


@dataclass(frozen=True, eq=False)
class Translator:
    grammar_for: Callable[[Text], Grammar]
    lm: Fragments | None
    weights: Mapping[str, float]
    settings: SearchSettings
    codec: Codec

    def translate(self, lines: Sequence[str], count: int = 1, workers: int = 1) -> Iterator[Translations]:
        number = 0
        pairs = ((line, self.codec.source_tokens(line)) for line in lines)
        for group in in_groups(pairs, lambda pair: len(pair[1]), _BATCH_WORDS):
            texts, sentences = zip(*group, strict=True)
            with Batch(sentences, self.grammar_for(Text.of(sentences)), self.lm, self.settings, workers) as batch:
                for found in translate_batch(batch, texts, self.codec, self.weights, count):
                    number += 1
                    if not found.lines:
                        log.warning("Line %d has no derivation; decoder.pass_through=true would give it one", number)
                    yield found
