"""Fitting the models that learn from whole sentence pairs: those of the search, and those of the second pass."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from induce.arrays import Arrays, Ints
from induce.corpus.dataset import Dataset
from induce.corpus.text.exchange import word_classes
from induce.corpus.text.text import Text
from induce.formats.storage.archive import prefixed, read_arrays, under
from induce.pipeline.job import Job
from induce.run import folder
from induce.run.cache import digest
from induce.scorers.oov.candidates import fit_oov_translator
from induce.scorers.rerank.interface import SecondPassModel, TrainingPairs
from induce.scorers.rerank.lexicon import Lexicon
from induce.scorers.rerank.reranker import BUILT_IN, MOST_WORDS, Reranker, sampled_pairs, training_pairs
from induce.scorers.source_context.sample import Sample
from induce.scorers.source_context.stored import fitters


class PairModels:
    """Fits them for one job. Both kinds read the same sample and word classes, and they share the lexicon."""

    def __init__(self, job: Job, dataset: Dataset, more_lines: Sequence[str] = ()) -> None:
        """`more_lines` are text of the target language, from which its word classes learn too."""
        self._job, self._dataset, self._corpus, self._seed = job, dataset, dataset.sentences, job.config.seed
        self._more_lines = more_lines
        # The random baseline draws word classes too, so that it is a control for every use of categories.
        self._random_classes = job.config.model.name == "random"
        self._classes: dict[tuple[str, int], Ints] = {}

    def source_context_models(self) -> Arrays:
        """The content of the run's file of them."""
        job, kinds = self._job, self._job.system.source_context_models
        sample, (_, _, pairs) = Sample.of(self._corpus, self._seed), training_pairs(self._corpus, self._seed)
        training = TrainingPairs(pairs, self._word_classes, self._seed)
        table = job.system.labelled_occurrences(self._dataset.train) if "categories" in kinds else None
        labelled = sample.categories(*table) if table else None
        labels_key = labelled and digest({"start": labelled.source.start, "category": labelled.category})
        arrays = sample.vocabularies.to_arrays()
        for name, fit in fitters(kinds, sample, training, labelled).items():
            key = self._key(name) + (["class_spans" in kinds, labels_key] if name == "spans" else [])
            with job.backend.repeatable():
                arrays |= prefixed(name, job.cache.arrays(name, key, fit))
        if "unknown_words" in kinds:
            arrays |= prefixed("unknown_words", self._guesser())
        return arrays

    def _guesser(self) -> Arrays:
        """It learns from the dictionary too."""
        whole = self._dataset.train
        key = [digest(whole.to_arrays()), self._seed]
        return self._job.cache.arrays(
            "guesser", key, lambda: fit_oov_translator(whole.select(sampled_pairs(whole, self._seed)))
        )

    def reranker(self) -> Reranker:
        job, settings = self._job, self._job.config.rescoring
        source, target, pairs = training_pairs(self._corpus, self._seed)
        more = target.spell(self._more_text)

        def word_classes(text: Text, size: int) -> Ints:
            is_target = len(more) and text.vocabulary is target.names
            return self._word_classes(text.followed_by(more) if is_target else text, size)

        training = TrainingPairs(pairs, word_classes, self._seed, str(job.backend.device))

        def fitted(model: type[SecondPassModel]) -> Arrays:
            with job.backend.repeatable():
                return model.fit(training, **settings.options.get(model.kind, {})).save()

        def stored(model: type[SecondPassModel]) -> Arrays:
            if model not in BUILT_IN:  # the cache cannot tell when a plug-in's code has changed
                return fitted(model)
            if model is Lexicon and model.kind in job.system.source_context_models:
                return under(model.kind, read_arrays(job.run / folder.SOURCE_CONTEXT_MODELS, model.kind))
            return job.cache.arrays(
                model.kind, [*self._key(model.kind), digest(more.to_arrays("text"))], partial(fitted, model)
            )

        models = [SecondPassModel.of_kind(kind) for kind in dict.fromkeys(settings.models)]
        return Reranker(source, target, [SecondPassModel.load(stored(model)) for model in models])

    @cached_property
    def _more_text(self) -> Text:
        """Lines from all through it, up to about as many words as are sampled of a corpus."""
        step = sum(line.count(" ") + 1 for line in self._more_lines) // MOST_WORDS + 1
        return Text.of(filter(None, map(self._dataset.tokenizers.target_tokens, self._more_lines[::step])))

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
            built = self._job.cache.arrays(
                "classes", [*key, self._seed], lambda: {"of": word_classes(text, size, self._seed)}
            )
            self._classes[key] = built["of"]
        return self._classes[key]
