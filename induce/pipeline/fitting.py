"""Fitting a run's model: its curves, its held-out likelihood, and its scores on a treebank."""

import logging
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import torch

from induce.arrays import Ints
from induce.cluster import held_out
from induce.cluster.baselines import random_phrases
from induce.cluster.checkpoint import Checkpoint
from induce.cluster.clusterer import Clusterer, Prepared, choose_clusters
from induce.cluster.fit import Snapshot, Watch
from induce.cluster.gold import gold_scores
from induce.cluster.held_out import HeldOutLikelihood
from induce.cluster.parameters import row_arrays
from induce.cluster.pcfg.parser import Parser
from induce.cluster.stored import save_labeller
from induce.corpus.dataset import HeldOut
from induce.corpus.occurrences import Labelling
from induce.corpus.text.text import Text
from induce.corpus.text.tokenizers import Tokenizers
from induce.formats.storage.archive import write_arrays
from induce.graph.graph import Graph
from induce.graph.sample import Sample
from induce.metrics.gold import GoldCategories, scores_of
from induce.piecewise import take
from induce.pipeline.job import Job
from induce.pipeline.processes import fit_together
from induce.pipeline.trees import TreeScoring
from induce.run import files
from induce.run.cache import digest

log = logging.getLogger(__name__)

HELD_OUT = "cluster/held_out_likelihood"
_MOST_COMPRESSED = 2**28  # bytes of a model; its tables compress slowly, and not by much


