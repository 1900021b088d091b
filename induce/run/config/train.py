"""The keys of `induce.train`. docs/reference.md explains them."""

import math
from dataclasses import dataclass, field, fields, replace
from typing import Any

from induce.errors import InputError
from induce.run.config.checks import as_paths, require_choice, require_range
from induce.run.config.clustering import MISSING, GraphConfig, ModelConfig
from induce.run.config.data import DataConfig
from induce.run.config.transformer import AUGMENTATIONS, TransformerConfig

SOURCE_CONTEXT_MODELS = ("lexicon", "spans", "class_spans", "categories", "reordering", "unknown_words")
_DEFAULT_MODELS = ("lexicon", "spans", "reordering", "unknown_words")
_DISTORTION_LIMIT, _WIDE_DISTORTION_LIMIT = 6, 20  # without a span network, which models word order, and with one


@dataclass
class LanguageModelConfig:
    order: int = 4
    text: Any = None  # a file or a list of files
    file: str | None = None


@dataclass
class GrammarConfig:
    labels: str = "hard"
    input_labels: str = "none"
    samples: int = 300
    markers: bool = False

    def check(self, graph: GraphConfig) -> None:
        require_choice("grammar.labels", self.labels, ("hard", "backoff", "soft"))
        require_choice("grammar.input_labels", self.input_labels, ("none", "features", "pruning"))
        require_range("grammar.samples", self.samples, 1, 10**12)
        if self.input_labels != "none" and graph.side != "source":
            raise InputError("grammar.input_labels needs a model fitted on the input's language: graph.side=source")


@dataclass
class TableConfig:
    max_length: int = 7
    file: str | None = None
    whole: bool = False


@dataclass
class MarkersConfig:
    source: str = "auto"  # or "induced", or a file
    target: str = "auto"

    def files(self) -> dict[str, str]:
        return {f"markers.{side}": name for side, name in vars(self).items() if name not in ("auto", "induced")}


@dataclass
class EbmtConfig:
    data: str = "both"


@dataclass
class RescoringConfig:
    models: list[str] = field(default_factory=lambda: ["lexicon"])
    depth: int = 50
    options: dict[str, Any] = field(default_factory=dict)  # by kind of model, the keywords of its `fit`

    @property
    def parts(self) -> list[str]:
        """The `models` that are kinds of `SecondPassModel`. The Transformer is none, since it adds translations too."""
        return [kind for kind in dict.fromkeys(self.models) if kind != "transformer"]

    def check(self) -> None:
        require_range("rescoring.depth", self.depth, 2, 10**4)


@dataclass
class SearchConfig:
    """The limits of the search. In `induce.translate`, a key that is not set keeps the run's value."""

    pop_limit: int | None = None
    span_limit: int | None = None
    pass_through: bool | None = None
    distortion_limit: int | None = None
    beam: float | None = None
    safeguards: bool | None = None

    def check(self) -> None:
        require_range("decoder.pop_limit", self.pop_limit, 0, 10**12)
        require_range("decoder.span_limit", self.span_limit, 1, 10**6)
        require_range("decoder.distortion_limit", self.distortion_limit, 0, 50)
        require_range("decoder.beam", self.beam, 0, 10**6)

    def given(self) -> dict[str, Any]:
        """Return the limits that are set, by their names in `SearchSettings`."""
        limits = {key.name: getattr(self, key.name) for key in fields(SearchConfig) if key.name != "safeguards"}
        return {key: value for key, value in limits.items() if value is not None}


@dataclass
class DecoderConfig(SearchConfig):
    features: list[str] = field(default_factory=list)  # kinds of `DecoderFeature`
    options: dict[str, Any] = field(default_factory=dict)  # by kind of feature, the keywords of its `fit`
    models: list[str] | None = None  # of SOURCE_CONTEXT_MODELS

    def check(self) -> None:
        super().check()
        models = self.models or []
        for kind in models:
            require_choice("decoder.models", kind, SOURCE_CONTEXT_MODELS)
        if "categories" in models and not {"spans", "class_spans"} & set(models):
            raise InputError("decoder.models has categories, which the span network predicts. Add spans or class_spans")


@dataclass
class TuneConfig:
    rounds: int = 4
    nbest: int = 100
    sentences: int | None = None
    method: str = "risk"
    metric: str = "bleu"


