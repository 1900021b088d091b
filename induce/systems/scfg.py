"""Hierarchical translation with a synchronous grammar (Chiang, 2007) whose nonterminals are the induced labels.

A run keeps its labelled corpus, and extracts rules from that for whatever input it is given.
"""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from induce.arrays import Arrays
from induce.cluster.stored import load_labeller
from induce.collector import collector_paused
from induce.corpus.occurrences import Labelling, Occurrences, find_occurrences
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.markers import Markers
from induce.corpus.text.text import Text
from induce.decode.chart.decoder import ChartDecoder
from induce.decode.extra_phrases import ExtraPhrases
from induce.decode.features.interface import LabelledCorpus
from induce.decode.features.labels import LabelUse
from induce.decode.lm.scorer import NgramScorer
from induce.decode.on_demand import WORDS_AT_ONCE, OnDemandDecoder
from induce.decode.search import LONGEST_SENTENCE, Decoder, SearchSettings
from induce.decode.source_context import Guard
from induce.formats.storage.archive import prefixed, read_arrays, under, write_arrays
from induce.formats.text import write_lines
from induce.grammar.extract import Extractor
from induce.grammar.hierarchy import label_hierarchy
from induce.grammar.index import CorpusIndex
from induce.grammar.matches import Matcher
from induce.grammar.rules import Grammar
from induce.grammar.sampled import SampledInstances
from induce.grammar.summary import GrammarSummary, summarize
from induce.grammar.text_format import format_rules, write_grammar
from induce.grammar.totals import Totals, UnlabelledTotals, tally_instances
from induce.grammar.whole import whole_grammar
from induce.memory import budget_bytes
from induce.run import files
from induce.run.cache import digest
from induce.systems.interface import DecoderFactory, IndexBuilders, Sentences, System, Training
from induce.systems.markers import MarkerInputs
from induce.systems.sampling import limit_arrays, stored_limit

log = logging.getLogger(__name__)

# In a large corpus, as measured on Europarl: the rules that a word of input brings, with the decoder's tables of them.
_BYTES_A_WORD = 2 * 2**20
_BYTES_A_RULE = 700  # in a process that decodes with it
_BYTES_A_PROCESS = 2**31  # that decodes on demand

_WEIGHTS = {
    "EgivenF": -1.5,
    "FgivenE": -1.0,
    "Coherence": -1.0,
    "LexEgivenF": -0.5,
    "LexFgivenE": -1.5,
    "LabelsGivenEF": -0.5,
    "CountEF": 0.5,
    "IsSingletonFE": -1.0,
    "RuleCount": -1.0,
    "LanguageModel": 3.5,
    "LanguageModel_OOV": -2.0,
    "WordPenalty": -5.0,
    "PassThrough": -2.0,
    "Glue": -2.0,
    "Backoff1": -0.5,
    "Backoff2": -1.0,
    "BackoffGeneric": -1.5,
    "LabelFit": 1.0,
    "SpanFit": 0.5,
    "GapFit": 0.3,
    "RuleCrossesChunks": -0.2,
}
# About the mean of the weights tuned on four corpora's dev sets.
_SPAN_NETWORK_WEIGHTS = {
    "EgivenF": -2.0,
    "FgivenE": -2.0,
    "Coherence": -2.0,
    "LexEgivenF": -0.7,
    "LexFgivenE": -0.4,
    "CountEF": 0.7,
    "CountF": -0.3,
    "IsSingletonFE": -0.7,
    "LanguageModel": 4.0,
    "LanguageModel_OOV": -2.6,
    "WordPenalty": -7.0,
    "PassThrough": -2.6,
    "Glue": -1.2,
    "WordlessSwap": -4.0,
    "Deletion": -3.5,
    "LabelFit": 2.0,
}