@dataclass(frozen=True)
class ModelFitting:
    """The fit of a job's clustering model. Trees and the treebank only score it: they reach no model."""

    job: Job
    tokenizers: Tokenizers
    metrics: dict[str, Any]  # which it fills

    def labelling(
        self, sample: Sample, words: tuple[Graph, Ints], gold: GoldCategories | None, dev: HeldOut | None
    ) -> Labelling:
        """Fit and store the model, and return the labels of the sample's occurrences."""
        job, config = self.job, self.job.config
        clusterer, prepared = self._prepared(sample, words)
        rows, held = prepared.rows[: len(sample)], self._held_out(sample, dev)

        clusters, likelihoods = config.model.clusters, {}
        if isinstance(clusters, str):
            likelihoods = clusterer.likelihoods(prepared, held)
            clusters = self.metrics["cluster/clusters"] = choose_clusters(likelihoods)
            for tried, likelihood in likelihoods.items():
                job.board.scalars({"cluster/held_out_by_clusters": likelihood}, tried)

        log.info("Fitting %s with the %s kernel on %s", config.model.name, job.backend.kernel_name, job.backend.device)
        size = clusters * config.model.labels_per_cluster
        tokenizer = self.tokenizers.source if config.graph.side == "source" else self.tokenizers.target
        trees = TreeScoring(job, sample.phrases.text, prepared.sample.phrases.text, tokenizer)
        result = clusterer.fit(prepared, clusters, self._watch(rows, gold, size, trees), self._checkpoint())
        self.metrics["cluster/seconds_per_iteration"] = result.seconds_per_iteration
        self.metrics.update({f"cluster/{name}": value for name, value in result.last.figures(result.best).items()})
        job.recipe.check_labeller(result.labeller, prepared.sample.phrases)
        vocabulary = prepared.sample.phrases.text.vocabulary
        stored = save_labeller(result.labeller) | row_arrays(result.labeller, prepared.data, vocabulary)
        write_arrays(job.run / files.MODEL, stored, sum(each.nbytes for each in stored.values()) <= _MOST_COMPRESSED)
        labels = take(result.labels, prepared.rows)

        if isinstance(result.labeller, Parser):  # it has a perplexity in place of the log-likelihood
            self.metrics.update(trees.finish(result.labeller, self._dev_text(dev) if dev else None))
        elif "cluster/log_likelihood" in self.metrics:
            log.info("Log-likelihood: %.4f for each occurrence", self.metrics["cluster/log_likelihood"])
        else:
            log.warning(
                "%s gave no log-likelihood at iteration %d, its last. So cluster/log_likelihood is left out",
                job.recipe.title,
                config.model.iterations,
            )
        if not likelihoods and self._wants_likelihood(held):
            if held:
                likelihoods = {clusters: HeldOutLikelihood(prepared.sample, held).of(labels)}
            else:
                log.info("Fitting again without some sentences, for the held-out likelihood")
                likelihoods = clusterer.likelihoods(prepared, None)
        if likelihoods:
            self.metrics[HELD_OUT] = likelihoods[clusters]
        if job.inputs.treebank:
            counts = prepared.sample.phrases.text.counts()
            scores = gold_scores(
                result.labeller, counts, tokenizer, job.inputs.treebank, config.graph.max_phrase_length
            )
            self.metrics.update({f"gold/{name}": score for name, score in scores.items()})
        return Labelling.numbered(labels[: len(sample)], size)

    def control(self, sample: Sample, words: tuple[Graph, Ints]) -> Labelling:
        """Fit the model, and return random labels of phrase types that are as frequent as its own. It is not kept."""
        (clusterer, prepared), config = self._prepared(sample, words), self.job.config
        log.info("Fitting the real labels, for their frequencies")
        result = clusterer.fit(prepared, config.model.nominal_clusters, None, self._checkpoint())
        real = take(result.labels, prepared.rows[: len(sample)])
        return random_phrases(sample.phrases, real, config.model.nominal_clusters, config.seed)

    def _prepared(self, sample: Sample, words: tuple[Graph, Ints]) -> tuple[Clusterer, Prepared]:
        """Return the job's clusterer, and the model's input."""
        job, config = self.job, self.job.config
        clusterer = Clusterer(
            job.recipe,
            config.graph,
            config.seed,
            job.backend,
            cached=lambda stage, text, key, build: job.cache.arrays(stage, [digest(text.to_arrays("")), key], build),
            run=fit_together,
        )
        more = job.inputs.more_text.text(self._tokens) if job.inputs.more_text else None
        return clusterer, clusterer.prepare(sample, words, more)

    def _checkpoint(self) -> Checkpoint:
        return Checkpoint(self.job.run / files.CHECKPOINTS / "fit.npz")

    def _tokens(self, line: str) -> list[str]:
        return (
            self.tokenizers.source_tokens if self.job.config.graph.side == "source" else self.tokenizers.target_tokens
        )(line)

    def _held_out(self, sample: Sample, dev: HeldOut | None) -> Sample | None:
        """Return the occurrences in the dev set, on the side that is labelled."""
        return held_out.from_text(sample, self._dev_text(dev)) if dev else None

    def _dev_text(self, dev: HeldOut) -> Text:
        lines = dev.sources if self.job.config.graph.side == "source" else dev.reversed().sources
        return Text.of(map(self._tokens, lines))

    def _wants_likelihood(self, held: Sample | None) -> bool:
        """Return whether to find the held-out likelihood. By default it is left out where a second fit costs much."""
        config = self.job.config
        if config.model.held_out is not None:
            return config.model.held_out
        return bool(held) or config.objective == HELD_OUT or (config.data.is_text and not config.graph.encoder)

    def _watch(self, rows: Ints, gold: GoldCategories | None, clusters: int, trees: TreeScoring) -> Watch:
        """Return what draws each iteration's figures. Labels are counted against categories on the device."""
        kinds = [gold.constituent, gold.phrase] if gold else []
        scored = [np.stack([rows[categories >= 0], categories[categories >= 0]]) for categories in kinds]
        widths = [int(categories.max(initial=0)) + 1 for categories in kinds]
        on_device = cache(lambda device: [torch.as_tensor(each, device=device) for each in scored])

        def tables(labels: torch.Tensor) -> list[Ints]:
            found = []
            for (row, truth), width in zip(on_device(labels.device), widths, strict=True):
                cells = torch.bincount(labels[row].long() * width + truth, minlength=clusters * width)
                found.append(cells.view(-1, width).cpu().numpy())
            return found

        def watch(iteration: int, snapshot: Snapshot) -> None:
            for restart, labels in enumerate(snapshot.labels):
                figures = snapshot.figures(restart) | (scores_of(*tables(labels)) if gold and len(labels) else {})
                values = {f"cluster/{name}": value for name, value in figures.items()}
                values |= trees.curves(partial(snapshot.parsers, restart)) if snapshot.parsers else {}
                if len(snapshot.labels) > 1:
                    self.job.board.scalars(values, iteration, f"restart_{restart}")
                if restart == snapshot.best:
                    self.job.board.scalars(values, iteration)

        return watch
