"""A translator from a run folder, or from cdec's and Moses's files."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from induce.corpus.text.tokenizers import Tokenizers
from induce.decode.extra_phrases import MEMORY
from induce.errors import InputError
from induce.formats.cdec.weights import warn_of_unknown_names
from induce.localise.corpus_statistics import CorpusStatistics
from induce.localise.features import SafeguardFeatures
from induce.localise.quality import QualityEstimator
from induce.localise.segmenter import Segmenter
from induce.localise.translator import Translator
from induce.localise.user_files import UserFiles, open_glossary, open_memory
from induce.run import files
from induce.run.folder import RunFolder
from induce.systems.interface import System
from induce.systems.opening import Overrides, open_search, open_system, stored_reranking

log = logging.getLogger(__name__)


def open_translator(
    run: RunFolder | None,
    overrides: Overrides | None = None,
    user: UserFiles | None = None,
    safeguards: bool | None = None,
    for_messages: bool = False,
) -> Translator:
    """Open a run for translating. Without one, `overrides` must name weights, and a grammar or a phrase table.

    `safeguards` overrides the run's key. Unless either is false, a translator `for_messages`, such as those of a
    catalogue, has safeguards even on tokenised text.
    """
    overrides = overrides or Overrides()
    system = open_system(run, overrides) if run else None
    if safeguards is None and system:
        safeguards = system.has_safeguards or (for_messages and system.config.decoder.safeguards)
    translator = translator_of(
        system, overrides, user or UserFiles(), for_messages if safeguards is None else safeguards
    )
    guard = translator.statistics.guard if translator.segmenter.statistics else None
    search = replace(translator.search, reranking=stored_reranking(system, overrides, guard))
    estimator = (
        QualityEstimator(**run.json_object(files.CONFIDENCE, dict))
        if run and run.is_done("rescoring")
        else QualityEstimator()
    )

    # The names of the features are known once a decoder has been built, so the weights are checked then.
    unchecked = {overrides.weights: search.weights} if overrides.weights else {}
    if run and not overrides.has_files:
        unchecked = {run / files.WEIGHTS: search.weights}
        unchecked |= {run / files.RERANKING_WEIGHTS: search.reranking.weights} if search.reranking else {}

    def check_names(names: Sequence[str]) -> None:
        while unchecked:
            warn_of_unknown_names(
                *unchecked.popitem(), [*names, MEMORY, *SafeguardFeatures.weights, *SafeguardFeatures.guard_weights]
            )

    return replace(translator, search=search, estimator=estimator, check_names=check_names)


def translator_of(
    system: System | None, overrides: Overrides, user: UserFiles, safeguards: bool, with_held_out: bool = True
) -> Translator:
    """Return the translator of a system that has been tuned, with no reranker and no fitted quality estimator."""
    tokenizers = system.tokenizers if system else Tokenizers()
    statistics = CorpusStatistics(system.run if system else None, tokenizers)
    if system and not system.reads("decoder.safeguards"):
        safeguards = False
        if user.glossary:
            raise InputError("this run gives back whole stored translations, so it cannot follow a glossary")
    glossary, memory = open_glossary(system, tokenizers, user), open_memory(system, statistics, user, with_held_out)
    has_stored = system.has_stored_translation if system else None
    segmenter = Segmenter(tokenizers, statistics if safeguards else None, memory, glossary, has_stored)
    search = open_search(system, overrides, statistics.guard if safeguards else None)
    if safeguards:
        search = replace(
            search,
            untuned=SafeguardFeatures(statistics.expected_translations, statistics.guard, bool(tokenizers.source)),
        )
    return Translator(segmenter, search, statistics, QualityEstimator())