class Scfg(System):
    name = "scfg"
    ignored_keys = ("table.", "ebmt.", "markers.target", "decoder.distortion_limit")
    starting_weights = _WEIGHTS
    span_network_weights = _SPAN_NETWORK_WEIGHTS
    usable_models = ("lexicon", "spans", "class_spans", "categories", "unknown_words")

    _held_out_rules: Grammar | None = None

    def reads(self, key: str) -> bool:
        return super().reads(key) and (self.config.grammar.markers or not key.startswith("markers."))

    def read_inputs(self) -> None:
        self._markers = MarkerInputs.read(self.config, ["source"] if self.config.grammar.markers else [])

    def build(self, training: Training) -> dict[str, int]:
        self._store_corpus(training)
        size = self._write_grammar(training)
        log.info("Grammar: %s rules for dev and test", f"{size:,}")
        return {"grammar/rules": size}

    def _write_grammar(self, training: Training) -> int:
        """Write the rules that dev and test can use to `grammar.gz`, and return their number."""
        if not self._extracts_on_demand(training):
            rules = self._rules_of_held_out(training)
            write_grammar(self.run / files.GRAMMAR, rules)
            return len(rules)
        extractor, sizes = self._extractor(), []

        def lines() -> Iterator[str]:
            instances = extractor.sample_instances(Text.of(training.sentences), self.search_settings().span_limit)
            for part in extractor.parts(instances):
                sizes.append(len(part))
                yield from format_rules(part.compacted())

        write_lines(self.run / files.GRAMMAR, lines())
        return sum(sizes)

    def _store_corpus(self, training: Training) -> None:
        """Write the corpus with its totals and its index, and fit what the search needs besides."""
        config, corpus = self.config, training.dataset.train
        occurrences = self._occurrences(corpus)
        index = CorpusIndex.of(corpus, occurrences, self._labelling)

        # The totals of the whole grammar are cached, since they serve every labelling.
        def tally() -> Arrays:
            return vars(tally_instances(index.phrases, config.graph.max_phrase_length, config.seed))

        unlabelled = UnlabelledTotals(**training.cache.arrays("totals", self._corpus_key(corpus), tally))
        labels = index.labelling.labels
        arrays = unlabelled.totals(labels if self._labelled else np.broadcast_to(0, len(labels))).to_arrays()
        arrays["settings"] = np.array([config.graph.max_phrase_length, config.grammar.samples, config.seed])
        arrays |= limit_arrays(corpus, config.grammar.samples)
        if config.grammar.labels == "backoff":
            side = "source" if config.graph.side == "source" else "target"
            arrays["hierarchy"] = label_hierarchy(self._labelling, getattr(corpus, side), getattr(occurrences, side))
        self._markers.settle(self.run, corpus, config.seed)
        if config.decoder.features:
            labelled = LabelledCorpus(corpus, occurrences, self._labelling, config.seed, training.device)
            self.fit_decoder_features(labelled)
        write_arrays(self.run / files.CORPUS, corpus.to_arrays() | arrays)
        replace(self.index("corpus"), build=partial(_tables, index, arrays)).write()

    def open(self, lm: NgramScorer | None, search: SearchSettings, guard: Guard | None) -> DecoderFactory:
        extractor, use, features = self._extractor(), self._label_use(), self.decoder_features()
        source_context = self.source_context(guard)

        def decoder_for(sentences: Sentences, extra: ExtraPhrases) -> ChartDecoder:
            with collector_paused():  # as a decorator, it would keep this function from being sent to a worker
                rules = extractor.extract(Text.of(sentences), search.span_limit)
                return ChartDecoder(rules, lm, search, _words(sentences), use, features, source_context, extra)

        def within_memory(sentences: Sentences, extra: ExtraPhrases) -> Decoder:
            if len(sentences) == 1 and len(sentences[0]) > LONGEST_SENTENCE:
                return OnDemandDecoder(partial(decoder_for, extra=extra), 1)  # a piece at a time
            if extractor.matcher.anchors and len(_words(sentences)) > WORDS_AT_ONCE:
                return OnDemandDecoder(partial(decoder_for, extra=extra), WORDS_AT_ONCE)
            return decoder_for(sentences, extra)

        return within_memory

    def whole_grammar(self, min_count: int) -> Iterator[Grammar]:
        """Yield in parts all the rules that `min_count` matches give, with the labels and features of hard labels."""
        extractor = self._extractor()
        index, matcher, totals = extractor.index, extractor.matcher, extractor.totals
        if not self._labelled:  # the stored totals know only X
            totals = tally_instances(index.phrases, matcher.max_span, matcher.seed).totals(index.labelling.labels)
        return whole_grammar(Extractor(index, totals, matcher, min_count=min_count))

    def grammar_summary(self) -> GrammarSummary:
        """Return each category's commonest rules, as the report shows them."""
        extractor = self._extractor()
        return summarize(extractor.index, extractor.matcher.max_span, extractor.matcher.seed)

    def most_held_out_decoders(self, training: Training) -> int | None:
        budget = budget_bytes(self.config.memory_gigabytes)
        if self._extracts_on_demand(training):
            return max(1, budget // _BYTES_A_PROCESS)
        # Each worker has a copy of the rules, beside the first process's.
        workers = budget // (_BYTES_A_RULE * max(self.run.metrics()["grammar/rules"], 1)) - 1
        return max(1, workers) if max(1, workers) < training.workers else None

    def _extracts_on_demand(self, training: Training) -> bool:
        """Return whether the corpus is large, and the rules of dev and test would be over the budget."""
        copies = 1 if training.workers == 1 else 1 + training.workers
        needed = copies * len(_words(training.sentences)) * _BYTES_A_WORD
        return bool(stored_limit(self.index("corpus").open())) and needed > budget_bytes(self.config.memory_gigabytes)

    def held_out_decoder(self, training: Training, guard: Guard | None) -> Decoder:
        if self._extracts_on_demand(training):
            return super().held_out_decoder(training, guard)
        rules, words = self._rules_of_held_out(training), _words(training.sentences)
        lm, search = self.language_model(), self.search_settings()
        return ChartDecoder(
            rules, lm, search, words, self._label_use(), self.decoder_features(), self.source_context(guard)
        )

    def labelled_occurrences(self, corpus: ParallelCorpus) -> tuple[Occurrences, Labelling] | None:
        return (self._occurrences(corpus), self._labelling) if len(self._labelling.names) > 1 else None

    @cached_property
    def _labelling(self) -> Labelling:
        return Labelling.from_arrays(read_arrays(self.run / files.LABELS))

    @property
    def _labelled(self) -> bool:
        """Whether rules have labels. With soft labels there is only X."""
        return self.config.grammar.labels != "soft"

    def _occurrences(self, corpus: ParallelCorpus) -> Occurrences:
        """Return the table of occurrences, whose rows the labels are for."""
        longest = self.config.graph.max_phrase_length
        return Occurrences.from_arrays(
            self.run.arrays(files.OCCURRENCES, lambda _: find_occurrences(corpus, longest).to_arrays())
        )

    def index_builders(self) -> IndexBuilders:
        def build() -> Arrays:
            arrays = read_arrays(self.run / files.CORPUS)
            corpus = ParallelCorpus.from_arrays(arrays)
            rest = {name: arrays[name] for name in arrays.keys() - corpus.to_arrays().keys()}
            return _tables(CorpusIndex.of(corpus, self._occurrences(corpus), self._labelling), rest)

        return super().index_builders() | {"corpus": ([files.CORPUS, files.OCCURRENCES, files.LABELS], build)}

    def _extractor(self) -> Extractor:
        tables = self.index("corpus").open()
        index = CorpusIndex.from_arrays(under("index", tables))
        max_length, samples, seed = tables["settings"].tolist()
        matcher = Matcher(index.suffixes, max_length, samples, stored_limit(tables), seed)
        counts_labels = not self._labelled or self.config.grammar.input_labels != "none"
        counts_labels |= "categories" in self.source_context_models
        return Extractor(index, Totals.from_arrays(tables), matcher, self._labelled, counts_labels)

    def _label_use(self) -> LabelUse:
        settings, run = self.config.grammar, self.run
        hierarchy = read_arrays(run / files.CORPUS, "hierarchy").get("hierarchy")
        labeller = None if settings.input_labels == "none" else load_labeller(read_arrays(run / files.MODEL))
        markers = Markers.read(run / files.SOURCE_MARKERS) if settings.markers else None
        return LabelUse(settings.labels, hierarchy, labeller, settings.input_labels == "pruning", markers)

    def _corpus_key(self, corpus: ParallelCorpus) -> list[object]:
        return [digest(corpus.to_arrays()), self.config.graph.max_phrase_length, self.config.seed]

    def _rules_of_held_out(self, training: Training) -> Grammar:
        """Return the rules that dev and test can use. Their instances are cached, since no labelling changes those."""
        if self._held_out_rules is None:
            extractor, text, limit = self._extractor(), Text.of(training.sentences), self.search_settings().span_limit
            instances = extractor.sample_instances(text, limit)
            if training.cache.folder:  # without a cache, instances need not be held all at once
                key = [*self._corpus_key(training.dataset.train), digest(text.to_arrays("text")), limit]
                key += [extractor.matcher.samples, extractor.matcher.anchors]
                stored = training.cache.arrays("instances", key, lambda: SampledInstances.to_arrays(instances))
                self._held_out_rules = extractor.rules(SampledInstances.from_arrays(stored))
            else:
                self._held_out_rules = extractor.rules(instances)
        return self._held_out_rules


def _tables(index: CorpusIndex, rest: Arrays) -> Arrays:
    """Return the arrays of the corpus's index, with the rest of `corpus.npz`."""
    return prefixed("index", index.to_arrays()) | rest


def _words(sentences: Sentences) -> list[str]:
    return [word for sentence in sentences for word in sentence]
