"""The E-step on a CPU in one pass, which never stores an edge-by-cluster table."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor

from induce.arrays import Floats
from induce.cluster.kernels.dirichlet import dirichlet_block
from induce.cluster.kernels.interface import Edges, Posterior, rounding_constants
from induce.cluster.kernels.loops import describe_block, expect_block
from induce.cluster.kernels.simd import WIDTH
from induce.piecewise import converted

_BLOCK_EDGES = 2**14  # fixed, so that the order of sums does not depend on the number of threads
_CACHE_LINE, _HUGE_PAGE = 64, 2**21  # bytes


def aligned_table(dtype: type, *shape: int) -> Tensor:
    """Return a table of zeros that is aligned to a cache line.

    A large one is on huge pages, so that reading its rows at random seldom misses the TLB. NumPy asks Linux for
    those from 4 MB on, and torch does not.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    alignment = _HUGE_PAGE if 2 * size > _HUGE_PAGE else _CACHE_LINE
    memory = np.zeros(size + 2 * alignment, np.uint8)
    start = -memory.ctypes.data % alignment
    return torch.from_numpy(memory[start : start + size].view(dtype).reshape(shape))


class FusedKernel:
    """A `Kernel` for a CPU, whose threads run the compiled loops of `loops.py` on blocks of edges."""

    def __init__(self, edges: Edges, restarts: int, clusters: int, workers: int = 1) -> None:
        lanes = math.ceil(clusters / WIDTH)
        rows, slots = len(edges.row_values), edges.rows.shape[1]
        self._restarts, self._phrases, self._clusters = restarts, edges.phrases, clusters
        self._width = lanes * WIDTH  # the clusters, padded
        self._shape = ((0,) * lanes, (0,) * slots)  # the lengths of these tuples are constants to the compiler
        self._blocks = edges.blocks(_BLOCK_EDGES)  # so each phrase belongs to one thread
        self._edges = (
            converted(edges.phrase, np.int64),  # [edges]
            converted(edges.rows, np.int32),  # [edges, slots]
            converted(edges.count, np.float64),  # [edges]
        )
        self._starts = 2 * rounding_constants(edges.row_counts())[:, None]  # [rows, 1]: see `expect_block`

        # Each thread has its own row sums. More threads than this would spend longer merging than working.
        self._threads = max(1, min(workers, len(self._blocks), edges.rows.size // (2 * rows)))
        self._row_factors = aligned_table(np.float32, restarts, rows, self._width)
        sums = aligned_table(np.float64, restarts + self._threads - 1, rows, self._width)
        self._row_sums = sums[:restarts]  # the first thread adds to these directly
        self._other_threads_sums = sums[restarts:]
        # Denormal numbers are up to a hundred times slower. Each thread has to turn them off for itself.
        self._pool = ThreadPoolExecutor(self._threads, initializer=torch.set_flush_denormal, initargs=(True,))

    def phrase_table(self) -> Tensor:
        return aligned_table(np.float32, self._restarts, self._phrases, self._width)[..., : self._clusters]

    def expect(self, phrase_factors: Tensor, row_factors: Tensor) -> Tensor:
        factors, rows = self._padded(phrase_factors, row_factors)

        def work(restart: int, thread: int, blocks: Iterator[int]) -> None:
            sums = (self._other_threads_sums[thread - 1] if thread else self._row_sums[restart]).numpy()
            sums[:] = self._starts
            tables = factors[restart], rows[restart], sums
            for block in blocks:
                expect_block(self._shape, *self._blocks[block], *self._edges, *tables)
            sums -= self._starts

        for restart in range(self._restarts):
            self._run_in_threads(work, restart)
            for sums in self._other_threads_sums:
                self._row_sums[restart] += sums
        return self._row_sums[..., : self._clusters]

    def posterior(self, phrase_factors: Tensor, row_factors: Tensor) -> Posterior:
        factors, rows = self._padded(phrase_factors, row_factors)
        totals = np.empty((2, self._restarts, len(self._blocks)))  # of n log Z and of n H(q)
        labels = np.empty((self._restarts, len(self._edges[1])), np.int32)  # [restarts, edges]

        def work(restart: int, thread: int, blocks: Iterator[int]) -> None:
            tables = factors[restart], rows[restart], labels[restart]
            for block in blocks:
                totals[:, restart, block] = describe_block(self._shape, *self._blocks[block], *self._edges, *tables)

        for restart in range(self._restarts):
            self._run_in_threads(work, restart)
        log_normaliser, entropy = torch.from_numpy(totals.sum(axis=2))
        return Posterior(log_normaliser, entropy, torch.from_numpy(labels))

    def dirichlet(self, counts: Tensor, members: Tensor, prior: float, factors: Tensor) -> Tensor:
        given, made = self._widened(counts), self._widened(factors)
        totals = np.empty((self._restarts, len(self._blocks)))
        phrase, sizes = self._edges[0], members.numpy()

        def work(restart: int, thread: int, blocks: Iterator[int]) -> None:
            for block in blocks:
                first, last = self._blocks[block]
                rows = phrase[first], phrase[last - 1] + 1
                totals[restart, block] = dirichlet_block(*rows, given[restart], sizes, float(prior), made[restart])

        for restart in range(self._restarts):
            self._run_in_threads(work, restart)
        return torch.from_numpy(totals.sum(axis=1))

    def _run_in_threads(self, work: Callable[[int, int, Iterator[int]], None], restart: int) -> None:
        """Run `work` in each thread. All draw blocks from one iterator, so a slow thread takes fewer."""
        blocks = iter(range(len(self._blocks)))
        for task in [self._pool.submit(work, restart, thread, blocks) for thread in range(self._threads)]:
            task.result()

    def _padded(self, phrase_factors: Tensor, row_factors: Tensor) -> tuple[Floats, Floats]:
        """Return F and G as the loops take them: NumPy arrays whose last dimension is padded with zeros."""
        self._row_factors[..., : self._clusters] = row_factors
        return self._widened(phrase_factors), self._row_factors.numpy()

    def _widened(self, table: Tensor) -> Floats:
        """Return a NumPy view of a table from `phrase_table` that includes its hidden padding columns."""
        if table.stride()[1:] != (self._width, 1) or table.dtype != torch.float32:
            raise ValueError("the phrase factors must be a table from phrase_table()")
        return table.as_strided((self._restarts, self._phrases, self._width), table.stride()).numpy()
