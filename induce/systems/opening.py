"""A translator from a run folder, or from cdec's and Moses's files."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from induce.decode.chart.decoder import ChartDecoder
from induce.decode.features.built_in import LANGUAGE_MODEL
from induce.decode.features.interface import DecoderFeature
from induce.decode.guidance import Guidance
from induce.decode.search import SearchSettings
from induce.errors import InputError
from induce.formats.weights import read_weights
from induce.grammar.moses import read_table
from induce.grammar.text_format import read_grammar
from induce.lm.arpa import read_arpa
from induce.lm.scorer import NgramScorer
from induce.rescore.rescorer import Rescorer
from induce.store import folder
from induce.store.folder import RunFolder
from induce.systems.catalogue import system_of
from induce.systems.interface import DecoderFactory, Sentences, System
from induce.systems.phrasal import ReadyTable, stack_decoder
from induce.systems.translator import SecondPass, Translator
from induce.text.codec import Codec

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FileOverrides:
    """Files that each take the place of the run's own."""

    grammar: Path | None = None
    weights: Path | None = None
    lm: Path | None = None
    table: Path | None = None


def open_translator(run: RunFolder | None, files: FileOverrides, limits: Mapping[str, Any]) -> Translator:
    """`limits` are `decoder` keys. Without a run, the files must be weights, and a grammar or a table."""
    system = system_of(run) if run else None
    codec, second_pass, search = Codec(), None, SearchSettings()
    weights_file = files.weights
    if system:
        run = system.run
        if not system.config.can_translate():
            raise InputError(f"{run.path} clustered data=text or a graph.file, and has no pairs to translate from")
        if not run.is_done("grammar" if files.weights else "rescoring"):
            raise InputError(f"{run.path} stopped before it could translate. Train it again without stop_after")
        codec, search = run.codec(), system.search_settings()
        second_pass = _second_pass_with(system, files)
        weights_file = weights_file or run / folder.WEIGHTS
        if files.grammar and system.config.grammar.labels == "soft":
            log.warning("A grammar file holds no label statistics, so the run's label features have no effect")
    assert weights_file
    weights, search = read_weights(weights_file), replace(search, **limits)
    lm = NgramScorer(read_arpa(files.lm)) if files.lm else system.language_model() if system else None
    if bool(lm) != bool(weights.get(LANGUAGE_MODEL)):
        log.warning("The language model has no effect: it needs both lm.file and a weight for %s", LANGUAGE_MODEL)

    features, guidance = list[DecoderFeature](), Guidance()
    if system and (files.table or files.grammar):
        features, guidance = system.decoder_features(), system.guidance(with_categories=False)
    decoder_for: DecoderFactory
    if files.table:
        decoder_for = partial(stack_decoder, ReadyTable(read_table(files.table)), lm, search, None, features, guidance)
    elif files.grammar:
        decoder_for = _grammar_decoders(files.grammar, lm, search, features, guidance)
    else:
        assert system
        decoder_for = system.open(lm, search)
    return Translator(decoder_for, weights, codec, second_pass)


def stored_second_pass(system: System) -> SecondPass | None:
    if not system.has_second_pass:
        return None
    rescorer = Rescorer.from_arrays(system.index("rescoring").open())
    return SecondPass(rescorer, system.config.rescoring.depth, read_weights(system.run / folder.RESCORING_WEIGHTS))


def _second_pass_with(system: System, files: FileOverrides) -> SecondPass | None:
    if files == FileOverrides():
        return stored_second_pass(system)
    if system.has_second_pass:
        log.warning("Translating without the second pass, which was tuned for the run's own files")
    return None


def _grammar_decoders(
    path: Path, lm: NgramScorer | None, search: SearchSettings, features: Sequence[DecoderFeature], guidance: Guidance
) -> DecoderFactory:
    """Only the pass-through rules depend on the input, so a stream of known words needs no new decoder."""
    rules = read_grammar(path)
    if not len(rules):
        raise InputError(f"{path} holds no rules")
    decoder, words = None, set[str]()

    def decoder_for(sentences: Sentences) -> ChartDecoder:
        nonlocal decoder
        if not decoder or not all(map(words.issuperset, sentences)):
            words.update(rules.source_words, *sentences)
            decoder = ChartDecoder(rules, lm, search, sorted(words), features=features, guidance=guidance)
        return decoder

    return decoder_for
