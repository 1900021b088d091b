"""The `graph` and `model` keys of `induce.train`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, ClassVar

from induce.errors import InputError
from induce.run.config.checks import as_paths, require_choice, require_range
from induce.run.config.slots import ENCODER, WINDOW_PLACES, annotation_of, expanded

MISSING: Any = "???"  # OmegaConf's, spelled out since the API uses these schemas without it
AUTO = "auto"
MAX_PHRASE_LENGTH = 60  # the rule extractor keeps a position's phrase lengths as bits


@dataclass
class GraphConfig:
    side: str = "target"
    window: int = 1
    phrase_units: str = "words"
    context_units: str = "words"
    classes: int = 50
    max_phrase_length: int = 10
    file: str | None = None
    slots: Any = None  # a list of names, as slots.py defines them
    encoder: str | None = None
    text: Any = None  # a file or a list of files

    def check(self) -> None:
        require_choice("graph.side", self.side, ("target", "source", "both"))
        require_choice("graph.window", self.window, (1, 2))
        require_choice("graph.phrase_units", self.phrase_units, ("words", "classes"))
        require_choice("graph.context_units", self.context_units, ("words", "classes"))
        require_range("graph.classes", self.classes, 1, 2000)
        require_range("graph.max_phrase_length", self.max_phrase_length, 1, MAX_PHRASE_LENGTH)
        if self.file and self.uses_classes():
            raise InputError("graph.file has no sentences to induce word classes from. Keep both units at words")
        if as_paths("graph.text", self.text) and (self.side == "both" or self.file):
            raise InputError("graph.text adds to one language's sentences. It cannot go with side=both or graph.file")
        if not self.encoder and (needy := [slot for slot in self.slot_names() or () if annotation_of(slot) in ENCODER]):
            raise InputError(f"the slot {needy[0]} needs a pretrained encoder. Name one with graph.encoder")

    def uses_classes(self) -> bool:
        return "classes" in (self.phrase_units, self.context_units)

    def slot_names(self, defaults: Sequence[str] = ()) -> list[str] | None:
        """Return the slots of a model with these defaults. None stands for the words of the window.

        An encoder adds slots of its own, unless the list names some.
        """
        if self.slots is None and not defaults and not self.encoder:
            return None
        unit = f"class{self.classes}" if self.context_units == "classes" else "word"
        window = [f"{unit}@{place}" for places in WINDOW_PLACES[: self.window] for place in places]
        listed = (defaults or window) if self.slots is None else self.slots
        names = expanded(listed if isinstance(listed, list | tuple) else [listed])
        if self.encoder and not any(annotation_of(slot) in ENCODER for slot in names):
            names += [f"{codes}@{place}" for place in ("left", "first", "last", "right") for codes in ENCODER]
        return names


@dataclass
class ModelConfig:
    """The keys that all models have. A subclass adds a model's own, with their types and ranges."""

    most_clusters: ClassVar[int] = 2000
    labels_per_cluster: ClassVar[int] = 1

    _target_: str = MISSING
    name: str = MISSING
    clusters: Any = 25  # or "auto"; OmegaConf 2.3 cannot merge a union in a nested schema
    iterations: int = 50
    restarts: int = 1
    held_out: bool | None = None  # whether to find the held-out likelihood; by default, where that costs little
    options: dict[str, Any] = field(default_factory=dict)  # the own keys of a model that has no schema

    def check(self, graph: GraphConfig) -> None:
        if self.clusters != AUTO:
            try:
                self.clusters = int(str(self.clusters))  # an environment variable gives a string
            except ValueError:
                raise InputError(f"model.clusters={self.clusters} is neither a whole number nor {AUTO}") from None
            require_range("model.clusters", self.clusters, 1, self.most_clusters)
        require_range("model.iterations", self.iterations, 1)
        require_range("model.restarts", self.restarts, 1)

    @property
    def nominal_clusters(self) -> int:
        """The number of clusters, for what must be sized before `auto` has chosen."""
        return self.clusters if isinstance(self.clusters, int) else 25

    @property
    def kernel_clusters(self) -> int | None:
        """The number of clusters that a GPU's E-step kernel is tested with, or None if the model does not use it."""
        return self.nominal_clusters

    def keywords(self) -> dict[str, Any]:
        """Return the model's own keys, which its class takes as keyword arguments."""
        common = {key.name for key in fields(ModelConfig)}
        return {key: value for key, value in asdict(self).items() if key not in common} | self.options


