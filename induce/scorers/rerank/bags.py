"""Logistic regression of low rank from one bag of keys to another, such as a sentence's words to its translation's.

P(the target bag holds e | the source bag) = sigmoid(b_e + u_e . the sum of v_k over the source bag's keys k)
"""

from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from induce.arrays import Arrays, Floats, Ints, distinct, find_sorted, offsets_of, ranges, run_starts
from induce.progress import progress

_RANK = 128
_MOST_INPUTS, _LEAST_COUNT = 30_000, 5
_MOST_OUTPUTS = 3000  # rarer keys share one more output
_EPOCHS, _MOST_STEPS, _RATE = 6, 2000, 0.01
_STORED_NAMES = ("clues", "outputs", "clue_vectors", "output_vectors", "biases", "priors")  # of the fields, in format 1


class Bags(NamedTuple):
    """Multisets of integer keys, such as the words of each sentence."""

    size: int  # the number of bags
    bag: Ints  # for each key
    keys: Ints

    def frequent(self, most: int, least_count: int) -> Ints:
        """Return, sorted, the `most` most frequent keys that occur at least `least_count` times."""
        keys, counts = np.unique(self.keys, return_counts=True)
        kept = min(most, (counts >= least_count).sum())
        return np.sort(keys[np.argsort(-counts, kind="stable")[:kept]])

    def as_sets(self, numbers: Ints, size: int) -> tuple[Ints, Ints]:
        """Return each bag's distinct `numbers`, and the bags' offsets. Each key has a number below `size`, or -1."""
        bag, numbers = np.divmod(distinct((self.bag * size + numbers)[numbers >= 0]), max(size, 1))
        return numbers, offsets_of(np.bincount(bag, minlength=self.size))


