"""The clustering models, with scikit-learn's conventions."""

import inspect
import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from induce.api.arguments import Plugins, import_plugins, lines_of, tokens_of
from induce.api.graph import PhraseGraph
from induce.arrays import Arrays
from induce.cluster.backend import Backend
from induce.cluster.clusterer import Clusterer, choose_clusters
from induce.cluster.gold import gold_scores, induced_trees
from induce.cluster.labeller import Labeller
from induce.cluster.parameters import parameters, row_arrays, stored_rows
from induce.cluster.pcfg.parser import Parser
from induce.cluster.recipe import Recipe, is_model_class
from induce.cluster.stored import load_labeller, save_labeller
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text
from induce.corpus.treebank import read_treebank
from induce.errors import InputError
from induce.formats.storage.archive import pack_strings, prefixed, read_arrays, under, unpack_strings, write_arrays
from induce.formats.treebanks.trees import format_tree
from induce.graph.view import PADDING
from induce.metrics.brackets import bracket_scores
from induce.progress import showing_progress
from induce.run.config.checks import require_range
from induce.run.config.clustering import AUTO, MAX_PHRASE_LENGTH, GraphConfig
from induce.run.config.commands import check_parsing
from induce.run.config.model_files import model_of_class, read_model
from induce.run.upgrade import upgraded_clusterer
from induce.systems.parser import RunParser

_FORMAT = 1


