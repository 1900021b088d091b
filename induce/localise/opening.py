"""A translator from a run folder, or from cdec's and Moses's files."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from induce.corpus.text.tokenizers import Tokenizers
from induce.decode.chart.decoder import ChartDecoder
from induce.decode.extra_phrases import MEMORY
from induce.decode.features.built_in import LANGUAGE_MODEL
from induce.decode.features.interface import DecoderFeature
from induce.decode.lm.arpa import read_arpa
from induce.decode.lm.scorer import NgramScorer
from induce.decode.search import SearchSettings
from induce.decode.source_context import SourceContext
from induce.errors import InputError
from induce.formats.cdec.weights import read_weights, warn_of_unknown_names
from induce.grammar.moses import read_table
from induce.grammar.text_format import read_grammar
from induce.localise.confidence import Confidence
from induce.localise.corpus_statistics import CorpusStatistics
from induce.localise.features import DROPPED, FAULTS, Chooser
from induce.localise.quality import Judge
from induce.localise.translator import Composer
from induce.localise.user_files import UserFiles, open_glossary, open_memory
from induce.run import folder
from induce.run.damage import damage_error, is_unsealed, lacks_last_weights, require_sound
from induce.run.folder import RunFolder
from induce.scorers.rerank.reranker import Reranker
from induce.systems.by_name import system_of
from induce.systems.interface import DecoderFactory, Sentences, System
from induce.systems.phrasal import ReadyTable, stack_decoder
from induce.systems.search import SecondPass, Translator

log = logging.getLogger(__name__)

_UNTUNED = (DROPPED, FAULTS, MEMORY)


@dataclass(frozen=True)
class FileOverrides:
    """Files that each take the place of the run's own."""

    grammar: Path | None = None
    weights: Path | None = None
    lm: Path | None = None
    table: Path | None = None


def open_composer(
    run: RunFolder | None,
    files: FileOverrides,
    limits: Mapping[str, Any],
    user: UserFiles | None = None,
    safeguards: bool | None = None,
) -> Composer:
    """`limits` are `decoder` keys. Without a run, the files must be weights, and a grammar or a table."""
    system = _ready_system(run, files) if run else None
    statistics, user = system.statistics if system else CorpusStatistics(None, Tokenizers()), user or UserFiles()
    composes = not system or system.reads("decoder.safeguards")
    if not composes and user.glossary:
        raise InputError("this run gives back whole stored translations, so it cannot follow a glossary")
    glossary, memory = open_glossary(system, statistics, user), open_memory(system, statistics, user)
    if glossary and not {**(system.config.decoder.given() if system else {}), **limits}.get("pass_through", True):
        raise InputError("a glossary's terms pass through the search, so they need decoder.pass_through=true")

    def composer(guards: bool) -> Composer:
        own = system
        if system and guards != system.guards:
            own = copy(system)
            own.guards = guards
        translator = open_translator(own, files, limits, guards)
        return Composer(
            translator.translate, statistics, guards, None, memory, glossary, system.is_stored if system else None
        )

    guards = composes and bool(system and system.guards if safeguards is None else safeguards)
    is_refused = safeguards is False or (system and system.config.decoder.safeguards is False)
    first = composer(guards)
    return first if guards or is_refused or not composes else replace(first, fallback=cache(partial(composer, True)))


def _ready_system(run: RunFolder, files: FileOverrides) -> System:
    replaced = [folder.WEIGHTS] * bool(files.weights) + [folder.LANGUAGE_MODEL] * bool(files.lm)
    require_sound(run, unread=[*replaced, *(folder.STAGE_FILES["rescoring"] if files != FileOverrides() else ())])
    system = system_of(run)
    if not system.config.can_translate():
        raise InputError(f"{run.path} clustered data=text or a graph.file, and has no pairs to translate from")
    if not run.is_done("grammar" if files.weights else "rescoring"):
        raise InputError(f"{run.path} stopped before it could translate. Train it again without stop_after")
    return system


