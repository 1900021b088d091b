"""The public Python API, which needs no Hydra. docs/reference.md describes it.

`induce.api.parts` and `induce.api.models` hold what plug-ins are made of. Every other module is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from induce.api.clusterer import PhraseClusterer
    from induce.api.graph import PhraseGraph
    from induce.api.hypothesis import Hypothesis
    from induce.api.run import Run
    from induce.errors import InputError
    from induce.systems.labeller import LabelledSpan

__all__ = ["Hypothesis", "InputError", "LabelledSpan", "PhraseClusterer", "PhraseGraph", "Run"]

# A name is imported when it is first used, so that translating does not wait for torch.
_MODULES = {
    "Hypothesis": "induce.api.hypothesis",
    "InputError": "induce.errors",
    "LabelledSpan": "induce.systems.labeller",
    "PhraseClusterer": "induce.api.clusterer",
    "PhraseGraph": "induce.api.graph",
    "Run": "induce.api.run",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