@dataclass
class PRConfig(ModelConfig):
    sigma: float = 100.0
    context_sigma: float = 0.0
    rounds: int = 12

    def check(self, graph: GraphConfig) -> None:
        super().check(graph)
        require_range("model.sigma", self.sigma, 0, 10**4)
        require_range("model.context_sigma", self.context_sigma, 0, 10**4)
        require_range("model.rounds", self.rounds, 1, 10**6)


@dataclass
class VBConfig(ModelConfig):
    phrase_prior: float = 0.1
    context_prior: float = 0.1

    def check(self, graph: GraphConfig) -> None:
        super().check(graph)
        require_range("model.phrase_prior", self.phrase_prior, 1e-6, 1000)
        require_range("model.context_prior", self.context_prior, 1e-6, 1000)


@dataclass
class PitmanYorConfig(ModelConfig):
    phrase_discount: float = 0.5
    phrase_concentration: float = 1.0
    context_discount: float = 0.5
    context_concentration: float = 1.0

    def check(self, graph: GraphConfig) -> None:
        super().check(graph)
        for side in ("phrase", "context"):
            # Above these discounts, seating needs more steps of Newton's method.
            require_range(f"model.{side}_discount", getattr(self, f"{side}_discount"), 0.001, 0.9)
            # Below these concentrations, an empty restaurant's weights underflow.
            require_range(f"model.{side}_concentration", getattr(self, f"{side}_concentration"), 0.05, 10**4)


@dataclass
class AgreeLanguageConfig(ModelConfig):
    def check(self, graph: GraphConfig) -> None:
        super().check(graph)
        if graph.side != "both":
            raise InputError(f"model={self.name} pairs the two languages, so it needs graph.side=both")


@dataclass
class PhraseLabelsConfig(ModelConfig):
    edge: str = "auto"

    def check(self, graph: GraphConfig) -> None:
        super().check(graph)
        require_choice("model.edge", self.edge, ("auto", "first", "last"))


@dataclass
class BestLabelsConfig(PhraseLabelsConfig):
    def check(self, graph: GraphConfig) -> None:
        super().check(graph)
        if graph.slot_names():
            raise InputError(f"model={self.name} has no slots. For graph.slots or graph.encoder, try phrase_labels")
        if graph.side == "both":
            raise InputError(f"model={self.name} follows one language's word order. Use graph.side=target or source")
        if graph.uses_classes():
            raise InputError(f"model={self.name} induces word classes of its own. Keep both graph units at words")


@dataclass
class PcfgConfig(ModelConfig):
    most_clusters: ClassVar[int] = 8192
    labels_per_cluster: ClassVar[int] = 3  # a nonterminal and two preterminals

    evidence: list[str] = field(default_factory=lambda: ["edge", "punctuation", "context", "length"])
    restart_clusters: int = 32
    restart_steps: int = 500
    steps: int = 1000
    batch: int = 32
    max_length: int = 60
    min_count: int = 10

    def check(self, graph: GraphConfig) -> None:
        super().check(graph)
        if self.clusters == AUTO:
            raise InputError(f"model={self.name} cannot choose its number of nonterminals. Give model.clusters=N")
        require_range("model.iterations", self.iterations, 2)
        require_range("model.restart_clusters", self.restart_clusters, 1, self.most_clusters)
        require_range("model.restart_steps", self.restart_steps, self.iterations // 2)  # one for each iteration
        require_range("model.steps", self.steps, self.iterations - self.iterations // 2)
        require_range("model.batch", self.batch, 1, 2**16)
        require_range("model.max_length", self.max_length, 2, 200)
        require_range("model.min_count", self.min_count, 1)
        if isinstance(self.evidence, str):
            raise InputError(f"model.evidence must be a list, such as [{self.evidence}]")
        if graph.slots or graph.uses_classes():
            raise InputError(
                f"model={self.name} reads whole sentences. Unset graph.slots, and keep both units at words"
            )
        if graph.side == "both":
            raise InputError(f"model={self.name} is a grammar of one language. Use graph.side=target or source")

    @property
    def kernel_clusters(self) -> None:
        return None

    def keywords(self) -> dict[str, Any]:
        return super().keywords() | {"iterations": self.iterations}


# Hydra's name for each schema that a file in conf/model can extend.
MODEL_SCHEMAS = {
    "base_model": ModelConfig,
    "base_pr": PRConfig,
    "base_vb": VBConfig,
    "base_agree_language": AgreeLanguageConfig,
    "base_pitman_yor": PitmanYorConfig,
    "base_phrase_labels": PhraseLabelsConfig,
    "base_best_labels": BestLabelsConfig,
    "base_pcfg": PcfgConfig,
}
