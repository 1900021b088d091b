"""A translator from a run folder, or from cdec's and Moses's files."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from induce.decode.chart.decoder import ChartDecoder
from induce.decode.features.built_in import LANGUAGE_MODEL
from induce.decode.features.interface import DecoderFeature
from induce.decode.guesses import MEMORY
from induce.decode.guidance import Guidance
from induce.decode.search import SearchSettings
from induce.errors import InputError
from induce.formats.weights import read_weights, warn_of_unknown_names
from induce.grammar.moses import read_table
from induce.grammar.text_format import read_grammar
from induce.lm.arpa import read_arpa
from induce.lm.scorer import NgramScorer
from induce.rescore.rescorer import Rescorer
from induce.safeguards.choosing import DROPPED, FAULTS, Chooser
from induce.store import folder
from induce.store.damage import damage_error, is_unsealed, lacks_last_weights, require_sound
from induce.store.folder import RunFolder
from induce.systems.catalogue import system_of
from induce.systems.composer import Composer
from induce.systems.habits import Habits
from induce.systems.interface import DecoderFactory, Sentences, System
from induce.systems.judging import Judge
from induce.systems.phrasal import ReadyTable, stack_decoder
from induce.systems.recalling import UserFiles, open_glossary, open_memory
from induce.systems.translator import SecondPass, Translator
from induce.text.codec import Codec
from induce.tune.confidence import Confidence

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
    habits, user = system.habits if system else Habits(None, Codec()), user or UserFiles()
    composes = not system or system.reads("decoder.safeguards")
    if not composes and user.glossary:
        raise InputError("this run gives back whole stored translations, so it cannot follow a glossary")
    glossary, memory = open_glossary(system, habits, user), open_memory(system, habits, user)
    if glossary and not {**(system.config.decoder.given() if system else {}), **limits}.get("pass_through", True):
        raise InputError("a glossary's terms pass through the search, so they need decoder.pass_through=true")

    def composer(guards: bool) -> Composer:
        own = system
        if system and guards != system.guards:
            own = copy(system)
            own.guards = guards
        translator = open_translator(own, files, limits, guards)
        return Composer(
            translator.translate, habits, guards, None, memory, glossary, system.is_stored if system else None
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
    habits, second_pass, search = Habits(None, Codec()), None, SearchSettings()
    weights_file = files.weights
    if system:
        habits, search = system.habits, system.search_settings()
        second_pass = _second_pass_with(system, files)
        weights_file = weights_file or system.run / folder.WEIGHTS
        if files.grammar and system.config.grammar.labels == "soft":
            log.warning("A grammar file holds no label statistics, so the run's label features have no effect")
    assert weights_file
    weights, search = read_weights(weights_file), replace(search, **limits)
    lm = NgramScorer(read_arpa(files.lm)) if files.lm else system.language_model() if system else None
    if bool(lm) != bool(weights.get(LANGUAGE_MODEL)):
        log.warning("The language model has no effect: it needs both lm.file and a weight for %s", LANGUAGE_MODEL)

    features, guidance = list[DecoderFeature](), Guidance(guard=habits.conversions if guards else None)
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
    names = decoder_for([[]]).feature_names
    if system and files == FileOverrides():
        _check_weights(system, names, second_pass)
    if files.weights or files == FileOverrides():
        warn_of_unknown_names(weights_file, weights, [*names, *_UNTUNED])
    chooser = Chooser(habits.witnesses) if guards else None
    return Translator(
        decoder_for, weights, habits.codec, second_pass, chooser, Judge(habits, stored_confidence(system))
    )


def _check_weights(system: System, names: Sequence[str], second_pass: SecondPass | None) -> None:
    if cut := _cut_weights(system, names, second_pass.rescorer if second_pass else None):
        raise damage_error(system.run, cut[0])
    if second_pass and second_pass.weights:
        known = [*names, *second_pass.rescorer.starting_weights, *_UNTUNED]
        warn_of_unknown_names(system.run / folder.RESCORING_WEIGHTS, second_pass.weights, known)


def _cut_weights(system: System, names: Sequence[str], rescorer: Rescorer | None) -> list[str]:
    wanted = {folder.WEIGHTS: names} | (
        {folder.RESCORING_WEIGHTS: [*names, *rescorer.starting_weights]} if rescorer else {}
    )
    return [name for name, features in wanted.items() if lacks_last_weights(system.run, name, features)]


def cut_weights(system: System) -> list[str]:
    """The files of weights with no end mark that are cut short, in a run whose other files are sound."""
    run = system.run
    is_whole = run.is_done("grammar", *system.files()) and run.is_done("rescoring") and run.is_done("data")
    is_whole &= all(
        run.is_done(stage) for stage, key in (("labels", "model.name"), ("lm", "lm.order")) if system.reads(key)
    )
    if not (is_whole and any(is_unsealed(run, name) for name in (folder.WEIGHTS, folder.RESCORING_WEIGHTS))):
        return []
    with suppress(InputError):  # a missing file, which its stage will make again
        names = system.open(system.language_model(), system.search_settings())([[]]).feature_names
        return _cut_weights(
            system, names, Rescorer.from_arrays(system.index("rescoring").open()) if system.has_second_pass else None
        )
    return []


def stored_confidence(system: System | None) -> Confidence:
    is_fitted = system and (system.run / folder.CONFIDENCE).exists()
    return Confidence(**system.run.read_json(folder.CONFIDENCE)) if system and is_fitted else Confidence()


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
        if (own := guidance.for_input(sentences)).offers:
            return ChartDecoder(rules, lm, search, sentences[0], features=features, guidance=own)
        if not decoder or not all(map(words.issuperset, sentences)):
            words.update(rules.source_words, *sentences)
            decoder = ChartDecoder(rules, lm, search, sorted(words), features=features, guidance=guidance)
        return decoder

    return decoder_for