@dataclass
class TrainConfig:
    data: DataConfig = field(default_factory=DataConfig)
    graph: GraphConfig = field(default_factory=GraphConfig)
    model: ModelConfig = MISSING
    lm: LanguageModelConfig = field(default_factory=LanguageModelConfig)
    system: str = "scfg"
    grammar: GrammarConfig = field(default_factory=GrammarConfig)
    table: TableConfig = field(default_factory=TableConfig)
    markers: MarkersConfig = field(default_factory=MarkersConfig)
    ebmt: EbmtConfig = field(default_factory=EbmtConfig)
    decoder: DecoderConfig = field(default_factory=lambda: DecoderConfig(200, 15, True, None, 8.0, True))
    tune: TuneConfig = field(default_factory=TuneConfig)
    rescoring: RescoringConfig = field(default_factory=RescoringConfig)
    transformer: TransformerConfig = field(default_factory=TransformerConfig)
    augment: str = "none"
    stop_after: str | None = None
    show: int = 0
    seed: int = 1
    device: str = "auto"
    kernel: str = "auto"
    workers: int | None = None
    deterministic: bool = False
    block_edges: int | None = None
    cache_dir: str | None = ".induce-cache"
    cache_gigabytes: float = 10.0
    objective: str | None = None
    plugins: Any = None  # a module or a file, or a list of them
    memory_gigabytes: float | None = None
    write_splits: bool = False

    def check(self) -> None:
        """Refuse values and combinations that cannot work. A system and a plug-in check their own keys."""
        self.graph.check()
        self.model.check(self.graph)
        self.decoder.check()
        require_range("table.max_length", self.table.max_length, 1, 30)
        require_choice("ebmt.data", self.ebmt.data, ("both", "ebmt", "smt"))
        self.grammar.check(self.graph)
        self.rescoring.check()
        self.transformer.check()
        require_choice("augment", self.augment, AUGMENTATIONS)
        require_choice("stop_after", self.stop_after, (None, "graph", "labels", "grammar"))
        require_range("lm.order", self.lm.order, 1, 10)
        require_range("tune.rounds", self.tune.rounds, 0)
        require_choice("tune.method", self.tune.method, ("risk", "mira"))
        require_choice("tune.metric", self.tune.metric, ("bleu", "chrf", "chrf++"))
        require_range("tune.nbest", self.tune.nbest, 1, 10**6)
        require_range("tune.sentences", self.tune.sentences, 1)
        require_range("block_edges", self.block_edges, 1)
        if self.memory_gigabytes is not None and not 0 < self.memory_gigabytes < math.inf:
            raise InputError(f"memory_gigabytes={self.memory_gigabytes:g} is no budget. Give a number above 0")
        require_range("cache_gigabytes", self.cache_gigabytes, 0)
        require_range("show", self.show, 0)
        require_range("seed", self.seed, 0, 2**31 - 1)
        require_range("workers", self.workers, 1)
        if self.data.memory and not self.can_translate():
            raise InputError("data.memory needs sentence pairs, and this run has none. Unset it")
        if self.lm.file and as_paths("lm.text", self.lm.text):
            raise InputError("lm.file is a finished model, so lm.text cannot be added to it. Set only one")
        if self.graph.file and self.stop_after == "grammar":
            raise InputError("graph.file has no sentences to extract a grammar from. Leave stop_after unset")
        if self.data.is_text and self.stop_after == "grammar":
            raise InputError("data=text has no translations to extract a grammar from. Leave stop_after unset")
        if self.data.is_text and self.graph.side == "both":
            raise InputError("data=text is one language, so it cannot go with graph.side=both")

    def resolved(self, uses_models: bool, has_transformer: bool) -> "TrainConfig":
        """Return the config with the defaults that depend on other keys filled in.

        The arguments say whether the system can use source-context models, and whether it trains a Transformer.
        """
        models, limit = self.decoder.models, self.decoder.distortion_limit
        if models is None:  # without reranking, the grammar, language model and weights are the whole system
            models = list(_DEFAULT_MODELS if self.rescoring.models else ())
        if limit is None:
            limit = _WIDE_DISTORTION_LIMIT if {"spans", "class_spans"} & set(models) else _DISTORTION_LIMIT
        adapts = ((bool(models) and uses_models) or has_transformer) and not self.data.is_text
        stems = ("auto" if adapts else []) if self.data.stems is None else self.data.stems
        data = replace(self.data, stems=stems, split_words=self.data.split_words or ("auto" if adapts else "none"))
        return replace(self, data=data, decoder=replace(self.decoder, models=models, distortion_limit=limit))

    def can_translate(self) -> bool:
        """Return whether the run has sentence pairs."""
        return not (self.graph.file or self.data.is_text)
