"""Lines in, translations out: from a run folder, or from cdec's files."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from induce.corpus.codec import Codec
from induce.corpus.phrases import Labelling
from induce.corpus.text import Text
from induce.decode.batch import Batch
from induce.decode.decoder import NBest, SearchSettings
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
        sentences = [self.codec.source_tokens(line) for line in lines]
        start = words = 0
        for end, sentence in enumerate(sentences, 1):
            words += len(sentence)
            if words < _BATCH_WORDS and end < len(sentences):
                continue
            chosen = sentences[start:end]
            with Batch(chosen, self.grammar_for(Text.of(chosen)), self.lm, self.settings, workers) as batch:
                found = translate_batch(batch, lines[start:end], self.codec, self.weights, count)
                for number, translations in enumerate(found, start + 1):
                    if not translations.lines:
                        log.warning("Line %d has no derivation; decoder.pass_through=true would give it one", number)
                    yield translations
            start, words = end, 0
