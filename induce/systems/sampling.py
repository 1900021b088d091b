"""How much of a large corpus is searched. A run stores its limit, so that it always translates as it was tested."""

import numpy as np

from induce.arrays import Arrays
from induce.corpus.parallel import ParallelCorpus

EXACT_WORDS = 2_000_000  # in a source text of up to so many, every occurrence of a phrase is looked at
_FOR_A_SAMPLE = 16  # in a larger one, so many are looked at for each that is wanted
_NAME = "most_occurrences"


def limit_arrays(corpus: ParallelCorpus, samples: int) -> Arrays:
    """Return the arrays for `corpus.npz` that limit how many occurrences are looked at. A small corpus has none."""
    return {_NAME: np.array([_FOR_A_SAMPLE * samples])} if len(corpus.source.tokens) > EXACT_WORDS else {}


def stored_limit(arrays: Arrays) -> int:
    """Return the most occurrences of a phrase that are looked at, or 0 for all."""
    return int(arrays[_NAME][0]) if _NAME in arrays else 0
