"""The graph and labels stages."""

import logging
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from induce.arrays import Arrays, Ints
from induce.cluster.baselines import Target, hiero, pos, samt
from induce.cluster.recipe import Recipe
from induce.corpus.dataset import Dataset
from induce.corpus.occurrences import Labelling, Occurrences, find_occurrences, format_spans
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.tokenizers import Tokenizers
from induce.errors import InputError
from induce.formats.storage.archive import write_arrays
from induce.formats.text import write_lines
from induce.graph.class_mapping import ClassMapping as Units
from induce.graph.concordance import format_graph
from induce.graph.graph import Graph, build_graph
from induce.graph.sample import Sample
from induce.metrics.gold import GoldCategories, treebank_scores
from induce.pipeline.fitting import FitInputs, ModelFitting
from induce.pipeline.job import Job
from induce.report.clusters import format_clusters
from induce.report.heat_map import HeatMap
from induce.report.labelled_graph import LabelledGraph
from induce.run import folder
from induce.run.cache import digest
from induce.run.config.clustering import AUTO

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LabelStages(Job):
    recipe: Recipe

    def label_corpus(self, dataset: Dataset, inputs: FitInputs) -> None:
        corpus, settings = dataset.train, self.config.graph
        with self.run.stage("graph") as metrics:
            occurrences = find_occurrences(corpus, settings.max_phrase_length)
            graph, edge = self._graph(corpus, occurrences)
            self._report_graph(graph, metrics)
        if self.config.stop_after == "graph":
            return
        with self.run.stage("labels") as metrics:
            recipe, syntax = self.recipe, dataset.syntax
            gold = GoldCategories.of(corpus.target, occurrences.target, syntax) if syntax else None
            if recipe.is_baseline:
                target, clusters = Target(corpus.target, occurrences.target, syntax), recipe.config.nominal_clusters
                labelling = recipe.target(target, clusters, self.config.seed, **recipe.config.keywords())
            else:
                sample = Sample.of_corpus(corpus, occurrences, settings.side, settings.window)
                fitting = ModelFitting(self, recipe, inputs, dataset.tokenizers, metrics)
                labelling = fitting.labelling(sample, (graph, edge), gold, dataset.dev)
            heat, chance = None, self._by_chance(labelling, gold, inputs)
            if syntax and gold:
                scores = gold.scores(labelling.labels)
                metrics |= {f"cluster/{name}": score for name, score in scores.items()}
                if "conditional_entropy" in scores:
                    heat = HeatMap.of(occurrences.target, labelling, syntax)
            _log_scores(metrics)
            write_arrays(self.run / folder.OCCURRENCES, occurrences.to_arrays())
            write_arrays(self.run / folder.LABELS, labelling.to_arrays())
            write_lines(self.run / folder.SPANS, format_spans(corpus, occurrences, labelling))
            once = np.broadcast_to(1.0, len(edge))
            self._report_labels(LabelledGraph(graph, labelling.names, edge, labelling.labels, once), heat, chance)

    def require_graph_model(self) -> None:
        if self.recipe.is_baseline or self.recipe.reads_text:
            raise InputError(f"model={self.config.model.name} labels a corpus, not a graph.file. Try model=em")

    def check_baseline(self, has_trees: bool) -> None:
        model, target = self.config.model, self.recipe.target
        if not has_trees and target in (pos, samt):
            raise InputError(f"model={model.name} takes its labels from parses. Give them as data.trees")
        if model.clusters == AUTO and self.recipe.is_baseline and target not in (hiero, pos, samt):
            raise InputError(f"model={model.name} fits nothing to choose model.clusters by. Give a number")

    def label_concordance(self, graph: Graph, inputs: FitInputs) -> None:
        with self.run.stage("graph") as metrics:
            self._report_graph(graph, metrics)
        if self.config.stop_after == "graph":
            return
        with self.run.stage("labels") as metrics:
            fitting = ModelFitting(self, self.recipe, inputs, Tokenizers(), metrics)
            labelling = fitting.labelling(Sample.of_graph(graph), (graph, np.arange(len(graph.count))), None, None)
            names, labels = labelling.names, labelling.labels
            _log_scores(metrics)
            write_lines(self.run / folder.EDGES, format_graph(graph, [names[label] for label in labels.tolist()]))
            self._report_labels(LabelledGraph(graph, names, np.arange(len(labels)), labels, graph.count), None, {})

    def _graph(self, corpus: ParallelCorpus, occurrences: Occurrences) -> tuple[Graph, Ints]:
        settings = replace(self.config.graph, slots=None, encoder=None, text=None)  # this is the graph of words
        units_of = partial(Units.fit, settings=settings, seed=self.config.seed)

        def build() -> Arrays:
            graph, edge = build_graph(corpus, occurrences, settings.side, settings.window, units_of)
            return graph.to_arrays() | {"edge": edge}

        key = [digest(corpus.to_arrays()), asdict(settings), settings.uses_classes() and [self.config.seed]]
        arrays = self.cache.arrays("graph", key, build)
        return Graph.from_arrays(arrays), arrays["edge"]

    def _by_chance(self, labelling: Labelling, gold: GoldCategories | None, inputs: FitInputs) -> dict[str, float]:
        """The scores of as many labels, drawn at random, for the report to compare with."""

        def draw(size: int) -> Ints:
            return np.random.default_rng(0).integers(len(labelling.names), size=size)

        scores = {"cluster": gold.scores(draw(len(labelling.labels))) if gold else {}}
        if inputs.treebank:
            longest = self.config.graph.max_phrase_length
            scores["gold"] = treebank_scores(inputs.treebank, longest, lambda _, spans: draw(len(spans.start)))
        return {f"{group}/{name}": score for group, own in scores.items() for name, score in own.items()}

    def _report_graph(self, graph: Graph, metrics: dict[str, Any]) -> None:
        total = float(graph.count.sum())
        sizes = {"occurrences": int(total) if total.is_integer() else total}
        sizes |= {
            "phrases": graph.counts.shape[0],
            "contexts": graph.counts.shape[1],
            "edges": len(graph.count),
        }
        log.info("Graph: %s", ", ".join(f"{size:,} {name}" for name, size in sizes.items()))
        metrics |= {f"graph/{name}": size for name, size in sizes.items()}
        if self.config.stop_after == "graph":
            write_lines(self.run / folder.CONCORDANCE, format_graph(graph))

    def _report_labels(self, labelled: LabelledGraph, heat: HeatMap | None, chance: dict[str, float]) -> None:
        clusters, views = labelled.clusters(), {"graph": labelled.neighbourhoods(), "heat_map": heat and vars(heat)}
        index = labelled.phrase_index() if len(clusters) > 1 else []
        write_lines(self.run / folder.CLUSTERS, format_clusters(clusters))
        self.run.write_json(folder.VIEWS, {**views, "index": index, "chance": chance}, indent=None)
        self.board.clusters(clusters)
        if len(clusters) > 1:
            self.board.phrases(*labelled.label_shares())
        if heat:
            self.board.heat_map(heat)


def _log_scores(metrics: dict[str, Any]) -> None:
    for group, what in (("cluster", "occurrences"), ("gold", "spans of data.gold")):
        if scored := metrics.get(f"{group}/scored_occurrences"):
            log.info("H(S|Z) = %.3f bits over %s %s", metrics[f"{group}/conditional_entropy"], f"{scored:,}", what)
        if f"{group}/phrase_entropy" in metrics:
            log.info("Phrase entropy = %.3f bits", metrics[f"{group}/phrase_entropy"])
