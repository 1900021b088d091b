"""Logistic regression of low rank from one bag of keys to another, such as a sentence's words to its translation's.

P(the target bag holds e | the source bag) = sigmoid(b_e + u_e . the sum of v_k over the source bag's keys k)
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from induce.arrays import Floats, Ints, find_sorted, offsets_of, ranges
from induce.progress import progress

_RANK = 128
_MOST_CLUES, _LEAST_COUNT = 30_000, 5
_MOST_OUTPUTS = 3000  # rarer keys share one more
_EPOCHS, _MOST_STEPS, _RATE = 6, 2000, 0.01


class Bags(NamedTuple):
    size: int
    bag: Ints  # for each key
    keys: Ints

    def frequent(self, most: int, least_count: int) -> Ints:
        keys, counts = np.unique(self.keys, return_counts=True)
        return np.sort(keys[np.argsort(-counts, kind="stable")[: min(most, (counts >= least_count).sum())]])

    def as_sets(self, numbers: Ints, size: int) -> tuple[Ints, Ints]:
        """Given a number below `size` or -1 for each key: each bag's distinct numbers, and the bags' offsets."""
        bag, numbers = np.divmod(np.unique((self.bag * size + numbers)[numbers >= 0]), max(size, 1))
        return numbers, offsets_of(np.bincount(bag, minlength=self.size))


@dataclass(frozen=True, eq=False)
class BagModel:
    clues: Ints  # sorted keys of the source
    outputs: Ints  # and of the target
    clue_vectors: Floats
    output_vectors: Floats
    biases: Floats
    priors: Floats  # the log-odds that a bag holds each output

    @classmethod
    def fit(cls, source: Bags, target: Bags, seed: int) -> "BagModel":
        import torch  # translating does without it

        clues, outputs = source.frequent(_MOST_CLUES, _LEAST_COUNT), target.frequent(_MOST_OUTPUTS, 2)
        size, generator = len(outputs) + 1, np.random.default_rng(seed)
        given, given_offsets = source.as_sets(find_sorted(clues, source.keys), len(clues))
        held, held_offsets = target.as_sets(find_sorted(outputs, target.keys) % size, size)
        counts = np.bincount(held, minlength=size)
        priors = np.log((counts + 0.5) / (target.size - counts + 0.5))
        starts = (generator.normal(0, 0.05, (len(clues), _RANK)), generator.normal(0, 0.05, (size, _RANK)), priors)
        tables = [torch.tensor(start).float().requires_grad_() for start in starts]
        optimiser = torch.optim.Adam(tables, _RATE, fused=True)
        order = np.concatenate([generator.permutation(target.size) for _ in range(_EPOCHS)])
        batch = min(max(target.size // 150, 32), 384)
        steps = min(-(-len(order) // batch), _MOST_STEPS)
        for step in progress(range(steps), "Fitting a lexicon", "steps"):
            rows = order[step * batch : (step + 1) * batch]
            sizes = given_offsets[rows + 1] - given_offsets[rows]
            keys, bounds = given[ranges(given_offsets[rows], sizes)[1]], offsets_of(sizes)[:-1]
            summed = torch.nn.functional.embedding_bag(torch.tensor(keys), tables[0], torch.tensor(bounds), mode="sum")
            logits = torch.nn.functional.linear(summed, tables[1], tables[2])
            # The gradient of the cross-entropy. The floor keeps it clear of denormal numbers, which are slow.
            slopes = logits.detach().clamp(min=-30).sigmoid_()
            row, place = ranges(held_offsets[rows], held_offsets[rows + 1] - held_offsets[rows])
            slopes.numpy()[row, held[place]] -= 1
            optimiser.zero_grad()
            torch.autograd.backward(logits, slopes)
            optimiser.param_groups[0]["lr"] = _RATE * (1 - step / steps)
            optimiser.step()
        fitted = [table.detach().half().numpy() for table in tables]
        return cls(clues, outputs, fitted[0], fitted[1], fitted[2], priors)

    def scores(self, source: Bags, target: Bags, source_bag: Ints) -> Floats:
        """Two figures for each target bag, given its `source_bag`.

        The gain adds, for each key, log10 of its probability over its prior. The odds add the log10 odds of each
        distinct key, which gives the log-probability of the set, less a constant.
        """
        given, offsets = source.as_sets(find_sorted(self.clues, source.keys), len(self.clues))
        summed = np.array([self.clue_vectors[given[i:j]].sum(axis=0, dtype=np.float32) for i, j in pairwise(offsets)])
        size = len(self.biases)
        cells = source_bag[target.bag] * size + find_sorted(self.outputs, target.keys) % size
        cells, cell = np.unique(cells, return_inverse=True)
        bag, output = np.divmod(cells, size)
        logits = (summed[bag] * self.output_vectors[output]).sum(axis=1, dtype=np.float64) + self.biases[output]
        gains = np.logaddexp(0, -self.priors[output]) - np.logaddexp(0, -logits)
        distinct, bounds = target.as_sets(cell, len(cells))
        odds = np.bincount(np.arange(target.size).repeat(np.diff(bounds)), logits[distinct], target.size)
        scores: Floats = np.stack([np.bincount(target.bag, gains[cell], target.size), odds]) / np.log(10)
        return scores
