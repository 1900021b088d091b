"""From a model's settings to something that can be fitted. The API and the commands both go through here."""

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
    """A model's settings, with the class that they name, or the function of a baseline."""

    config: ModelConfig
    target: Any

    @classmethod
    def of(cls, config: ModelConfig) -> "Recipe":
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
        """Whether it labels the training phrases by a rule, and fits nothing."""
        return not isinstance(self.target, type)

    @property
    def reads_text(self) -> bool:
        """Whether it is fitted on `Phrases` and labels occurrences. Other models label the edges of a `Graph`."""
        return bool(getattr(self.target, "reads_text", False))

    @property
    def default_slots(self) -> Sequence[str]:
        """The slots that it takes if `graph.slots` names none. With none of its own, it takes the window's words."""
        return tuple(getattr(self.target, "default_slots", ()))

    def fitting(self, data: Graph | Phrases, clusters: int, seed: int, checkpoint: Checkpoint | None = None) -> Fitting:
        """It can be pickled, for other processes to join in."""
        config = self.config
        start = partial(self.target, **config.keywords())
        sizes: dict[str, Any] = {"clusters": clusters, "iterations": config.iterations, "restarts": config.restarts}
        return partial(fit, start, data, seed=seed, checkpoint=checkpoint, **sizes)
