"""The inside pass over given trees, whose symbols are latent (Pereira and Schabes, 1992). It is linear in the length.

The children of the nodes at one depth are the nodes at the next, so each depth of a whole batch is one product.
"""

import numpy as np
import torch
from torch import Tensor

from induce.arrays import Ints, Mask, ranges
from induce.cluster.gpus import on_device
from induce.cluster.pcfg.batch import Batch


def log_likelihood(batch: Batch, trees: Mask) -> Tensor:
    """Return the sum of log P(sentence, tree) over a batch, whose span scores are ignored.

    `trees` marks the spans of one binary tree for each sentence, single words included.
    """
    size, device = len(batch.root), batch.root.device
    words, orders = _levels(batch.lengths, trees)

    def sent(indices: list[Ints]) -> Tensor:
        return on_device(np.concatenate(indices), device)

    # A node has two rows: each parent's probability of it as the left child, and as the right one.
    leaves = torch.split(batch.emissions.index_select(0, sent(words)) @ batch.rules[size:], list(map(len, words)))
    phrasal, scales = batch.rules[:size], []
    inside = phrasal.new_zeros(0, size)  # [nodes, N], of the phrases at one depth
    for of_words, order in zip(leaves, torch.split(sent(orders), list(map(len, orders))), strict=True):
        rows = torch.cat([of_words, inside @ phrasal]).view(-1, size)
        left, right = rows.index_select(0, order).chunk(2)
        inside = left * right
        scales.append(inside.detach().amax(dim=1))
        inside = inside / scales[-1][:, None]
    return (inside @ batch.root).log().sum() + torch.cat(scales).log().sum()


def _levels(lengths: Ints, trees: Mask) -> tuple[list[Ints], list[Ints]]:
    """Return, for each depth from the deepest up to the roots' children, its words and the order of its nodes.

    The order gives the row of each left child and then of each right child, where words' rows come before phrases'.
    """
    sentence, position = ranges(0, lengths)
    start, width = (column[trees] for column in ranges(1, lengths[sentence] - position))
    preorder = np.lexsort((-width, start))
    start, width = start[preorder], width[preorder]

    words, orders = [], []
    parents = (2 * lengths - 1).cumsum() - (2 * lengths - 1)  # a tree over n words has 2n - 1 nodes
    while len(parents):
        children = np.append(parents + 1, parents + 2 * width[parents + 1])
        is_phrase = width[children] > 1
        place = is_phrase.argsort(kind="stable").argsort()
        words.append(start[children[~is_phrase]])
        orders.append(2 * place + (np.arange(len(children)) >= len(parents)))
        parents = children[is_phrase]
    return words[::-1], orders[::-1]