@dataclass(frozen=True, eq=False)
class BagModel:
    """A low-rank logistic regression from a bag of source keys to the presence of each target key."""

    inputs: Ints  # the sorted source keys that have a vector
    outputs: Ints  # the sorted target keys that have a vector; all others share one more
    input_vectors: Floats  # [inputs, rank]
    output_vectors: Floats  # [outputs + 1, rank]
    biases: Floats
    priors: Floats  # the log-odds that a bag holds each output

    @classmethod
    def fit(cls, source: Bags, target: Bags, seed: int) -> "BagModel":
        """Fit the model to pairs of bags by Adam, with a learning rate that falls linearly to 0."""
        import torch  # translating does without it

        from induce.scorers.rerank.adam import Adam

        # Each bag as a set of row numbers.
        inputs, outputs = source.frequent(_MOST_INPUTS, _LEAST_COUNT), target.frequent(_MOST_OUTPUTS, 2)
        size = len(outputs) + 1
        given, given_offsets = source.as_sets(find_sorted(inputs, source.keys), len(inputs))
        held, held_offsets = target.as_sets(find_sorted(outputs, target.keys) % size, size)

        # The biases start at the priors.
        counts = np.bincount(held, minlength=size)
        priors = np.log((counts + 0.5) / (target.size - counts + 0.5))
        generator = np.random.default_rng(seed)
        starts = (generator.normal(0, 0.05, (len(inputs), _RANK)), generator.normal(0, 0.05, (size, _RANK)), priors)
        tables = [torch.tensor(start).float() for start in starts]
        input_vectors, output_vectors, biases = tables
        # Autograd would allocate and clear all of this at each step, of which a batch touches few rows.
        input_gradient = torch.zeros_like(input_vectors)

        def sums(vectors: torch.Tensor, rows: Ints, starts: Ints) -> torch.Tensor:
            return torch.nn.functional.embedding_bag(torch.tensor(rows), vectors, torch.tensor(starts), mode="sum")

        optimiser = Adam(tables)
        order = np.concatenate([generator.permutation(target.size) for _ in range(_EPOCHS)])
        batch = min(max(target.size // 150, 32), 384)
        steps = min(-(-len(order) // batch), _MOST_STEPS)
        for step in progress(range(steps), "Fitting a lexicon", "steps"):
            rows = order[step * batch : (step + 1) * batch]
            sizes = given_offsets[rows + 1] - given_offsets[rows]
            bag, place = ranges(given_offsets[rows], sizes)
            keys = given[place]
            summed = sums(input_vectors, keys, offsets_of(sizes)[:-1])  # [batch, rank]
            logits = torch.nn.functional.linear(summed, output_vectors, biases)  # [batch, outputs + 1]
            # The gradient of the cross-entropy. The floor keeps it clear of denormal numbers, which are slow.
            errors = logits.clamp_(min=-30).sigmoid_()
            row, place = ranges(held_offsets[rows], held_offsets[rows + 1] - held_offsets[rows])
            errors.numpy()[row, held[place]] -= 1
            # torch's sort orders each key's bags as autograd does, so the sums round as autograd's would.
            keys, by_key = (each.numpy() for each in torch.tensor(keys).sort())
            first_of_key = np.flatnonzero(run_starts(keys))
            touched = torch.tensor(keys[first_of_key])
            input_gradient[touched] = sums(errors @ output_vectors, bag[by_key], first_of_key)

            optimiser.step([input_gradient, errors.T @ summed, errors.sum(dim=0)], _RATE * (1 - step / steps))
            input_gradient[touched] = 0
        fitted = [table.half().numpy() for table in tables]
        return cls(inputs, outputs, fitted[0], fitted[1], fitted[2], priors)

    def to_arrays(self) -> Arrays:
        return {name: getattr(self, field.name) for name, field in zip(_STORED_NAMES, fields(self), strict=True)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "BagModel":
        return cls(*(arrays[name] for name in _STORED_NAMES))

    def output_of(self, keys: Ints) -> Ints:
        """Return the index of the output that stands for each target key."""
        return find_sorted(self.outputs, keys) % len(self.biases)

    def all_gains(self, source: Bags) -> Floats:
        """Return the natural logarithm of each output's probability over its prior, given one source bag."""
        given, _ = source.as_sets(find_sorted(self.inputs, source.keys), len(self.inputs))
        summed = self.input_vectors[given].sum(axis=0, dtype=np.float32)
        vectors, prior_costs = self._for_all_gains
        gains: Floats = prior_costs - np.logaddexp(0, -np.einsum("or,r->o", vectors, summed) - self.biases)
        return gains

    @cached_property
    def _for_all_gains(self) -> tuple[Floats, Floats]:
        return self.output_vectors.astype(np.float32), np.logaddexp(0, -self.priors)

    def scores(self, source: Bags, target: Bags, source_bag: Ints) -> Floats:
        """Return the gain and the odds of each target bag, given the source bag that `source_bag` names.

        The gain adds, for each key, log10 of its probability over its prior. The odds add the log10 odds of each
        distinct key, which gives the log-probability of the set, less a constant.
        """
        given, offsets = source.as_sets(find_sorted(self.inputs, source.keys), len(self.inputs))
        summed = np.array([self.input_vectors[given[i:j]].sum(axis=0, dtype=np.float32) for i, j in pairwise(offsets)])

        # One logit for each distinct pair of a source bag and an output.
        size = len(self.biases)
        cells = source_bag[target.bag] * size + self.output_of(target.keys)
        cells, cell = np.unique(cells, return_inverse=True)
        bag, output = np.divmod(cells, size)
        logits = (summed[bag] * self.output_vectors[output]).sum(axis=1, dtype=np.float64) + self.biases[output]

        gains = np.logaddexp(0, -self.priors[output]) - np.logaddexp(0, -logits)
        held, bounds = target.as_sets(cell, len(cells))
        odds = np.bincount(np.arange(target.size).repeat(np.diff(bounds)), logits[held], target.size)
        scores: Floats = np.stack([np.bincount(target.bag, gains[cell], target.size), odds]) / np.log(10)
        return scores
