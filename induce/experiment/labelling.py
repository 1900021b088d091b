"""The graph and labels stages."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
from hydra.utils import get_object

from induce.arrays import Ints
from induce.cluster.backend import Backend
from induce.cluster.fit import Fit, Snapshot, fit
from induce.corpus.dataset import Dataset
from induce.corpus.phrases import Labelling, find_occurrences, format_spans
from induce.errors import InputError
from induce.experiment.config import TrainConfig
from induce.formats.archive import write_arrays
from induce.formats.text import write_lines
from induce.graph.concordance import format_graph
from induce.graph.graph import Graph, build_graph
from induce.metrics.labels import conditional_entropy, contingency
from induce.report.board import Board
from induce.report.clusters import Cluster, describe_clusters, format_clusters
from induce.runs import folder
from induce.runs.folder import RunFolder

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LabelStages:
    config: TrainConfig
    backend: Backend
    run: RunFolder
    board: Board

    def label_corpus(self, dataset: Dataset) -> None:
        corpus, settings = dataset.train, self.config.graph
        with self.run.stage("graph") as metrics:
            occurrences = find_occurrences(corpus, settings.max_phrase_length)
            graph, edge = build_graph(corpus, occurrences, settings.side, settings.window)
            self._report_graph(graph, metrics)
        if self.config.stop_after == "graph":
            return
        with self.run.stage("labels") as metrics:
            categories = dataset.syntax.category_of(occurrences.target) if dataset.syntax else np.zeros(0, int)
            scored = np.flatnonzero(categories >= 0)
            model = get_object(self.config.model._target_)
            if isinstance(model, type):
                labelling = Labelling(
                    self._names(), self._fit(graph, edge[scored], categories[scored], metrics).labels[edge]
                )
            else:
                labelling = model(occurrences)
            if len(scored):
                entropy = conditional_entropy(contingency(categories[scored], labelling.labels[scored]))
                metrics |= {"cluster/conditional_entropy": entropy, "cluster/scored_occurrences": len(scored)}
                log.info("H(S|Z) = %.3f bits over %s occurrences", entropy, f"{len(scored):,}")
            write_arrays(self.run / folder.LABELS, labelling.to_arrays())
            write_lines(self.run / folder.SPANS, format_spans(corpus, occurrences, labelling))
            self._report_clusters(describe_clusters(graph, labelling.names, edge, labelling.labels, np.ones(len(edge))))

    def require_graph_model(self) -> None:
        if not isinstance(get_object(self.config.model._target_), type):
            raise InputError(f"model={self.config.model.name} labels a corpus, not a graph.file. Try model=em")

    def label_concordance(self, graph: Graph) -> None:
        with self.run.stage("graph") as metrics:
            self._report_graph(graph, metrics)
        if self.config.stop_after == "graph":
            return
        with self.run.stage("labels") as metrics:
            nothing, names = np.zeros(0, int), self._names()
            labels = self._fit(graph, nothing, nothing, metrics).labels
            write_lines(self.run / folder.EDGES, format_graph(graph, [names[label] for label in labels.tolist()]))
            self._report_clusters(describe_clusters(graph, names, np.arange(len(labels)), labels, graph.count))

    def _names(self) -> list[str]:
        return [f"X{number}" for number in range(self.config.model.clusters)]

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

    def _report_clusters(self, clusters: list[Cluster]) -> None:
        write_lines(self.run / folder.CLUSTERS, format_clusters(clusters))
        self.board.clusters(clusters)

    def _fit(self, graph: Graph, scored_edges: Ints, categories: Ints, metrics: dict[str, Any]) -> Fit:
        """The categories of the scored occurrences only draw a curve: they reach no model."""
        model = self.config.model

        def watch(iteration: int, snapshot: Snapshot) -> None:
            best = int(snapshot.objective.argmax())
            for restart, labels in enumerate(snapshot.labels):
                values = {
                    "cluster/objective": float(snapshot.objective[restart]),
                    "cluster/log_likelihood": float(snapshot.log_likelihood[restart]),
                    "cluster/posterior_entropy": float(snapshot.posterior_entropy[restart]),
                }
                if len(categories):
                    values["cluster/conditional_entropy"] = conditional_entropy(
                        contingency(categories, labels[scored_edges])
                    )
                if model.restarts > 1:
                    self.board.scalars(values, iteration, f"restart_{restart}")
                if restart == best:
                    self.board.scalars(values, iteration)
                    metrics.update(values)

        log.info("Fitting %s with the %s kernel on %s", model.name, self.backend.kernel_name, self.backend.device)
        start = get_object(model._target_)
        result = fit(
            start,
            graph,
            self.backend,
            model.clusters,
            model.iterations,
            model.restarts,
            self.config.seed,
            watch,
        )
        metrics["cluster/seconds_per_iteration"] = result.seconds_per_iteration
        log.info("Log-likelihood: %.4f for each occurrence", metrics["cluster/log_likelihood"])
        write_arrays(self.run / folder.MODEL, result.parameters)
        return result
