"""The models of the second pass, applied together to k-best lists."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from induce.arrays import Arrays, Floats, Ints, offsets_of
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.signatures import SignatureVocabulary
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

BUILT_IN = (Lexicon, ClassLexicon, ClassLanguageModels, WordOrder, WordContext, JointModel)
MOST_WORDS = 2_000_000  # of a side; a larger corpus is sampled
_SCORED_TOGETHER = 20_000  # source words, each counted once for each of its sentence's translations


@dataclass(frozen=True, eq=False)
class Reranker:
    """Fitted second-pass models, and the vocabularies that they read each side in."""

    source: SignatureVocabulary
    target: SignatureVocabulary
    models: list[SecondPassModel]

    @property
    def starting_weights(self) -> dict[str, float]:
        """In the order of the features."""
        return {name: weight for model in self.models for name, weight in model.starting_weights.items()}

    @property
    def needs_links(self) -> bool:
        return any(model.needs_links for model in self.models)

    def check_names(self, first_pass: Sequence[str]) -> None:
        """A weight is known by its feature's name, so no two features may share one."""
        taken = set(first_pass)
        for model in self.models:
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
            link = _moved(np.fromiter(last, np.int64), source.offsets[sentence].repeat(target.lengths))
        pairs = SentencePairs(self.source.spell(source), self.target.spell(target), sentence, link)
        features = np.zeros((0, len(self.starting_weights)))  # [translations, features]
        if len(target):
            features = np.vstack([_features(model, pairs) for model in self.models]).T
        bounds = zip(lists, pairwise(offsets_of(sizes)), strict=True)
        return [replace(found, features=np.hstack([found.features, features[i:j]])) for found, (i, j) in bounds]

    def to_arrays(self) -> Arrays:
        kinds = [model.kind for model in self.models]
        named = {"source": self.source.names, "target": self.target.names, "models": kinds}
        arrays = {name: pack_strings(strings) for name, strings in named.items()}
        for model in self.models:
            arrays |= prefixed(model.kind, model.save())
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Reranker":
        source, target, kinds = (unpack_strings(arrays[name]) for name in ("source", "target", "models"))
        models = [SecondPassModel.load(under(kind, arrays) | {KIND: np.array(kind)}) for kind in kinds]
        return cls(SignatureVocabulary(source), SignatureVocabulary(target), models)


def _features(model: SecondPassModel, pairs: SentencePairs) -> Floats:
    features, shape = np.atleast_2d(model.features(pairs)), (len(model.starting_weights), len(pairs.target))
    if features.shape != shape:
        raise InputError(f"the {model.role} {model.kind} gave features of shape {features.shape}, not {shape}")
    if not np.isfinite(features).all():
        raise InputError(f"the {model.role} {model.kind} gave a feature that is NaN or infinite")
    return features


def _moved(link: Ints, distance: Ints) -> Ints:
    """Source positions in another text. A token without a link keeps its -1."""
    return np.where(link >= 0, link + distance, -1)


def sampled_pairs(corpus: ParallelCorpus, seed: int) -> Ints:
    """The sorted numbers of pairs that have up to `MOST_WORDS` in all."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(corpus.source.lengths))
    words = np.maximum(corpus.source.lengths, corpus.target.lengths)[rows].cumsum()
    return np.sort(rows[words <= MOST_WORDS])


def training_pairs(corpus: ParallelCorpus, seed: int) -> tuple[SignatureVocabulary, SignatureVocabulary, SentencePairs]:
    """The `sampled_pairs` of a corpus, with the vocabulary of each side."""
    rows = sampled_pairs(corpus, seed)
    source, target = (text.slices(text.offsets[rows], text.lengths[rows]) for text in (corpus.source, corpus.target))

    link = np.full(len(corpus.target.tokens), -1)
    np.maximum.at(link, corpus.links[:, 1], corpus.links[:, 0])
    link = replace(corpus.target, tokens=link).slices(corpus.target.offsets[rows], target.lengths).tokens
    link = _moved(link, (source.offsets[:-1] - corpus.source.offsets[rows]).repeat(target.lengths))

    source_words, target_words = SignatureVocabulary.of(source), SignatureVocabulary.of(target)
    pairs = SentencePairs(source_words.spell(source), target_words.spell(target), np.arange(len(rows)), link)
    return source_words, target_words, pairs
