"""A search from a run folder, or from cdec's and Moses's files."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from induce.decode.chart.decoder import ChartDecoder
from induce.decode.extra_phrases import ExtraPhrases
from induce.decode.features.built_in import LANGUAGE_MODEL
from induce.decode.features.interface import DecoderFeature
from induce.decode.lm.arpa import read_arpa
from induce.decode.lm.scorer import NgramScorer
from induce.decode.search import SearchSettings
from induce.decode.source_context import Guard, SourceContext
from induce.errors import InputError
from induce.formats.cdec.weights import read_weights
from induce.grammar.moses import read_table
from induce.grammar.text_format import read_grammar
from induce.run import files
from induce.run.damage import require_intact
from induce.run.folder import RunFolder
from induce.run.stages import STAGE_NAMED
from induce.scorers.rerank.reranker import Reranker
from induce.systems.by_name import system_of
from induce.systems.interface import DecoderFactory, Sentences, System
from induce.systems.phrasal import ReadyTable, stack_decoder
from induce.systems.search import Reranking, Search

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Overrides:
    """Files that each take the place of the run's own, and `decoder` keys that take the place of its limits."""

    grammar: Path | None = None
    weights: Path | None = None
    lm: Path | None = None
    table: Path | None = None
    limits: Mapping[str, Any] | None = None

    @property
    def has_files(self) -> bool:
        return any((self.grammar, self.weights, self.lm, self.table))


def open_system(run: RunFolder, overrides: Overrides) -> System:
    """Return the system of a run. One that is damaged, or cannot translate, is refused."""
    unread = [files.WEIGHTS] * bool(overrides.weights) + [files.LANGUAGE_MODEL] * bool(overrides.lm)
    require_intact(run, [*unread, *(STAGE_NAMED["rescoring"].files if overrides.has_files else ())])
    system = system_of(run)
    if not system.config.can_translate():
        raise InputError(f"{run.path} clustered data=text or a graph.file, and has no pairs to translate from")
    if not run.is_done("grammar" if overrides.weights else "rescoring"):
        raise InputError(f"{run.path} stopped before it could translate. Train it again without stop_after")
    return system


def open_search(system: System | None, overrides: Overrides, guard: Guard | None) -> Search:
    """Return a system's search, with no reranking. With no system, the files are weights, and a grammar or table."""
    if not (weights_file := overrides.weights):
        assert system
        weights_file = system.run / files.WEIGHTS
    weights = read_weights(weights_file)
    limits = replace(system.search_settings() if system else SearchSettings(), **overrides.limits or {})
    lm = NgramScorer(read_arpa(overrides.lm)) if overrides.lm else system.language_model() if system else None
    if bool(lm) != bool(weights.get(LANGUAGE_MODEL)):
        log.warning("The language model has no effect: it needs both lm.file and a weight for %s", LANGUAGE_MODEL)
    if system and not (overrides.table or overrides.grammar):
        return Search(system.open(lm, limits, guard), weights)

    features = system.decoder_features() if system else []
    source_context = system.source_context(guard, with_categories=False) if system else SourceContext(guard=guard)
    if overrides.table:
        table = ReadyTable(read_table(overrides.table))
        return Search(partial(stack_decoder, table, lm, limits, None, features, source_context), weights)
    assert overrides.grammar
    if system and system.config.grammar.labels == "soft":
        log.warning("A grammar file holds no label statistics, so the run's label features have no effect")
    return Search(_grammar_decoders(overrides.grammar, lm, limits, features, source_context), weights)


def stored_reranking(system: System | None, overrides: Overrides, guard: Guard | None) -> Reranking | None:
    """Return a run's reranker with its weights, unless it has none, or they were tuned for files that are replaced."""
    if not (system and system.reranks):
        return None
    if overrides.has_files:
        log.warning("Translating without reranking, which was tuned for the run's own files")
        return None
    reranker = Reranker.from_arrays(system.index("rescoring").open())
    weights = read_weights(system.run / files.RERANKING_WEIGHTS)
    return Reranking(reranker, system.config.rescoring.depth, weights, system.pooling(guard))


def _grammar_decoders(
    path: Path,
    lm: NgramScorer | None,
    limits: SearchSettings,
    features: Sequence[DecoderFeature],
    source_context: SourceContext,
) -> DecoderFactory:
    """Return what makes decoders of a grammar file. A stream of known words keeps one, as only pass-through differs."""
    rules = read_grammar(path)
    if not len(rules):
        raise InputError(f"{path} holds no rules")
    make = partial(ChartDecoder, rules, lm, limits, features=features, source_context=source_context)
    decoder, words, terms = None, set[str](), dict[str, tuple[str, ...]]()

    def decoder_for(sentences: Sentences, extra: ExtraPhrases) -> ChartDecoder:
        nonlocal decoder
        if extra.fuzzy:
            return make(sentences[0], extra=extra)
        if not decoder or not all(map(words.issuperset, sentences)):
            words.update(rules.source_words, *sentences)
            terms.update(extra.terms)
            decoder = make(sorted(words), extra=ExtraPhrases(dict(terms)))
        return decoder

    return decoder_for
