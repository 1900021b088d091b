"""What a translation system is: something that builds its files in a run folder, and opens them as a decoder."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

from induce.arrays import Arrays
from induce.corpus.dataset import Dataset
from induce.corpus.occurrences import Labelling, Occurrences
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.tokenizers import Tokenizers
from induce.decode.extra_phrases import NO_EXTRA_PHRASES, OOV_WEIGHTS, ExtraPhrases
from induce.decode.features.feature_set import check_names
from induce.decode.features.interface import DecoderFeature, LabelledCorpus
from induce.decode.lm.arpa import read_arpa
from induce.decode.lm.scorer import NgramScorer
from induce.decode.lm.tables import scorer_tables
from induce.decode.search import Decoder, SearchSettings
from induce.decode.source_context import Guard, SourceContext
from induce.errors import InputError
from induce.formats.storage.archive import numbered, prefixed, read_arrays, write_arrays
from induce.parts import check_parts
from induce.run import files
from induce.run.cache import Cache
from induce.run.config.train import TrainConfig
from induce.run.folder import RunFolder
from induce.run.index import Index
from induce.scorers.source_context.stored import open_source_context
from induce.scorers.transformer.model import Transformer
from induce.scorers.transformer.pooling import Pooling

Sentences = Sequence[Sequence[str]]
DecoderFactory = Callable[[Sentences, ExtraPhrases], Decoder]  # a decoder holds only the rules of some sentences
IndexBuilders = dict[str, tuple[Sequence[str], Callable[[], Arrays]]]  # by name: its sources, and what builds it

# Groups of keys, by how they start, for `System.ignored_keys`.
LABEL_KEYS = ("model.", "graph.", "grammar.", "data.gold", "decoder.span_limit", "decoder.beam")
LANGUAGE_MODEL_KEYS = ("lm.", "rescoring.", "decoder.distortion_limit", "decoder.models")
_AUGMENT_KEYS = {  # those that each kind of synthetic pairs depends on
    "none": (),
    "hiero": ("graph.max_phrase_length",),
    "random": ("graph.max_phrase_length", "model.clusters"),
    "categories": ("graph.", "model.", "data.gold"),
}


@dataclass(frozen=True)
class Training:
    """What a system is built from."""

    dataset: Dataset
    sentences: Sentences  # the source tokens of each dev line, and then of the other segments of dev and test
    cache: Cache
    device: str
    workers: int


class System(ABC):
    """One kind of translation system, in one run folder.

    A decoder always starts from the folder's files, so training, resuming and `induce.translate` all get the same.

    Attributes:
        name: The value of the `system` key.
        ignored_keys: The prefixes of the keys that have no effect on it. It accepts them, so that any sweep composes.
        starting_weights: Where tuning starts, on the scale that MIRA's margins lead to. Other features start at 0.
        span_network_weights: The starting weights that differ with a span network.
        usable_models: The `decoder.models` that its decoder can use. It passes over the others.
    """

    name: ClassVar[str]
    ignored_keys: ClassVar[tuple[str, ...]]
    starting_weights: ClassVar[Mapping[str, float]]
    span_network_weights: ClassVar[Mapping[str, float]] = {}
    usable_models: ClassVar[Collection[str]] = ()

    def __init__(self, config: TrainConfig, run: RunFolder) -> None:
        self.config, self.run = config, run

    @cached_property
    def tokenizers(self) -> Tokenizers:
        return Tokenizers.from_json(self.run.read_json(files.TOKENIZERS))

    @property
    def has_safeguards(self) -> bool:
        """Whether lines are translated with the safeguards of `localise`. By default, those of raw text are."""
        return bool(self.config.decoder.safeguards and self.reads("decoder.safeguards") and self.tokenizers.source)

    def has_stored_translation(self, tokens: Sequence[str]) -> bool:
        """Return whether the system would answer a sentence with the translation of a training pair."""
        return False

    def reads(self, key: str) -> bool:
        """Return whether a key has an effect on this run."""
        if key.startswith(("transformer.", "augment")):
            return self.has_transformer
        return not key.startswith(self.ignored_keys) or (
            self.has_transformer and key.startswith(_AUGMENT_KEYS[self.config.augment])
        )

    @property
    def has_transformer(self) -> bool:
        """Whether the run trains a Transformer. By default it does if it reranks with one."""
        return not "rescoring.models".startswith(self.ignored_keys) and "transformer" in self.config.rescoring.models

    @property
    def induces_labels(self) -> bool:
        return self.reads("model.name")

    @property
    def reranks(self) -> bool:
        return bool(self.config.rescoring.models) and self.reads("rescoring.models")

    @property
    def source_context_models(self) -> list[str]:
        """The `decoder.models` that have an effect on this run."""
        listed = self.config.decoder.models if self.reads("decoder.models") else None
        return [kind for kind in listed or () if kind in self.usable_models]

    def labelled_occurrences(self, corpus: ParallelCorpus) -> tuple[Occurrences, Labelling] | None:
        """Return the run's phrase occurrences with their categories, if it has more than one category."""
        return None

    def check(self) -> None:
        """Refuse the settings that ask for what this system cannot do."""
        config = self.config
        if not self.induces_labels and (config.graph.file or config.stop_after in ("graph", "labels")):
            raise InputError(f"system={self.name} has no graph and no labels. Use system=scfg for those")
        if config.table.file and not self.reads("table.file"):
            raise InputError(f"system={self.name} cannot use table.file. Use system=phrase")
        if config.decoder.features and not self.reads("decoder.features"):
            raise InputError(f"system={self.name} has no search for decoder.features to steer")
        check_parts(DecoderFeature, "decoder", config.decoder.features, config.decoder.options)

    @abstractmethod
    def read_inputs(self) -> None:
        """Read the user's files that `build` will need, so that a fault in them shows before any long work."""

    @abstractmethod
    def build(self, training: Training) -> dict[str, int]:
        """Write the system's files, and return their sizes as metrics."""

    @abstractmethod
    def open(self, lm: NgramScorer | None, search: SearchSettings, guard: Guard | None) -> DecoderFactory:
        """Return what makes a decoder from the system's files. The `guard` says which rules it may use."""

    def held_out_decoder(self, training: Training, guard: Guard | None) -> Decoder:
        """Return a decoder for the sentences of dev and test."""
        return self.open(self.language_model(), self.search_settings(), guard)(training.sentences, NO_EXTRA_PHRASES)

    def most_held_out_decoders(self, training: Training) -> int | None:
        """Return how many processes the memory budget lets decode dev and test, where it sets a limit."""
        return None

    def fit_decoder_features(self, training: LabelledCorpus) -> None:
        """Fit and store the features that `decoder.features` lists."""
        settings, arrays = self.config.decoder, Arrays()
        for number, kind in enumerate(dict.fromkeys(settings.features)):
            feature = DecoderFeature.of_kind(kind).fit(training, **settings.options.get(kind, {}))
            check_names([feature])
            arrays |= prefixed(str(number), feature.save())
        write_arrays(self.run / files.DECODER_FEATURES, arrays)

    def decoder_features(self) -> list[DecoderFeature]:
        """Return the fitted features of `decoder.features`."""
        if not self.config.decoder.features:
            return []
        return list(map(DecoderFeature.load, numbered(read_arrays(self.run / files.DECODER_FEATURES))))

    def source_context(self, guard: Guard | None = None, with_categories: bool = True) -> SourceContext:
        """Return the models of `decoder.models`, as a decoder takes them."""
        own = (
            open_source_context(self.index("search").open(), with_categories)
            if self.source_context_models
            else SourceContext()
        )
        return replace(own, guard=guard, features=[*own.features, *guard.features]) if guard else own

    def first_weights(self, guard: Guard | None = None) -> Mapping[str, float]:
        """Return the starting weights of the system, of its source-context models and of its decoder features."""
        weights, source_context = dict(self.starting_weights), self.source_context(guard)
        for feature in filter(None, (*source_context.features, source_context.deletions, *self.decoder_features())):
            weights |= feature.starting_weights
        weights |= OOV_WEIGHTS if source_context.oov_candidates else {}
        return weights | dict(self.span_network_weights if source_context.span_probabilities else {})

    def language_model(self) -> NgramScorer | None:
        return NgramScorer(self.index("lm").open()) if self.reads("lm.order") else None

    def transformer(self) -> Transformer:
        return Transformer.from_arrays(read_arrays(self.run / files.TRANSFORMER))

    def pooling(self, guard: Guard | None) -> Pooling | None:
        """Return the Transformer's part in reranking, if it has one."""
        is_pooled = self.reranks and self.has_transformer
        return Pooling(self.transformer(), self.config.transformer.beam, guard) if is_pooled else None

    def index_builders(self) -> IndexBuilders:
        """Return, for each set of tables in the run's `index/`, the files that it follows from and what builds it."""
        builders, lm, reranker = IndexBuilders(), self.run / files.LANGUAGE_MODEL, self.run / files.RERANKER
        if self.reads("lm.order"):
            builders["lm"] = [lm.name], lambda: scorer_tables(read_arpa(lm))
        if self.source_context_models:
            builders["search"] = (
                [files.SOURCE_CONTEXT_MODELS],
                lambda: read_arrays(self.run / files.SOURCE_CONTEXT_MODELS),
            )
        if self.config.data.memory:
            builders["memory"] = [files.TRANSLATION_MEMORY], lambda: read_arrays(self.run / files.TRANSLATION_MEMORY)
        if self.reranks and self.run.is_done("rescoring"):
            builders["rescoring"] = [reranker.name], lambda: read_arrays(reranker)
        return builders

    def index(self, name: str) -> Index:
        return Index(self.run, name, *self.index_builders()[name])

    def write_indices(self) -> None:
        """Bring the run's `index/` up to date."""
        for name in self.index_builders():
            self.index(name).write()

    def search_settings(self) -> SearchSettings:
        return SearchSettings(**self.config.decoder.given())
