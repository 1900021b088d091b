"""Fitting the scorers that learn from whole sentence pairs: the source-context models and the reranker."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from induce.arrays import Arrays, Ints
from induce.cluster.backend import Backend
from induce.corpus.dataset import Dataset
from induce.corpus.text.exchange import word_classes
from induce.corpus.text.text import Text
from induce.formats.storage.archive import prefixed, read_arrays, under
from induce.run import files
from induce.run.cache import Cache, digest
from induce.scorers.oov.candidates import fit_oov_translator
from induce.scorers.rerank.interface import SecondPassModel, TrainingPairs
from induce.scorers.rerank.joint import JointModel
from induce.scorers.rerank.lexicon import Lexicon
from induce.scorers.rerank.reranker import BUILT_IN, Reranker
from induce.scorers.sample import MOST_WORDS, Sample, sampled_pairs
from induce.scorers.source_context.stored import fitters
from induce.systems.interface import System

LM_TEXT_WEIGHT = "lm/text_{}_weight"  # the metric of a file of `lm.text`, by its number from 1
_RELEVANT = 0.05  # the weight from which such a text is of the corpus's kind


class ScorerFitting:
    """Fits the scorers of one job. Both kinds read the same sample and word classes, and they share the lexicon."""

    def __init__(
        self, system: System, backend: Backend, cache: Cache, dataset: Dataset, lm_texts: Sequence[list[str]]
    ) -> None:
        """The target's word classes learn from those of the `lm_texts` too that the language model gave some weight."""
        self._system, self._backend, self._cache, self._lm_texts = system, backend, cache, lm_texts
        self._dataset, self._corpus, self._seed = dataset, dataset.sentences, system.config.seed
        # The random baseline draws word classes too, so that it is a control for every use of categories.
        self._random_classes = system.config.model.name == "random"
        self._classes: dict[tuple[str, int], Ints] = {}

    def source_context_models(self) -> Arrays:
        """Fit the source-context models, and return their arrays for `search.npz`."""
        kinds = self._system.source_context_models
        sample = Sample.of(self._corpus, self._seed)
        training = TrainingPairs(sample.pairs(), self._word_classes, self._seed)
        table = self._system.labelled_occurrences(self._dataset.train) if "categories" in kinds else None
        labelled = sample.categories(*table) if table else None
        labels_key = labelled and [digest(vars(labelled.source) | {"category": labelled.category}), labelled.size]
        arrays = sample.vocabularies.to_arrays()
        for name, fit in fitters(kinds, sample, training, labelled).items():
            key = self._key(name) + (["class_spans" in kinds, labels_key] if name == "spans" else [])
            with self._backend.repeatable():
                arrays |= prefixed(name, self._cache.arrays(name, key, fit))
        if "unknown_words" in kinds:
            arrays |= prefixed("unknown_words", self._oov_translator())
        return arrays

    def _oov_translator(self) -> Arrays:
        """Fit the model of OOV candidates, which learns from the dictionary too."""
        whole = self._dataset.train
        key = [digest(whole.to_arrays()), self._seed]
        return self._cache.arrays(
            "guesser", key, lambda: fit_oov_translator(whole.select(sampled_pairs(whole, self._seed)))
        )

    def reranker(self) -> Reranker:
        """Fit the models of `rescoring.models`, but for the Transformer, which has a stage of its own."""
        settings = self._system.config.rescoring
        sample = Sample.of(self._corpus, self._seed)
        more = sample.vocabularies.target.spell(self._more_text)

        def word_classes(text: Text, size: int) -> Ints:
            is_target = len(more) and text.vocabulary is more.vocabulary
            return self._word_classes(text.followed_by(more) if is_target else text, size)

        training = TrainingPairs(sample.pairs(), word_classes, self._seed, str(self._backend.device))

        def fitted(model: type[SecondPassModel]) -> Arrays:
            with self._backend.in_use(f"Free it for {model.kind} of rescoring.models"), self._backend.repeatable():
                return model.fit(training, **settings.options.get(model.kind, {})).save()

        def stored(model: type[SecondPassModel]) -> Arrays:
            if model not in BUILT_IN:  # no key could cover all that a plug-in may read
                return fitted(model)
            if model is Lexicon and model.kind in self._system.source_context_models:
                return under(model.kind, read_arrays(self._system.run / files.SOURCE_CONTEXT_MODELS, model.kind))
            key = [*self._key(model.kind), digest(more.to_arrays("text")), settings.options.get(model.kind, {})]
            key += [self._backend.device.type] if model is JointModel else []  # the others are fitted on the CPU
            return self._cache.arrays(model.kind, key, partial(fitted, model))

        models = [SecondPassModel.of_kind(kind) for kind in settings.parts]
        return Reranker(sample.vocabularies, [SecondPassModel.load(stored(model)) for model in models])

    @cached_property
    def _more_text(self) -> Text:
        """Lines from all through the relevant `lm.text`, up to about as many words as are sampled of a corpus."""
        weights = self._system.run.metrics()
        texts = (
            own for at, own in enumerate(self._lm_texts, 1) if weights.get(LM_TEXT_WEIGHT.format(at), 0) >= _RELEVANT
        )
        lines = [line for own in texts for line in own]
        step = sum(line.count(" ") + 1 for line in lines) // MOST_WORDS + 1
        return Text.of(filter(None, map(self._dataset.tokenizers.target_tokens, lines[::step])))

    @cached_property
    def _corpus_digest(self) -> str:
        return digest(self._corpus.to_arrays())

    def _key(self, name: str) -> list[object]:
        return [self._corpus_digest, self._seed, self._random_classes and name != Lexicon.kind]

    def _word_classes(self, text: Text, size: int) -> Ints:
        if self._random_classes:
            return np.random.default_rng((self._seed, size)).integers(size, size=len(text.vocabulary))
        key = digest(text.to_arrays("text")), size
        if key not in self._classes:
            built = self._cache.arrays(
                "classes", [*key, self._seed], lambda: {"of": word_classes(text, size, self._seed)}
            )
            self._classes[key] = built["of"]
        return self._classes[key]
