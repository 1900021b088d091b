"""Posterior regularisation's projection in Triton, for all restarts. Nodes stop alone, so the host never waits."""

import numpy as np
import torch
from torch import Tensor

from induce.arrays import offsets_of
from induce.cluster.kernels import projection
from induce.cluster.kernels.launching import launch, width_of
from induce.cluster.kernels.node_program import project_node
from induce.cluster.kernels.projection import Nodes

_MOST_EDGES_OF_A_SMALL_NODE = 32
_ENTRIES_A_WARP = 128  # of a tile: four float64 numbers a thread


def node_shape(clusters: int, large: bool) -> dict[str, int]:
    """Return a tile's numbers of edges, columns and warps, for large or small nodes. Most have at most four edges."""
    width = width_of(clusters)
    edges = max(4, 8 * _ENTRIES_A_WARP // width) if large else 4
    return {"TILE": edges, "WIDTH": width, "num_warps": min(max(edges * width // _ENTRIES_A_WARP, 1), 8)}


class TritonProjection:
    """A `Projection` for a GPU. It launches `node_program.project_node` on the large nodes, and on the small ones."""

    def __init__(self, nodes: Nodes) -> None:
        self._nodes = nodes
        self._sigma = nodes.count.new_full((1,), nodes.sigma)
        sizes, order = nodes.offsets.diff().sort(descending=True, stable=True)  # so that the slowest start first
        self._occurrences = nodes.sum(nodes.count)
        large = int((sizes > _MOST_EDGES_OF_A_SMALL_NODE).sum())
        self._listed = {True: order[:large], False: order[large:]}

    def __call__(self, log_p: Tensor, shifts: Tensor, rounds: int) -> Tensor:
        restarts, edges, clusters = log_p.shape
        log_p = log_p.contiguous()
        log_q, lookaheads, excesses = torch.empty_like(log_p), shifts.clone(), torch.empty_like(shifts)
        for large, listed in self._listed.items():
            if len(listed):
                launch(
                    project_node,
                    len(listed) * restarts,
                    log_p.device,
                    listed=listed,
                    offsets=self._nodes.offsets,
                    counts=self._nodes.count,
                    occurrences=self._occurrences,
                    penalty=self._sigma,
                    log_p=log_p,
                    log_q=log_q,
                    shifts=shifts,
                    lookaheads=lookaheads,
                    excesses=excesses,
                    edges=edges,
                    restarts=restarts,
                    clusters=clusters,
                    rounds=rounds,
                    **node_shape(clusters, large),
                )
        return log_q


def error_on(device: torch.device, clusters: int) -> float:
    """Return the Triton projection's largest difference from plain torch in log q or u, on a large and a small node."""
    generator = np.random.default_rng(0)
    sizes, restarts, rounds = np.array([3, _MOST_EDGES_OF_A_SMALL_NODE + 5]), 2, 3
    arrays = np.arange(len(sizes)).repeat(sizes), offsets_of(sizes), 1 + generator.random(sizes.sum())
    node, offsets, count = (torch.as_tensor(array, device=device) for array in arrays)
    nodes = Nodes(node, offsets, count, sigma=3.0)
    scores = generator.standard_normal((restarts, sizes.sum(), clusters), np.float32)
    log_p = torch.as_tensor(scores, device=device).log_softmax(dim=2)

    def results(project: projection.Projection) -> Tensor:
        shifts = count.new_zeros(restarts, len(count))
        return torch.cat([project(log_p, shifts, rounds).ravel(), shifts.ravel()])

    expected = results(projection.one_by_one(projection.project, nodes))
    return float((results(TritonProjection(nodes)) - expected).abs().max())
