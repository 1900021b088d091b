"""Labellings that need no fitting."""

import numpy as np

from induce.corpus.phrases import Labelling, Occurrences


def hiero(occurrences: Occurrences) -> Labelling:
    """One label for every phrase."""
    return Labelling(["X"], np.zeros(len(occurrences), np.int32))