class PhraseClusterer:
    """An estimator that clusters the edges of a `PhraseGraph`, and labels phrases in new contexts.

    As in scikit-learn, the arguments are not checked until `fit`.

    Args:
        model: A model of `induce.train`, such as "em" or "phrase_labels"; the path of a model's YAML file; or a
            model's class, such as a subclass of `induce.api.models.EM`.
        n_clusters: The number of clusters, or "auto" to choose it by held-out likelihood.
        max_iter: The number of iterations. The default is the model's own.
        n_init: The number of restarts, which run as one batch. The one with the best objective is kept.
        random_state: The seed.
        device: "auto", "cpu", "cuda" or "cuda:N".
        n_jobs: The number of threads of a fit on the CPU. It changes no result.
        model_params: The model's own keys, such as {"sigma": 10} for "pr", or the keywords of its class.
        slots: The context features, as in `graph.slots`, such as ["class24@left", "suffix2@last"].
        encoder: A pretrained encoder's Hugging Face name or folder, as in `graph.encoder`.
        held_out: Whether to compute `held_out_likelihood_`, which takes a second fit.
        verbose: Whether to show progress bars.

    Attributes:
        labels_: The cluster of each edge of the graph.
        n_clusters_: The number of clusters, as given or as chosen.
        log_likelihood_: The training log-likelihood, in nats for each occurrence, or None if the model has none.
        objective_: The objective that the model maximises, in nats for each occurrence.
        held_out_likelihood_: The mean of log P(context | phrase) on held-out sentences, or None if not computed.
    """

    labels_: NDArray[np.int64]
    n_clusters_: int
    log_likelihood_: float | None
    objective_: float
    held_out_likelihood_: float | None
    _vocabulary: dict[str, int]
    _labeller: Labeller
    _rows: Arrays

    def __init__(
        self,
        model: str | PathLike[str] | type = "em",
        *,
        n_clusters: int | str = 25,
        max_iter: int | None = None,
        n_init: int = 1,
        random_state: int = 1,
        device: str = "auto",
        n_jobs: int = 1,
        model_params: Mapping[str, Any] | None = None,
        slots: Sequence[str] | None = None,
        encoder: str | None = None,
        held_out: bool = False,
        verbose: bool = False,
    ) -> None:
        self.model, self.n_clusters, self.max_iter, self.n_init = model, n_clusters, max_iter, n_init
        self.random_state, self.device, self.n_jobs, self.model_params = random_state, device, n_jobs, model_params
        self.slots, self.encoder, self.held_out, self.verbose = slots, encoder, held_out, verbose

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments by name."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        """Change some of the constructor's arguments."""
        if unknown := params.keys() - self.get_params().keys():
            raise InputError(f"there is no parameter {min(unknown)}. Choose from: {', '.join(self.get_params())}")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        return f"PhraseClusterer({', '.join(f'{name}={value!r}' for name, value in self.get_params().items())})"

    def fit(self, graph: PhraseGraph, y: None = None) -> Self:
        """Fit the model to a graph. `y` is ignored, and is there for scikit-learn."""
        if not isinstance(graph, PhraseGraph):
            raise InputError("fit takes a PhraseGraph. Make one with PhraseGraph.from_text, from_parallel or from_coo")
        sample, edge = graph._occurrences()
        side, encoder = "both" if len(sample.sides) > 1 else "target", self.encoder and fspath(self.encoder)
        settings = GraphConfig(side, sample.phrases.window, slots=self.slots, encoder=encoder)
        recipe = self._recipe(settings)
        if recipe.reads_text and not sample.whole_sentences:
            raise InputError(f"{recipe.title} needs sentences. Make the graph with from_text or from_parallel")
        backend = Backend.choose(self.device, "auto", self.n_jobs, recipe.config.kernel_clusters)
        clusterer, clusters = Clusterer(recipe, settings, self.random_state, backend), recipe.config.clusters
        with showing_progress(self.verbose):
            prepared = clusterer.prepare(sample, (graph._graph, edge), graph._text)
            likelihoods = clusterer.likelihoods(prepared, None) if self.held_out or clusters == AUTO else {}
            clusters = choose_clusters(likelihoods) if clusters == AUTO else clusters
            result = clusterer.fit(prepared, clusters)
        recipe.check_labeller(result.labeller, prepared.sample.phrases)
        figures, self._labeller = result.last.figures(result.best), result.labeller
        self.labels_ = graph._edge_labels(result.labels[prepared.rows[: len(sample)]]).astype(np.int64)
        self.log_likelihood_, self.objective_ = figures.get("log_likelihood"), figures["objective"]
        self.n_clusters_, self.held_out_likelihood_ = clusters, likelihoods.get(clusters)
        self._vocabulary = prepared.sample.phrases.text.counts()
        self._rows = row_arrays(result.labeller, prepared.data, list(self._vocabulary))
        return self

    def fit_predict(self, graph: PhraseGraph, y: None = None) -> NDArray[np.int64]:
        """Fit the model to a graph, and return `labels_`, the cluster of each edge."""
        return self.fit(graph).labels_

    def predict(self, phrases: Iterable[tuple[str, str, str]]) -> NDArray[np.int64]:
        """Return the cluster of each phrase in its context, whether or not it was seen in training.

        Args:
            phrases: Triples of (left, phrase, right), each split at spaces. A sentence ends where a side does, so
                give the whole of each side to a model that reads more than the next word, as "phrase_labels" does.
        """
        labeller, found = self._fitted(), _in_context(phrases)
        with showing_progress(self.verbose):
            return labeller.label(*found)[0].astype(np.int64) if found else np.zeros(0, np.int64)

    def predict_proba(self, phrases: Iterable[tuple[str, str, str]]) -> NDArray[np.float64]:
        """Return the posterior of each (left, phrase, right) triple, as [phrases, clusters].

        `predict` gives its argmax, except that "best_labels" predicts the label of the most probable HMM state.
        """
        labeller, found = self._fitted(), _in_context(phrases)
        with showing_progress(self.verbose):
            if found:
                return labeller.posteriors(*found).astype(np.float64)
        return np.zeros((0, len(labeller.root) if isinstance(labeller, Parser) else self.n_clusters_))

    def parse(self, sentences: Iterable[str], *, method: str = "mbr", seed: int = 1) -> list[str]:
        """Return the bracketed tree of each sentence, which is split at spaces. The model must be "pcfg".

        `method` and `seed` are as for `Run.parse`.
        """
        check_parsing(method, seed)
        if not isinstance(grammar := self._fitted(), Parser):
            raise InputError(f'model={self.model!r} is no PCFG, so it cannot parse. Fit PhraseClusterer("pcfg")')
        parses = RunParser(grammar).parse([lines_of("sentences", sentences)], method, seed)
        return [format_tree(found.tree) for found in parses]

    def parameters(self) -> dict[str, NDArray[Any]]:
        """Return the tables of the fitted model by name. docs/reference.md lists those of each model.

        For "em", `phrase.weights` is P(z | phrase) as [phrases, clusters], and `phrase.values` has each row's text.
        `word@left.probabilities` is P(left word | z), with the words in `word@left.values`; likewise on the right.
        """
        return parameters(self._fitted(), self._rows)

    def evaluate(
        self, treebank: str | PathLike[str], *, max_phrase_length: int = 3, encoding: str = "utf-8"
    ) -> dict[str, Any]:
        """Label the sentences of a treebank, and score the labels against its annotation, as `data.gold` does.

        Args:
            treebank: A file of bracketed trees or of CoNLL-U.
            max_phrase_length: The most words in a span that is scored. With 1, the scores are those of word tags.
            encoding: The file's character encoding.

        Returns:
            conditional_entropy, many_to_one, v_measure and scored_occurrences; and phrase_entropy, if it has phrases.
            "pcfg" adds the bracket scores of `induce.evaluate`, such as bracket_f1, if the treebank is in brackets.
        """
        require_range("max_phrase_length", max_phrase_length, 1, MAX_PHRASE_LENGTH)
        labeller, gold = self._fitted(), read_treebank(Path(treebank).expanduser(), encoding)
        with showing_progress(self.verbose):
            scores: dict[str, Any] = gold_scores(labeller, self._vocabulary, None, gold, max_phrase_length)
            if isinstance(labeller, Parser) and gold.has_brackets:
                trees = gold.syntax.trees(gold.text)
                scores |= bracket_scores(trees, induced_trees(labeller, gold.text, self._vocabulary, None))
            return scores

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model as one file of plain arrays."""
        arrays = prefixed("model", save_labeller(self._fitted())) | {"labels": self.labels_} | self._rows
        record = {"format": _FORMAT, "params": self.get_params(), "figures": [self.log_likelihood_, self.objective_]}
        record |= {"clusters": self.n_clusters_, "held_out": self.held_out_likelihood_, "words": self._vocabulary}
        text = json.dumps(record, default=_for_json)
        write_arrays(Path(path).expanduser(), arrays | {"record": pack_strings([text])})

    @classmethod
    def load(cls, path: str | PathLike[str], *, plugins: Plugins = ()) -> Self:
        """Read a model that `save` wrote. `plugins` names the modules or files that define any plug-in parts in it."""
        import_plugins(plugins)
        arrays = read_arrays(Path(path).expanduser())
        if "record" not in arrays:
            raise InputError(f"{path} was not written by PhraseClusterer.save. For a run's model, use Run.label")
        record = json.loads(unpack_strings(arrays["record"])[0])
        if record["format"] != _FORMAT:
            raise InputError(f"{path} has format {record['format']}, and this version reads {_FORMAT}. Upgrade induce")
        loaded, record = cls(**record["params"]), upgraded_clusterer(record)
        loaded.model, loaded._rows = _imported_class(loaded.model), stored_rows(Path(path).expanduser())
        loaded._labeller, loaded.labels_ = load_labeller(under("model", arrays)), arrays["labels"]
        loaded.log_likelihood_, loaded.objective_ = record["figures"]
        loaded.n_clusters_ = record["clusters"]
        loaded.held_out_likelihood_, loaded._vocabulary = record["held_out"], record["words"]
        return loaded

    def _fitted(self) -> Labeller:
        if not hasattr(self, "_labeller"):
            raise InputError("this PhraseClusterer is not fitted yet. Call fit first")
        return self._labeller

    def _recipe(self, graph: GraphConfig) -> Recipe:
        require_range("random_state", self.random_state, 0, 2**31 - 1)
        require_range("n_jobs", self.n_jobs, 1)
        params, given = dict(self.model_params or {}), self.model if isinstance(self.model, type) else None
        if not (isinstance(self.model, str | PathLike) or is_model_class(self.model)):
            raise InputError(
                f"model={self.model!r} is no model. Give a name, a YAML file, or a class (and not an instance of it) "
                "with the methods step, snapshot, state and labeller"
            )
        config = model_of_class(given, params) if given else read_model(str(self.model))
        if unknown := params.keys() - config.keywords().keys():
            known = list(config.keywords())
            raise InputError(f"model={config.name} has no {min(unknown)}. Its model_params are {known}")
        options = {key: params.pop(key, value) for key, value in config.options.items()}
        iterations = config.iterations if self.max_iter is None else self.max_iter
        params |= {"clusters": self.n_clusters, "iterations": iterations, "restarts": self.n_init}
        config = replace(config, options=options, **params)
        graph.check()
        config.check(graph)
        recipe = Recipe.of(config, given)
        if recipe.is_baseline:
            raise InputError(f"{recipe.title} is a baseline, which cannot label new text. Choose from the other models")
        return recipe


def _in_context(phrases: Iterable[tuple[str, str, str]]) -> tuple[Text, Spans] | None:
    """Return the (left, phrase, right) triples as sentences, with each phrase's span, or None if there are none."""
    triples = list(phrases)
    if any(isinstance(triple, str) or len(triple) != 3 for triple in triples):
        raise InputError("predict takes (left, phrase, right) triples, such as [('the', 'deal', 'is off')]")
    if not triples:
        return None
    lefts, middles, rights = (tokens_of("phrases", column) for column in zip(*triples, strict=True))
    if not all(middles):
        raise InputError("a phrase has no words")
    lefts, rights = (
        [[w for w in side if w != end] for side in sides] for sides, end in zip((lefts, rights), PADDING, strict=True)
    )
    text = Text.of(left + middle + right for left, middle, right in zip(lefts, middles, rights, strict=True))
    starts = text.offsets[:-1] + list(map(len, lefts))
    return text, Spans(starts, starts + list(map(len, middles)))


def _imported_class(model: Any) -> Any:
    """Return the class that a saved model names if its module is imported already, and else the name itself."""
    module, _, name = model.partition(":")
    found = vars(sys.modules[module]).get(name) if module in sys.modules else None
    return found if is_model_class(found) else model


def _for_json(value: Any) -> Any:
    """Convert a class, a path, a mapping or an array to a value that JSON can hold."""
    if isinstance(value, type):
        return f"{value.__module__}:{value.__qualname__}"
    if isinstance(value, PathLike):
        return fspath(value)
    if not (isinstance(value, Mapping) or hasattr(value, "tolist")):
        raise InputError(f"cannot save the parameter {value!r}. Give numbers, strings, lists or arrays in model_params")
    return dict(value) if isinstance(value, Mapping) else value.tolist()
