"""Resolving a model's settings to its class."""

import pkgutil
import sys
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np

from induce.cluster.labeller import Labeller
from induce.corpus.text.spans import Phrases, all_spans
from induce.errors import InputError
from induce.parts import check_options
from induce.run.config.clustering import ModelConfig

_TRIED_SENTENCES, _TRIED_LENGTH = 200, 3  # a plug-in's labeller is tried on their spans of up to so many words


def is_model_class(model: object) -> bool:
    """Return whether something is a class with the methods of a clustering model."""
    return isinstance(model, type) and all(hasattr(model, name) for name in ("step", "snapshot", "state", "labeller"))


@dataclass(frozen=True)
class Recipe:
    """A model's settings, with the model class or baseline function that their `_target_` names."""

    config: ModelConfig
    target: Any

    @classmethod
    def of(cls, config: ModelConfig, target: type | None = None) -> "Recipe":
        """Import the settings' `_target_` unless its class is given, and check that it accepts the model's options."""
        try:
            recipe = cls(config, target or pkgutil.resolve_name(config._target_))
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(
                f"model={config.name} has _target_={config._target_}, which cannot be imported: {error}. "
                "If it is in a file of your own, name that with plugins=FILE"
            ) from None
        check_options("model.options", recipe.target, 4 if recipe.fits else 3, config.keywords())
        return recipe

    @property
    def fits(self) -> bool:
        """Whether a model is fitted. If not, a function labels the training phrases by a rule."""
        return isinstance(self.target, type)

    @property
    def is_baseline(self) -> bool:
        """Whether the run keeps no model that could label new text. `random_phrases` fits one only for its counts."""
        return not self.fits or self.config.name == "random_phrases"

    @property
    def reads_text(self) -> bool:
        """Whether the model is fitted on `Phrases` and labels occurrences, instead of the edges of a `Graph`."""
        return bool(getattr(self.target, "reads_text", False))

    @property
    def module(self) -> str:
        """The name of the module that `_target_` takes the model from, which need not be the one that defines it."""
        prefixes = accumulate(self.config._target_.partition(":")[0].split("."), "{}.{}".format)
        return [name for name in prefixes if name in sys.modules][-1]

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