def open_translator(
    system: System | None, files: FileOverrides, limits: Mapping[str, Any], guards: bool = False
) -> Translator:
    statistics, second_pass, search = CorpusStatistics(None, Tokenizers()), None, SearchSettings()
    weights_file = files.weights
    if system:
        statistics, search = system.statistics, system.search_settings()
        second_pass = _second_pass_with(system, files)
        weights_file = weights_file or system.run / folder.WEIGHTS
        if files.grammar and system.config.grammar.labels == "soft":
            log.warning("A grammar file holds no label statistics, so the run's label features have no effect")
    assert weights_file
    weights, search = read_weights(weights_file), replace(search, **limits)
    lm = NgramScorer(read_arpa(files.lm)) if files.lm else system.language_model() if system else None
    if bool(lm) != bool(weights.get(LANGUAGE_MODEL)):
        log.warning("The language model has no effect: it needs both lm.file and a weight for %s", LANGUAGE_MODEL)

    features, source_context = list[DecoderFeature](), SourceContext(guard=statistics.conversions if guards else None)
    if system and (files.table or files.grammar):
        features, source_context = system.decoder_features(), system.source_context(with_categories=False)
    decoder_for: DecoderFactory
    if files.table:
        decoder_for = partial(
            stack_decoder, ReadyTable(read_table(files.table)), lm, search, None, features, source_context
        )
    elif files.grammar:
        decoder_for = _grammar_decoders(files.grammar, lm, search, features, source_context)
    else:
        assert system
        decoder_for = system.open(lm, search)
    names = decoder_for([[]]).feature_names
    if system and files == FileOverrides():
        _check_weights(system, names, second_pass)
    if files.weights or files == FileOverrides():
        warn_of_unknown_names(weights_file, weights, [*names, *_UNTUNED])
    chooser = Chooser(statistics.witnesses) if guards else None
    return Translator(
        decoder_for, weights, statistics.tokenizers, second_pass, chooser, Judge(statistics, stored_confidence(system))
    )


def _check_weights(system: System, names: Sequence[str], second_pass: SecondPass | None) -> None:
    if cut := _cut_weights(system, names, second_pass.reranker if second_pass else None):
        raise damage_error(system.run, cut[0])
    if second_pass and second_pass.weights:
        known = [*names, *second_pass.reranker.starting_weights, *_UNTUNED]
        warn_of_unknown_names(system.run / folder.RERANKING_WEIGHTS, second_pass.weights, known)


def _cut_weights(system: System, names: Sequence[str], reranker: Reranker | None) -> list[str]:
    wanted = {folder.WEIGHTS: names} | (
        {folder.RERANKING_WEIGHTS: [*names, *reranker.starting_weights]} if reranker else {}
    )
    return [name for name, features in wanted.items() if lacks_last_weights(system.run, name, features)]


def cut_weights(system: System) -> list[str]:
    """The files of weights with no end mark that are cut short, in a run whose other files are sound."""
    run = system.run
    is_whole = run.is_done("grammar", *system.files()) and run.is_done("rescoring") and run.is_done("data")
    is_whole &= all(
        run.is_done(stage) for stage, key in (("labels", "model.name"), ("lm", "lm.order")) if system.reads(key)
    )
    if not (is_whole and any(is_unsealed(run, name) for name in (folder.WEIGHTS, folder.RERANKING_WEIGHTS))):
        return []
    with suppress(InputError):  # a missing file, which its stage will make again
        names = system.open(system.language_model(), system.search_settings())([[]]).feature_names
        return _cut_weights(
            system, names, Reranker.from_arrays(system.index("rescoring").open()) if system.reranks else None
        )
    return []


def stored_confidence(system: System | None) -> Confidence:
    is_fitted = system and (system.run / folder.CONFIDENCE).exists()
    return Confidence(**system.run.read_json(folder.CONFIDENCE)) if system and is_fitted else Confidence()


def stored_second_pass(system: System) -> SecondPass | None:
    if not system.reranks:
        return None
    reranker = Reranker.from_arrays(system.index("rescoring").open())
    return SecondPass(reranker, system.config.rescoring.depth, read_weights(system.run / folder.RERANKING_WEIGHTS))


def _second_pass_with(system: System, files: FileOverrides) -> SecondPass | None:
    if files == FileOverrides():
        return stored_second_pass(system)
    if system.reranks:
        log.warning("Translating without the second pass, which was tuned for the run's own files")
    return None


def _grammar_decoders(
    path: Path,
    lm: NgramScorer | None,
    search: SearchSettings,
    features: Sequence[DecoderFeature],
    source_context: SourceContext,
) -> DecoderFactory:
    """Only the pass-through rules depend on the input, so a stream of known words needs no new decoder."""
    rules = read_grammar(path)
    if not len(rules):
        raise InputError(f"{path} holds no rules")
    decoder, words = None, set[str]()

    def decoder_for(sentences: Sentences) -> ChartDecoder:
        nonlocal decoder
        if (own := source_context.for_input(sentences)).offers:
            return ChartDecoder(rules, lm, search, sentences[0], features=features, source_context=own)
        if not decoder or not all(map(words.issuperset, sentences)):
            words.update(rules.source_words, *sentences)
            decoder = ChartDecoder(rules, lm, search, sorted(words), features=features, source_context=source_context)
        return decoder

    return decoder_for
