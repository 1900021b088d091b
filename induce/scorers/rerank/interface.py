"""The interface of a reranking model: features of whole translations, by which a k-best list is ranked again."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from induce.arrays import Floats, Ints
from induce.corpus.text.text import Text
from induce.parts import KIND, Part
from induce.scorers.rerank.pairs import SentencePairs


@dataclass(frozen=True)
class TrainingPairs:
    """The training data that a reranking model is fitted on.

    Attributes:
        pairs: The training sentences with their translations and word alignments; a sample, if the corpus is large.
        word_classes: Given a text and a number of classes, the class of each word of its vocabulary.
        seed: The run's seed.
        device: The run's torch device, such as "cpu" or "cuda:0".
    """

    pairs: SentencePairs
    word_classes: Callable[[Text, int], Ints]
    seed: int
    device: str = "cpu"


class SecondPassModel(Part):
    """A reranking model, which scores whole translations. `rescoring.models` lists the kinds that a run uses.

    Attributes:
        starting_weights: The name of each feature, with the weight that tuning starts from.
        needs_links: Whether `features` reads `pairs.link`, which takes the decoder time to find.
    """

    role = "reranking model"
    starting_weights: ClassVar[Mapping[str, float]]
    needs_links: ClassVar[bool] = False

    @classmethod
    def fit(cls, training: TrainingPairs) -> Self:
        """Learn from the training pairs. A subclass may take keywords too, which `rescoring.options` gives."""
        return cls()

    def features(self, pairs: SentencePairs) -> Floats:
        """Return feature values as [features, translations], in the order of `starting_weights`."""
        raise NotImplementedError

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle a model as the arrays that a run stores, so that it may hold objects that cannot be pickled."""
        return type(self).from_arrays, ({name: array for name, array in self.save().items() if name != KIND},)
