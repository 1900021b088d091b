"""The `graph` and `model` keys of `induce.train`."""

from dataclasses import dataclass

from omegaconf import MISSING

from induce.experiment.checks import require_choice, require_range


@dataclass
class GraphConfig:
    side: str = "target"
    window: int = 1
    phrase_units: str = "words"
    context_units: str = "words"
    max_phrase_length: int = 10
    file: str | None = None

    def check(self) -> None:
        require_choice("graph.side", self.side, ("target", "source", "both"))
        require_choice("graph.window", self.window, (1, 2))
        require_choice("graph.phrase_units", self.phrase_units, ("words",))
        require_choice("graph.context_units", self.context_units, ("words",))
        require_range("graph.max_phrase_length", self.max_phrase_length, 1, 60)


@dataclass
class ModelConfig:
    _target_: str = MISSING
    name: str = MISSING
    clusters: int = 25
    iterations: int = 50
    restarts: int = 1

    def check(self) -> None:
        require_range("model.clusters", self.clusters, 1, 2000)
        require_range("model.iterations", self.iterations, 1)
        require_range("model.restarts", self.restarts, 1)


# Hydra's name for each schema that a file in conf/model can extend.
MODEL_SCHEMAS = {"base_model": ModelConfig}
