"""The base of the graph models, whose posterior is a product of one factor for each feature of an edge.

    q_e(z) proportional to F[p, z] * prod_i G[w_i, z]      for an edge e of count n, phrase p, and row w_i in slot i

G stacks the tables of all slots, so a *row* is one value of one slot. All that a model keeps between iterations is
its expected counts: the sums of n q_e(z) for each phrase and for each row. Its M-step makes F and G from those, and
its E-step makes new counts from F and G.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from induce.arrays import Ints, Mask
from induce.cluster.backend import Backend
from induce.cluster.checkpoint import State
from induce.cluster.equivalence import Equivalence, MergedEdges
from induce.cluster.fit import Seeds, Snapshot
from induce.cluster.kernels.interface import Edges, Posterior
from induce.cluster.labeller import Factor, FactorLabeller
from induce.cluster.shard import Shard
from induce.graph.graph import Graph
from induce.piecewise import arange, first_of_each, take

# Added to each expected count, so that an empty cluster has a distribution and no word is ruled out.
SMOOTHING = 1e-10


@dataclass(frozen=True, eq=False)
class Slot:
    """One categorical feature of the edges, such as the word on the left. It has a table of factors of its own."""

    values: Ints  # [edges]
    feature: str | None = None  # the labeller's name for it; None unless the labelled language alone gives its value
    given: bool = False  # its table is P(z | value), not P(value | z)


def context_slots(graph: Graph) -> list[Slot]:
    """Return the context slots of every view of the graph. In a plain view, these are the words of the window."""
    return [
        Slot(take(column, graph.context), name if view is graph.views[-1] else None)
        for view in graph.views
        for name, column in view.context_columns()
    ]


class Factored:
    """The base class of the models of a graph: a batch of restarts, with the E-step on any kernel and device.

    A subclass gives `factors` and `snapshot`. It may also replace `m_step`, `e_step`, or the whole `step`.

    The posterior is q_e(z) proportional to F[p, z] * prod_i G[w_i, z], with phrase factors F and slot factors G.
    A class that treats all phrases alike may set `equivalence`, so that indistinguishable phrases share a row of F.
    That setting is not inherited, as a subclass may tell those phrases apart.
    """

    equivalence: ClassVar[Equivalence | None] = None

    def __init__(
        self,
        graph: Graph,
        clusters: int,
        seeds: Seeds,
        backend: Backend,
        slots: list[Slot] | None = None,
        phrase: Ints | None = None,
        tables: int = 1,
        tied: Mask | None = None,
    ) -> None:
        """Set up the kernel, and the initial expected counts of one restart for each seed.

        `slots` defaults to the context slots, and `phrase`, each edge's row of F, to the graph's phrases.
        `tables` is the number of tables of F's size that the model will hold, for the memory estimate.
        `tied` marks the edges that posterior regularisation couples, which are not merged and take more memory.
        """
        self.graph, self.slots = graph, slots or context_slots(graph)
        values = [slot.values for slot in self.slots]
        self.all_edges = Edges.of(graph.phrase if phrase is None else phrase, graph.count, values)
        restarts, rows = len(seeds), len(self.all_edges.row_values)

        # From here on, equivalent phrases are one phrase.
        equivalence = vars(type(self)).get("equivalence")
        self.merged = MergedEdges.of(self.all_edges, equivalence, tied)
        self.all_edges = self.merged.edges
        tied = None if tied is None else tied[self.merged.kept]

        # This process's shard of the edges, and a kernel for it.
        self.shard, self.own = share_of(self.all_edges, backend.shard, tied)
        self.edges = self.all_edges.part(self.own.start, self.own.stop)
        backend = replace(backend.checked(clusters), shard=self.shard)
        self.backend = self._with_room(backend, restarts * clusters, tables, tied)
        self.kernel = self.backend.kernel(self.edges, restarts, clusters)

        # Observed counts.
        home = self.backend.home
        self.phrase_counts = torch.as_tensor(self.edges.phrase_counts(), device=home)  # [phrases]: n_p
        self.row_counts = torch.as_tensor(self.all_edges.row_counts(), device=home)  # [rows]
        self.occurrences = float(graph.count.sum())
        self._merged_edge = torch.as_tensor(self.merged.edge, device=home)  # [edges of the graph]

        # Expected counts start close to uniform: clusters then separate along the strongest structure first.
        self.phrase_sums = self.kernel.phrase_table()  # [restarts, phrases, clusters]
        self.phrase_sums[:] = self.phrase_counts[:, None] / clusters
        noise = [np.random.default_rng(seed).random((rows, clusters)) for seed in seeds]
        self.row_sums = torch.as_tensor(10 + np.stack(noise), device=home)  # [restarts, rows, clusters]

    def _with_room(self, backend: Backend, columns: int, tables: int, tied: Mask | None) -> Backend:
        """Return the backend, switched to streaming if this model's tables are too large for its device."""
        rows, kernels = len(self.edges.row_values), 1
        if tied is not None:  # PR has two more kernels, in which the phrases of tied edges are rows of G
            rows += len(np.unique(self.edges.phrase[tied[self.own]]))
            kernels = 3
        return backend.with_room(
            phrase_rows=tables * self.edges.phrases + self._other_rows(tied),
            slot_rows=8 * rows,  # several tables the size of G exist at once, most of them in float64
            edges=kernels * len(self.edges.count),
            slots=len(self.slots),
            columns=columns,
        )

    def _other_rows(self, tied: Mask | None) -> int:
        """Return the number of float32 rows that the model holds besides its tables shaped like F and G."""
        return 0

    def step(self) -> None:
        """Run one iteration: an M-step from the expected counts, then an E-step that replaces them."""
        self.e_step(*self.m_step())

    def m_step(self) -> tuple[Tensor, Tensor]:
        """Estimate the factors F and G for the next E-step from the expected counts, and return them.

        This may overwrite the counts, so an E-step must follow before the model is scored or saved.
        """
        return self.factors()

    def e_step(self, phrase_factors: Tensor, row_factors: Tensor) -> None:
        """Replace the expected counts by those of the posterior q_e(z), proportional to F[p, z] prod_i G[w_i, z]."""
        self.expect(self.phrase_sums.copy_(phrase_factors), row_factors)  # copying a table onto itself costs nothing

    def expect(self, phrase_factors: Tensor, row_factors: Tensor) -> None:
        """Run the kernel: expected phrase counts overwrite `phrase_factors`, and slot counts become `row_sums`."""
        self.row_sums = self.shard.sum(self.kernel.expect(phrase_factors, row_factors))

    def by_slot(self, table: Tensor) -> Iterator[tuple[Slot, Tensor]]:
        """Yield each slot with its part of a table shaped like G, as a view of [restarts, values, clusters]."""
        for slot, (start, end) in zip(self.slots, pairwise(self.edges.row_offsets.tolist()), strict=True):
            yield slot, table[:, start:end]

    def probabilities(self, prior: float = SMOOTHING) -> Tensor:
        """Return all slots' distributions, [restarts, rows, clusters]: the expected counts plus `prior`, normalised."""
        table = self.row_sums + prior
        for slot, part in self.by_slot(table):
            outcomes = 2 if slot.given else 1  # the clusters, or the values
            part *= part.sum(dim=outcomes, keepdim=True).reciprocal()
        return table

    def score(self, phrase_factors: Tensor, row_factors: Tensor) -> tuple[Tensor, Posterior]:
        """Return the sum of n log sum_z F prod G, as [restarts], and the posteriors of this process's edges."""
        # The kernel is given rows that sum to 1, and their scales are put back afterwards.
        scales = row_factors.sum(dim=2)  # [restarts, rows]
        posterior = self.kernel.posterior(phrase_factors, row_factors / scales[..., None])
        log_scales = (scales.log() * self.row_counts).sum(dim=1)
        return self.shard.sum(posterior.log_normaliser) + log_scales, posterior

    def phrase_scaling(self) -> Tensor:
        """Return the sum of n_p log n_p, which `score` gains when F is n_p P(z | p) in place of P(z | p)."""
        return self.shard.sum(self.phrase_counts.xlogy(self.phrase_counts).sum())

    def snapshot_of(self, objective: Tensor, likelihood: Tensor, own: Posterior, gap: Tensor | None = None) -> Snapshot:
        """Build a snapshot from totals over the whole graph, each [restarts], and this process's `own` posteriors."""
        entropy = self.shard.sum(own.entropy)
        labels = self.shard.joined(own.labels).index_select(1, self._merged_edge)  # [restarts, edges of the graph]
        return Snapshot.of(self.occurrences, objective, likelihood, entropy, labels, gap)

    def state(self) -> State:
        """Return the expected counts, for a checkpoint to save or to overwrite."""
        return State({"row_sums": self.row_sums}, {"phrase_sums": self.phrase_sums}, self.shard, self.merged.phrase)

    def factors(self) -> tuple[Tensor, Tensor]:
        """Return the phrase factors F and slot factors G that score the model and label new text. No count changes.

        F is [restarts, phrases, clusters], in a table from `kernel.phrase_table()`, as `phrase_sums` is.
        G is [restarts, rows, clusters]. Each row of either may be scaled.
        """
        raise NotImplementedError

    def by_graph_phrase(self, phrase_factors: Tensor, row_factors: Tensor) -> Tensor:
        """Return the factor of each phrase, merged or not, given all processes' F and G. Each row may be scaled."""
        return phrase_factors

    def labeller(self, restart: int) -> FactorLabeller:
        """Return one restart's factors as a labeller for new text in the language of the graph's last view."""
        graph, view = self.graph, self.graph.views[-1]
        phrase_factors, row_factors = (table[restart : restart + 1].cpu() for table in self.factors())
        shares = self.by_graph_phrase(self.shard.joined(phrase_factors), row_factors)
        share = arange(len(view.phrase)) if shares.shape[1] == len(view.phrase) else self.merged.phrase
        if len(graph.views) > 1:  # one language's phrase takes the mean of the pairs that it is in
            counts = torch.from_numpy(np.bincount(graph.phrase, graph.count))[:, None]
            shares = scaled(shares[:, torch.from_numpy(share)]).mul_(counts)
            summed = shares.new_zeros(1, len(view.phrases), shares.shape[2])
            shares, share = summed.index_add_(1, torch.from_numpy(view.phrase), shares), view.phrase
        of_phrases, of_contexts, slots = view.phrase_features(), view.context_features(), {}
        for place, slot in enumerate(self.slots):
            if name := slot.feature:
                rows, edges = first_of_each(self.all_edges.rows[:, place])
                features, node = (of_phrases, graph.phrase) if name in of_phrases else (of_contexts, graph.context)
                keys, distinct = np.unique(features[name][node[self.merged.kept[edges]]], return_index=True)
                slots[name] = Factor.of(keys, row_factors[0].numpy(), rows[distinct])
        return FactorLabeller.of(view, of_phrases, shares[0].numpy(), share, slots)


def share_of(edges: Edges, shard: Shard, tied: Mask | None = None) -> tuple[Shard, slice]:
    """Return this process's shard and its range of edges.

    If any process would get no edges, or no tied ones, each process fits the whole graph alone.
    """
    size = len(edges.count)
    shares = edges.blocks(math.ceil(size / shard.size))
    all_have_tied_edges = tied is None or all(tied[first:last].any() for first, last in shares)
    if len(shares) < shard.size or not all_have_tied_edges:
        return Shard(), slice(0, size)
    return shard, slice(*shares[shard.rank])


def for_each_restart(function: Callable[[Tensor], Tensor], tables: Tensor) -> Tensor:
    """Apply a column-wise function to every restart's table of [restarts, rows, clusters], in one call."""
    restarts, rows, clusters = tables.shape
    return function(tables.transpose(0, 1).reshape(rows, -1)).view(-1, restarts, clusters).transpose(0, 1)


def scaled(table: Tensor) -> Tensor:
    """Scale each row of a table to sum to 1, in place. No posterior changes, and products stay in float32's range."""
    return table.mul_(table.sum(dim=2, keepdim=True).reciprocal())
