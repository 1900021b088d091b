"""The reranker, which adds the features of all the reranking models to k-best lists."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Real

import numpy as np

from induce.arrays import Arrays, Floats, offsets_of
from induce.corpus.text.text import Text
from induce.decode.search import NBest, in_groups
from induce.errors import InputError
from induce.formats.storage.archive import pack_strings, prefixed, under, unpack_strings
from induce.parts import KIND
from induce.scorers.rerank.class_lm import ClassLanguageModels
from induce.scorers.rerank.context import WordContext
from induce.scorers.rerank.interface import SecondPassModel
from induce.scorers.rerank.joint import JointModel
from induce.scorers.rerank.lexicon import ClassLexicon, Lexicon
from induce.scorers.rerank.order import WordOrder
from induce.scorers.rerank.pairs import SentencePairs
from induce.scorers.sample import Vocabularies

BUILT_IN = (Lexicon, ClassLexicon, ClassLanguageModels, WordOrder, WordContext, JointModel)
_SCORED_TOGETHER = 20_000  # source words, each counted once for each of its sentence's translations


@dataclass(frozen=True, eq=False)
class Reranker:
    """The fitted reranking models of a run, and the vocabularies in which they read each side."""

    words: Vocabularies
    models: list[SecondPassModel]

    @property
    def starting_weights(self) -> dict[str, float]:
        """The starting weight of each model's features, in the order of their columns."""
        return {name: weight for model in self.models for name, weight in model.starting_weights.items()}

    @property
    def needs_links(self) -> bool:
        return any(model.needs_links for model in self.models)

    def check_names(self, other_names: Sequence[str]) -> None:
        """Raise `InputError` if a starting weight is not finite, or if two features share a name."""
        taken = set(other_names)
        for model in self.models:
            for name, weight in model.starting_weights.items():
                if not isinstance(weight, Real) or not math.isfinite(weight):
                    raise InputError(f"the {model.role} {model.kind} starts {name} at {weight!r}. Give a finite number")
            if shared := taken & model.starting_weights.keys():
                raise InputError(f"the {model.role} {model.kind} has a feature {min(shared)}, and that name is taken")
            taken.update(model.starting_weights)

    def extended(self, sentences: Iterable[Sequence[str]], lists: Iterable[NBest]) -> Iterator[NBest]:
        """Yield each sentence's k-best list with the models' features after its own. No sentence affects another."""
        pairs = zip(sentences, lists, strict=True)
        for group in in_groups(pairs, lambda pair: len(pair[0]) * len(pair[1].scores), _SCORED_TOGETHER):
            yield from self._extended([pair[0] for pair in group], [pair[1] for pair in group])

    def _extended(self, sentences: Sequence[Sequence[str]], lists: Sequence[NBest]) -> list[NBest]:
        source, target = Text.of(sentences), Text.of(words for found in lists for words in found.translations)
        sizes = np.array([len(found.translations) for found in lists])
        sentence = np.arange(len(lists)).repeat(sizes)
        link = np.zeros(0, np.int64)
        if self.needs_links:
            last = (places[-1] if places else -1 for found in lists for row in found.sources for places in row)
            link = np.fromiter(last, np.int64)
            link = np.where(link >= 0, link + source.offsets[sentence].repeat(target.lengths), -1)
        pairs = SentencePairs(self.words.source.spell(source), self.words.target.spell(target), sentence, link)
        features = np.zeros((len(target), len(self.starting_weights)))  # [translations, features]
        if features.size:
            features = np.vstack([_features(model, pairs) for model in self.models]).T
        bounds = zip(lists, pairwise(offsets_of(sizes)), strict=True)
        return [replace(found, features=np.hstack([found.features, features[i:j]])) for found, (i, j) in bounds]

    def to_arrays(self) -> Arrays:
        arrays = self.words.to_arrays() | {"models": pack_strings([model.kind for model in self.models])}
        for model in self.models:
            arrays |= prefixed(model.kind, model.save())
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Reranker":
        kinds = unpack_strings(arrays["models"])
        models = [SecondPassModel.load(under(kind, arrays) | {KIND: np.array(kind)}) for kind in kinds]
        return cls(Vocabularies.from_arrays(arrays), models)


def _features(model: SecondPassModel, pairs: SentencePairs) -> Floats:
    features, shape = np.atleast_2d(model.features(pairs)), (len(model.starting_weights), len(pairs.target))
    if features.shape != shape:
        raise InputError(f"the {model.role} {model.kind} gave features of shape {features.shape}, not {shape}")
    if not np.isfinite(features).all():
        raise InputError(f"the {model.role} {model.kind} gave a feature that is NaN or infinite")
    return features
