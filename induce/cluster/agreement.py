"""Agreement-based learning: two models are trained to agree on each edge's cluster.

E-step:  q_e(z) proportional to sqrt(P1(z, e) * P2(z, e))
M-step:  each model's own, as in EM, from that one q

This maximises the sum of n log sum_z sqrt(P1 * P2). The reported log-likelihood is that of P(context | phrase), on
the target side if the two models are of two languages.

Liang, Klein and Jordan (2008), "Agreement-based learning", train models to agree through the product of their
posteriors. Here q is the geometric mean.
"""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from induce.arrays import Ints
from induce.cluster.backend import Backend
from induce.cluster.equivalence import Equivalence
from induce.cluster.factored import SMOOTHING, Factored, Slot, context_slots, scaled
from induce.cluster.fit import Seeds, Snapshot
from induce.errors import InputError
from induce.graph.graph import Graph


def _sqrt_in_place(table: Tensor) -> Tensor:
    """Take square roots in place. A CPU uses NumPy, since torch slows severalfold as the table fills with zeros."""
    if not table.is_cpu:
        return table.sqrt_()
    np.sqrt(table.numpy(), out=table.numpy())
    return table


class _Agreement(Factored):
    """The base of the agreement models. It takes the square root of each factor, so `Factored.e_step` gives q."""

    def m_step(self) -> tuple[Tensor, Tensor]:
        """Return the square roots of both models' relative frequencies, overwriting tables instead of allocating."""
        table = self._row_factors.copy_(self.row_sums).add_(SMOOTHING)
        for slot, part in self.by_slot(table):
            if not slot.given:  # a table of P(z | value) is large, and normalising would only scale its rows
                part.div_(part.sum(dim=1, keepdim=True))
                scaled(part)
        return _sqrt_in_place(self.phrase_sums), _sqrt_in_place(table)

    def factors(self) -> tuple[Tensor, Tensor]:
        """Return sqrt(n_p P(z | p)), and the square root of each slot's distribution."""
        phrase_sums = self.kernel.phrase_table().copy_(self.phrase_sums)
        return _sqrt_in_place(phrase_sums), _sqrt_in_place(self.probabilities())

    def snapshot(self) -> Snapshot:
        """Score each restart. The objective is the sum of n log sum_z sqrt(P1 * P2)."""
        log_normaliser, posterior = self.score(*self.factors())
        objective = log_normaliser - self.phrase_scaling() / 2
        return self.snapshot_of(objective, self._log_likelihood(), posterior)

    @cached_property
    def _row_factors(self) -> Tensor:
        """A reusable buffer for G, [restarts, rows, clusters], in the precision of F."""
        return self.phrase_sums.new_empty(self.row_sums.shape)

    def _probabilities_of(self, slots: list[Slot]) -> Tensor:
        """Return G for the model that has the given slots, with the other model's factors set to 1."""
        table = self.probabilities()
        for slot, part in self.by_slot(table):
            if slot not in slots:
                part.fill_(1)
        return table

    def _log_likelihood(self) -> Tensor:
        """Return the sum of n log P(c | p) under one of the two models, as [restarts]."""
        raise NotImplementedError


class AgreeDirection(_Agreement):
    """Agreement between a model that predicts the context from the phrase, and its reverse.

    P1 = P(z | p) prod_i P_i(c_i | z)
    P2 = P(z | c) P(first word | z) P(last word | z)
    """

    equivalence = Equivalence.SLOTS

    def __init__(self, graph: Graph, clusters: int, seeds: Seeds, backend: Backend) -> None:
        self._forward = context_slots(graph)
        reverse = [Slot(graph.context, "context" if len(graph.views) == 1 else None, given=True)]
        for view in graph.views:
            phrase = view.phrase[graph.phrase]  # [edges], as this language numbers its phrases
            for name, words in view.edge_words().items():
                reverse.append(Slot(words[phrase], name if view is graph.views[-1] else None))
        super().__init__(graph, clusters, seeds, backend, self._forward + reverse, tables=2)

    def _log_likelihood(self) -> Tensor:
        log_normaliser, _ = self.score(self.phrase_sums, self._probabilities_of(self._forward))
        return log_normaliser - self.phrase_scaling()


class AgreeLanguage(_Agreement):
    """Agreement between EM's model of the source side and its model of the target side.

    P1 = P(z | source phrase) prod_i P_i(source context word | z)
    P2 = P(z | target phrase) prod_i P_i(target context word | z)

    F has a row for each source phrase. The target phrase is the last slot.
    """

    def __init__(self, graph: Graph, clusters: int, seeds: Seeds, backend: Backend) -> None:
        if len(graph.views) != 2:
            raise InputError("agree_language pairs the two languages, so its graph must have both sides")
        source, target = graph.views
        self._source_phrase: Ints = np.unique(source.phrase, return_inverse=True)[1]  # each phrase pair's row of F
        slots = [*context_slots(graph), Slot(target.phrase[graph.phrase], given=True)]
        self._target = slots[len(list(source.context_columns())) :]
        super().__init__(graph, clusters, seeds, backend, slots, self._source_phrase[graph.phrase], tables=2)

    def by_graph_phrase(self, phrase_factors: Tensor, row_factors: Tensor) -> Tensor:
        """Return each phrase pair's factor: the product of its source phrase's and its target phrase's."""
        first_edges = self.graph.phrase.searchsorted(np.arange(len(self._source_phrase)))  # of each phrase pair
        source_rows = torch.from_numpy(self._source_phrase)
        target_rows = torch.from_numpy(self.all_edges.rows[first_edges, -1])
        return phrase_factors[:, source_rows] * row_factors[:, target_rows]  # [restarts, phrase pairs, clusters]

    def _log_likelihood(self) -> Tensor:
        no_source_phrase = self.kernel.phrase_table().fill_(1)
        return self.score(no_source_phrase, self._probabilities_of(self._target))[0]
