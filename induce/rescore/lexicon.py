"""Which words a translation should hold, given the whole source sentence. It uses no categories.

    P(the translation holds word e | source) = sigmoid(b_e + u_e . sum of v_k over the source's words and bigrams k)

LexiconGain adds log10 of that over P(it holds e) for each target word. LexiconOdds adds the log10 odds once for each
distinct word, which is the model's log-probability of the set, less a constant.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import numpy as np

from induce.arrays import Floats, Ints, find_sorted, offsets_of, ranges
from induce.corpus.text import Text
from induce.formats.archive import Arrays
from induce.progress import progress
from induce.rescore.pairs import Pairs, neighbours

_RANK = 128
_MOST_CLUES, _LEAST_COUNT = 30_000, 5
_MOST_WORDS = 3000  # the rarer ones share the last output
_EPOCHS, _MOST_STEPS, _RATE = 6, 2000, 0.01


def _clues(text: Text) -> tuple[Ints, Ints]:
    """The sentence and the key of each word and each bigram, those with a sentence's ends too."""
    words, base = text.tokens.astype(np.int64), len(text.vocabulary) + 2
    sentence, last = np.arange(len(text)).repeat(text.lengths), text.room == 1
    keys = [words, (neighbours(text, words, -1, base - 2) + 1) * base + words, (words[last] + 1) * base + base - 1]
    return np.concatenate([sentence, sentence, sentence[last]]), np.concatenate(keys)


def _bags(text: Text, known: Ints) -> tuple[Ints, Ints]:
    """The distinct known clues of each sentence, and the offsets of the sentences among them."""
    sentence, keys = _clues(text)
    clue = find_sorted(known, keys)
    sentence, clue = np.divmod(np.unique((sentence * len(known) + clue)[clue >= 0]), max(len(known), 1))
    return clue, offsets_of(np.bincount(sentence, minlength=len(text)))


@dataclass(frozen=True, eq=False)
class Lexicon:
    STARTING_WEIGHTS: ClassVar = {"LexiconGain": 1.5, "LexiconOdds": 1.0}

    clues: Ints  # sorted keys
    outputs: Ints  # for each target word
    clue_vectors: Floats
    word_vectors: Floats
    biases: Floats
    priors: Floats  # the log-odds that a translation holds each output

    @classmethod
    def fit(cls, pairs: Pairs, classes_of: Callable[[Text, int], Ints], seed: int) -> "Lexicon":
        import torch  # translating does without it

        target, generator = pairs.target, np.random.default_rng(seed)
        keys, counts = np.unique(_clues(pairs.source)[1], return_counts=True)
        known = np.sort(keys[np.argsort(-counts, kind="stable")[: min(_MOST_CLUES, (counts >= _LEAST_COUNT).sum())]])
        clue, offsets = _bags(pairs.source, known)
        ranks = np.argsort(-np.bincount(target.tokens, minlength=len(target.vocabulary)), kind="stable").argsort()
        outputs, size = ranks.clip(max=_MOST_WORDS - 1), min(_MOST_WORDS, len(ranks))
        held = np.bincount(np.unique(pairs.translation * size + outputs[target.tokens]) % size, minlength=size)
        priors = np.log((held + 0.5) / (len(target) - held + 0.5))
        starts = (generator.normal(0, 0.05, (len(known), _RANK)), generator.normal(0, 0.05, (size, _RANK)), priors)
        tables = clue_vectors, word_vectors, biases = [torch.tensor(start).float().requires_grad_() for start in starts]
        optimiser = torch.optim.Adam(tables, _RATE, fused=True)
        order = np.concatenate([generator.permutation(len(target)) for _ in range(_EPOCHS)])
        batch = min(max(len(target) // 150, 32), 384)
        steps = min(-(-len(order) // batch), _MOST_STEPS)
        for step in progress(range(steps), "Fitting the lexicon", "steps"):
            rows = order[step * batch : (step + 1) * batch]
            sizes = offsets[rows + 1] - offsets[rows]
            bags, bounds = torch.tensor(clue[ranges(offsets[rows], sizes)[1]]), torch.tensor(offsets_of(sizes)[:-1])
            summed = torch.nn.functional.embedding_bag(bags, clue_vectors, bounds, mode="sum")
            logits = torch.nn.functional.linear(summed, word_vectors, biases)
            # The gradient of the cross-entropy. The floor keeps it clear of denormal numbers, which are slow.
            slopes = logits.detach().clamp(min=-30).sigmoid_()
            row, position = ranges(target.offsets[rows], target.lengths[rows])
            slopes.numpy()[row, outputs[target.tokens[position]]] -= 1
            optimiser.zero_grad()
            torch.autograd.backward(logits, slopes)
            optimiser.param_groups[0]["lr"] = _RATE * (1 - step / steps)
            optimiser.step()
        fitted = [table.detach().half().numpy() for table in tables]
        return cls(known, outputs, fitted[0], fitted[1], fitted[2], priors)

    def features(self, pairs: Pairs) -> Floats:
        (clue, offsets), size = _bags(pairs.source, self.clues), len(self.biases)
        bags = (self.clue_vectors[clue[start:end]].sum(axis=0, dtype=np.float64) for start, end in pairwise(offsets))
        output = self.outputs[pairs.target.tokens]
        cells, cell = np.unique(pairs.sentence[pairs.translation] * size + output, return_inverse=True)
        sentence, word = np.divmod(cells, size)
        logits = (np.array(list(bags))[sentence] * self.word_vectors[word]).sum(axis=1) + self.biases[word]
        gains = np.logaddexp(0, -self.priors[word]) - np.logaddexp(0, -logits)
        once = np.unique(pairs.translation * size + output, return_index=True)[1]
        totals = pairs.total(pairs.translation, gains[cell]), pairs.total(pairs.translation[once], logits[cell[once]])
        features: Floats = np.stack(totals) / np.log(10)
        return features

    def to_arrays(self) -> Arrays:
        return vars(self)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Lexicon":
        return cls(**arrays)
