"""Batching sentences for an HMM's forward-backward pass.

The pass makes a dozen calls of torch for each position of each block. A CPU takes sentences of one length, and so does
no needless arithmetic. On a GPU the calls cost more than the arithmetic, so sentences are padded into a few buckets.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from induce.arrays import Ints
from induce.cluster.backend import Backend
from induce.cluster.kernels.interface import Edges
from induce.cluster.tagger import blocks_of, forward_backward
from induce.corpus.text.text import Text

_CPU_ENTRIES, _GPU_ENTRIES = 2**20, 2**25  # in a block's table of posteriors; on a CPU, for each restart
_PAST_THE_END = -1  # the position of a bucket's padding


class Block:
    """A batch of sentences of equal length, given by their tokens' positions in the text: [length, sentences]."""

    def __init__(self, text: Text, positions: Ints, restarts: int, states: int, backend: Backend) -> None:
        own = positions[positions != _PAST_THE_END]
        self.positions = torch.as_tensor(own, device=backend.device)  # [tokens]
        self._grid = torch.as_tensor(text.tokens[positions], dtype=torch.int64, device=backend.device)  # word ids
        self._words = torch.as_tensor(text.tokens[own], dtype=torch.int64, device=backend.device)  # [tokens]
        self._kernel = None
        # With a row of F for each token, and G all 1, the kernel sums by word without contention.
        if backend.kernel_name == "triton":
            edges = Edges.of(np.arange(len(own)), np.ones(len(own)), [text.tokens[own]])
            self._kernel = replace(backend, block_edges=None).kernel(edges, restarts, states)
            self._distinct = torch.as_tensor(edges.row_values, device=backend.device)

    def expect(self, emissions: Tensor, transitions: Tensor, followed: Tensor) -> tuple[Tensor, Tensor]:
        """Run forward-backward, and add the expected transitions to `followed`, [restarts, states + 1, states + 1].

        Return the posteriors, [restarts, tokens, states], and the log-likelihood, [restarts].
        """
        emitted = torch.stack([table[self._grid] for table in emissions], dim=1)
        posteriors, scales, pairs = forward_backward(emitted, transitions)  # [length, restarts, sentences, states]
        followed[:, :-1, :-1] += pairs
        _add_ends(followed, posteriors)
        return posteriors.transpose(0, 1).flatten(1, 2), _log_likelihood(scales)

    def add_to(self, emitted: Tensor, posteriors: Tensor) -> None:
        """Add the posteriors, [restarts, tokens, states], to the emission counts, [restarts, words, states]."""
        if self._kernel:
            table = self._kernel.phrase_table().copy_(posteriors)
            ones = emitted.new_ones(len(emitted), len(self._distinct), emitted.shape[2])
            emitted[:, self._distinct] += self._kernel.expect(table, ones)
            return
        for counts, own in zip(emitted, posteriors, strict=True):
            counts.index_add_(0, self._words, own.double())


class Bucket(Block):
    """A padded batch of sentences of several lengths. After its end, a sentence stays in an extra padding state."""

    def __init__(self, text: Text, positions: Ints, restarts: int, states: int, backend: Backend) -> None:
        super().__init__(text, positions, restarts, states, backend)
        padding = positions == _PAST_THE_END
        self._padding = torch.as_tensor(padding[:, None, :, None], device=backend.device)  # [length, 1, sentences, 1]
        self._places = torch.as_tensor(np.flatnonzero(~padding), device=backend.device)  # [tokens]: grid indices

    def expect(self, emissions: Tensor, transitions: Tensor, followed: Tensor) -> tuple[Tensor, Tensor]:
        of_words = emissions[:, self._grid].transpose(0, 1).masked_fill_(self._padding, 0)
        emitted = torch.cat([of_words, self._padding.expand(-1, len(emissions), -1, 1).to(of_words.dtype)], dim=3)
        posteriors, scales, pairs = forward_backward(emitted, _with_padding_state(transitions))
        posteriors = posteriors[..., :-1]  # [length, restarts, sentences, states]
        followed[:, :-1] += pairs[:, :-1]  # entering the padding state ends the sentence
        _add_ends(followed, posteriors)
        return posteriors.transpose(0, 1).flatten(1, 2)[:, self._places], _log_likelihood(scales)


def own_blocks(text: Text, restarts: int, states: int, backend: Backend) -> list[Block]:
    """Return this process's share of a text's sentences, in batches that suit the device."""
    rank, processes = backend.shard.rank, backend.shard.size
    if backend.device.type == "cpu":
        blocks = list(blocks_of(text, backend.block_edges or _CPU_ENTRIES // states))
        return [Block(text, positions, restarts, states, backend) for positions in blocks[rank::processes]]
    tokens = backend.block_edges or _GPU_ENTRIES // (restarts * states)
    shares = (positions[:, rank::processes] for positions in _buckets_of(text, processes * tokens))
    return [Bucket(text, positions, restarts, states, backend) for positions in shares if positions.size]


def _buckets_of(text: Text, tokens: int) -> Iterator[Ints]:
    """Yield token positions, [length, sentences], in buckets of about `tokens`. Less than half of each is padding."""
    order = np.argsort(-text.lengths, kind="stable")[: np.count_nonzero(text.lengths)]
    starts, lengths = text.offsets[order], text.lengths[order]
    while len(lengths):
        longest = int(lengths[0])
        size = np.count_nonzero(2 * lengths[: max(1, tokens // longest)] > longest)
        place = np.arange(longest)[:, None]
        yield np.where(place < lengths[:size], place + starts[:size], _PAST_THE_END)
        starts, lengths = starts[size:], lengths[size:]


def _with_padding_state(transitions: Tensor) -> Tensor:
    """Return the transitions with a padding state before the boundary state. A sentence enters it as it ends."""
    padding, boundary = -2, -1
    extended = torch.nn.functional.pad(transitions, (0, 1, 0, 1))  # padding takes the boundary's old index
    extended[:, boundary, :padding] = transitions[:, boundary, :-1]
    extended[:, :padding, boundary] = transitions[:, :-1, boundary]
    extended[:, padding, :padding].fill_(0)
    extended[:, padding, padding:].fill_(1)
    return extended


def _add_ends(followed: Tensor, posteriors: Tensor) -> None:
    """Count the transitions from the boundary to the first position, and from the last position to the boundary."""
    followed[:, -1, :-1] += posteriors[0].sum(dim=1)
    followed[:, :-1, -1] += posteriors[-1].sum(dim=1)


def _log_likelihood(scales: list[Tensor]) -> Tensor:
    """Return each restart's log-likelihood, from the scaling factors of `forward_backward`."""
    return torch.stack(scales).log().sum(dim=(0, 2, 3), dtype=torch.float64)
