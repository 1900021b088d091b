"""A labeller as the arrays of `model.npz`. Needs NumPy alone."""

from induce.arrays import Arrays
from induce.cluster import mixture_labeller, tagger  # noqa: F401 (importing them makes their kinds known)
from induce.cluster.labeller import Labeller
from induce.cluster.pcfg import parser  # noqa: F401 (likewise)
from induce.errors import InputError
from induce.graph.encoder import codes  # noqa: F401 (likewise)
from induce.parts import KIND
from induce.run.upgrade import upgraded_labeller


def save_labeller(labeller: Labeller) -> Arrays:
    """Return a labeller's arrays. Any other object with `to_arrays` is stored with no kind, and cannot be loaded."""
    return labeller.save() if isinstance(labeller, Labeller) else labeller.to_arrays()


def load_labeller(arrays: Arrays) -> Labeller:
    """Return the labeller that `save_labeller` gave these arrays for."""
    if KIND not in (arrays := upgraded_labeller(arrays)):
        raise InputError(
            "the model's labeller was stored without a kind. Make it a subclass of induce.api.parts.Labeller, "
            "and train again"
        )
    return Labeller.load(arrays)
