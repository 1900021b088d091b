"""Resolving a model's settings to its class."""

import pkgutil
from dataclasses import dataclass
from typing import Any

import numpy as np

from induce.cluster.labeller import Labeller
from induce.corpus.text.spans import Phrases, all_spans
from induce.errors import InputError
from induce.parts import check_options
from induce.run.config.clustering import ModelConfig

_TRIED_SENTENCES, _TRIED_LENGTH = 200, 3  # a plug-in's labeller is tried on their spans of up to so many words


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
    def title(self) -> str:
        """The model's name in a message."""
        return f"model={self.config.name}"

    def check_labeller(self, labeller: object, phrases: Phrases) -> None:
        """Try a plug-in's labeller on the first training sentences, and raise `InputError` if it gives NaN."""
        if not isinstance(labeller, Labeller) or type(labeller).__module__.startswith("induce."):
            return
        text = phrases.text.stretch(slice(0, min(len(phrases.text), _TRIED_SENTENCES)))
        if not np.isfinite(labeller.label(text, all_spans(text, _TRIED_LENGTH))[1]).all():
            raise InputError(
                f"the labeller {labeller.kind} of {self.title} gave posteriors that are NaN or infinite. "
                "Smooth its counts, so that every span has a distribution"
            )
