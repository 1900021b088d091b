"""A neural joint model of a translation and its word alignment (Devlin and others, 2014; Alkhouli and others, 2016).

    P(e, a | f) = prod_t P(a_t | e_<t, a_<t, f) * P(e_t | e_<t, a_<=t, f)

a_t is the source word that target word t is affiliated with. Given the alignment, the network need not learn where to
look, so it learns from far fewer pairs, and far sooner, than an attentional one. The network is in joint_network.py.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from induce.arrays import Arrays, Floats, Ints
from induce.formats.storage.archive import prefixed, under
from induce.scorers.rerank.interface import SecondPassModel, TrainingPairs
from induce.scorers.rerank.pairs import SentencePairs

if TYPE_CHECKING:
    from induce.scorers.rerank.joint_network import JointNetwork

_MOST_WORDS = 6000  # the most target words that have an output of their own


@dataclass(frozen=True, eq=False)
class JointModel(SecondPassModel):
    """A reranking model whose features are log10 P(words), log10 P(affiliations) and the number of rare words.

    Rare words are counted because each gets the probability of all rare words together.
    """

    kind = "joint"
    needs_links = True
    starting_weights: ClassVar = {"JointWords": 3.0, "JointLinks": 1.0, "JointRare": -4.0}

    outputs: Ints  # for each target word, its number in the network. 0 ends a sentence, and 1 is for all rare words
    weights: Arrays

    @classmethod
    def fit(cls, training: TrainingPairs) -> Self:
        from induce.scorers.rerank.joint_network import fit_network  # other runs translate without torch

        target = training.pairs.target
        counts = np.bincount(target.tokens, minlength=len(target.vocabulary))
        counts[[word.startswith(" ") for word in target.vocabulary]] = 0  # signatures
        common = (-counts).argsort(kind="stable")[: min(_MOST_WORDS, np.count_nonzero(counts))]
        outputs = np.ones(len(counts), np.int64)
        outputs[common] = 2 + np.arange(len(common))
        return cls(outputs, fit_network(training, outputs))

    @cached_property
    def _network(self) -> "JointNetwork":
        from induce.scorers.rerank.joint_network import JointNetwork

        return JointNetwork.of(self.weights)

    def features(self, pairs: SentencePairs) -> Floats:
        rare = pairs.total(pairs.translation, self.outputs[pairs.target.tokens] == 1)
        return np.vstack([self._network.log_probabilities(pairs, self.outputs) / np.log(10), rare])

    def to_arrays(self) -> Arrays:
        return {"outputs": self.outputs} | prefixed("weights", self.weights)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(arrays["outputs"], under("weights", arrays))
