"""Resolving a model's settings to its class, and binding them to the training loop."""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from induce.cluster.checkpoint import Checkpoint
from induce.cluster.fit import Fit, fit
from induce.corpus.text.spans import Phrases
from induce.errors import InputError
from induce.graph.graph import Graph
from induce.parts import check_options
from induce.run.config.clustering import ModelConfig

Fitting = Callable[..., Fit]  # `fit`, lacking only `backend` and `watch`


@dataclass(frozen=True)
class Recipe:
    """A model's settings, with the model class or baseline function that their `_target_` names."""

    config: ModelConfig
    target: Any

    @classmethod
    def of(cls, config: ModelConfig) -> "Recipe":
        """Import the settings' `_target_`, and check that it accepts the model's options."""
        try:
            recipe = cls(config, pkgutil.resolve_name(config._target_))
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(
                f"model={config.name} has _target_={config._target_}, which cannot be imported: {error}. "
                "If it is in a file of your own, name that with plugins=FILE"
            ) from None
        check_options("model.options", recipe.target, 3 if recipe.is_baseline else 4, config.keywords())
        return recipe

    @property
    def is_baseline(self) -> bool:
        """Whether the model labels the training phrases by a rule, and fits nothing."""
        return not isinstance(self.target, type)

    @property
    def reads_text(self) -> bool:
        """Whether the model is fitted on `Phrases` and labels occurrences, instead of the edges of a `Graph`."""
        return bool(getattr(self.target, "reads_text", False))

    @property
    def default_slots(self) -> Sequence[str]:
        """The model's slots if `graph.slots` names none. If this is empty too, it uses the words of the window."""
        return tuple(getattr(self.target, "default_slots", ()))

    def fitting(self, data: Graph | Phrases, clusters: int, seed: int, checkpoint: Checkpoint | None = None) -> Fitting:
        """Return `fit` with the model, data and settings bound. The result can be pickled for other processes."""
        config = self.config
        start = partial(self.target, **config.keywords())
        sizes: dict[str, Any] = {"clusters": clusters, "iterations": config.iterations, "restarts": config.restarts}
        return partial(fit, start, data, seed=seed, checkpoint=checkpoint, **sizes)
