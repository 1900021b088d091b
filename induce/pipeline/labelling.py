"""The graph and labels stages."""

import logging
from typing import Any

import numpy as np

from induce.arrays import Ints
from induce.cluster.baselines import Target
from induce.corpus.occurrences import Labelling, format_spans
from induce.corpus.text.tokenizers import Tokenizers
from induce.errors import InputError
from induce.formats.storage.archive import write_arrays
from induce.formats.text import write_lines
from induce.graph.concordance import format_graph
from induce.graph.sample import Sample
from induce.metrics.gold import GoldCategories, treebank_scores
from induce.pipeline.fitting import ModelFitting
from induce.pipeline.job import Job
from induce.report.clusters import format_clusters
from induce.report.heat_map import HeatMap
from induce.report.labelled_graph import LabelledGraph
from induce.run import files

log = logging.getLogger(__name__)


def graph_stage(job: Job, metrics: dict[str, Any]) -> None:
    """Build the phrase-context graph, and write it as a concordance if the job stops here."""
    graph = job.inputs.concordance or job.corpus_graph.graph
    total = float(graph.count.sum())
    sizes = {"occurrences": int(total) if total.is_integer() else total}
    sizes |= {"phrases": graph.counts.shape[0], "contexts": graph.counts.shape[1], "edges": len(graph.count)}
    log.info("Graph: %s", ", ".join(f"{size:,} {name}" for name, size in sizes.items()))
    metrics |= {f"graph/{name}": size for name, size in sizes.items()}
    if job.config.stop_after == "graph":
        write_lines(job.run / files.CONCORDANCE, format_graph(graph))


def labels_stage(job: Job, metrics: dict[str, Any]) -> None:
    """Label each occurrence of the corpus, or each edge of a concordance, and score the labels."""
    if graph := job.inputs.concordance:
        edges = np.arange(len(graph.count))
        labelling = ModelFitting(job, Tokenizers(), metrics).labelling(
            Sample.of_graph(graph), (graph, edges), None, None
        )
        names, labels = labelling.names, labelling.labels
        write_lines(job.run / files.EDGES, format_graph(graph, [names[label] for label in labels.tolist()]))
        _report_labels(job, LabelledGraph(graph, names, edges, labels, graph.count), None, {})
    else:
        _label_corpus(job, metrics)
        del job.corpus_graph  # to free its memory
    _log_scores(metrics)


def _label_corpus(job: Job, metrics: dict[str, Any]) -> None:
    dataset, recipe, settings = job.dataset, job.recipe, job.config.graph
    corpus, syntax, (occurrences, graph, edge) = dataset.train, dataset.syntax, job.corpus_graph
    gold = GoldCategories.of(corpus.target, occurrences.target, syntax) if syntax else None
    if not recipe.fits:
        target, clusters = Target(corpus.target, occurrences.target, syntax), recipe.config.nominal_clusters
        labelling = recipe.target(target, clusters, job.config.seed, **recipe.config.keywords())
        _check_baseline(recipe.title, labelling, len(occurrences))
    else:
        sample = Sample.of_corpus(corpus, occurrences, settings.side, settings.window)
        fitting = ModelFitting(job, dataset.tokenizers, metrics)
        if recipe.is_baseline:
            labelling = fitting.control(sample, (graph, edge))
        else:
            labelling = fitting.labelling(sample, (graph, edge), gold, dataset.dev)
    heat = None
    if syntax and gold:
        scores = gold.scores(labelling.labels)
        metrics |= {f"cluster/{name}": score for name, score in scores.items()}
        if "conditional_entropy" in scores:
            heat = HeatMap.of(occurrences.target, labelling, syntax)
    write_arrays(job.run / files.OCCURRENCES, occurrences.to_arrays())
    write_arrays(job.run / files.LABELS, labelling.to_arrays())
    write_lines(job.run / files.SPANS, format_spans(corpus, occurrences, labelling))
    labelled = LabelledGraph(graph, labelling.names, edge, labelling.labels, np.broadcast_to(1.0, len(edge)))
    _report_labels(job, labelled, heat, _random_scores(job, labelling, gold))


def _check_baseline(name: str, labelling: Labelling, occurrences: int) -> None:
    """Raise `InputError` unless a baseline, which may be a plug-in, gave each occurrence one of its labels."""
    labels, size = labelling.labels, len(labelling.names)
    is_whole = labels.shape == (occurrences,) and labels.dtype.kind in "iu"
    if not is_whole or labels.min(initial=0) < 0 or labels.max(initial=0) >= max(size, 1):
        raise InputError(f"{name} must give each of the {occurrences:,} occurrences an integer from 0 to {size - 1}")


def _random_scores(job: Job, labelling: Labelling, gold: GoldCategories | None) -> dict[str, float]:
    """Return the scores of as many labels, drawn at random, for the report to compare with."""

    def draw(size: int) -> Ints:
        return np.random.default_rng(0).integers(len(labelling.names), size=size)

    scores = {"cluster": gold.scores(draw(len(labelling.labels))) if gold else {}}
    if treebank := job.inputs.treebank:
        longest = job.config.graph.max_phrase_length
        scores["gold"] = treebank_scores(treebank, longest, lambda _, spans: draw(len(spans.start)))
    return {f"{group}/{name}": score for group, own in scores.items() for name, score in own.items()}


def _report_labels(job: Job, labelled: LabelledGraph, heat: HeatMap | None, random_scores: dict[str, float]) -> None:
    clusters, views = labelled.clusters(), {"graph": labelled.neighbourhoods(), "heat_map": heat and vars(heat)}
    index = vars(labelled.phrase_index())
    write_lines(job.run / files.CLUSTERS, format_clusters(clusters))
    job.run.write_json(files.VIEWS, {**views, "index": index, "chance": random_scores}, indent=None)
    job.board.clusters(clusters)
    if len(clusters) > 1:
        job.board.phrases(*labelled.label_shares())
    if heat:
        job.board.heat_map(heat)


def _log_scores(metrics: dict[str, Any]) -> None:
    for group, what in (("cluster", "occurrences"), ("gold", "spans of data.gold")):
        if scored := metrics.get(f"{group}/scored_occurrences"):
            log.info("H(S|Z) = %.3f bits over %s %s", metrics[f"{group}/conditional_entropy"], f"{scored:,}", what)
        if f"{group}/phrase_entropy" in metrics:
            log.info("Phrase entropy = %.3f bits", metrics[f"{group}/phrase_entropy"])
