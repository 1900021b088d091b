"""The network of the neural joint model, in torch.

A bidirectional LSTM encodes the source. Another LSTM reads each target word with the state of its source word, and
predicts the next source position from that word's state, the jump to it, and whether it has been used.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from induce.arrays import Arrays, Floats, Ints, pieces, run_starts
from induce.corpus.text.text import Text
from induce.progress import progress
from induce.scorers.rerank.adam import Adam
from induce.scorers.rerank.interface import TrainingPairs
from induce.scorers.rerank.pairs import SentencePairs

_EMBEDDING, _HIDDEN, _LONGEST_JUMP = 160, 256, 8
_EPOCHS, _MOST_WORDS, _BATCH_WORDS = 12, 3_000_000, 600  # the second bounds the target words of all epochs together
_RATE, _WARM_UP, _DROPOUT, _LINK_WEIGHT = 0.004, 50, 0.25, 0.5


class Batch(NamedTuple):
    """A padded batch of translations with their sources. Each sentence has one more position, for its end."""

    source: Tensor  # [sentences, source places]: words from 1, with 0 for the end and after it
    backward: Tensor  # [sentences, source places]: the order that reverses each sentence
    is_source: Tensor  # [sentences, source places]
    sentence: Tensor  # [translations]
    target: Tensor  # [translations, target places]: outputs
    affiliation: Tensor  # [translations, target places]: a source place
    is_target: Tensor  # [translations, target places]

    @classmethod
    def of(cls, pairs: SentencePairs, outputs: Ints, translations: Ints, device: torch.device) -> "Batch":
        """Build the batch of some translations. An unaligned word takes the affiliation of the next aligned one."""
        sentences, sentence = np.unique(pairs.sentence[translations], return_inverse=True)
        source, is_source = _padded(pairs.source, sentences, pairs.source.tokens + 1, 0)
        target, is_target = _padded(pairs.target, translations, outputs[pairs.target.tokens], 0)
        places, lengths = np.arange(source.shape[1]), pairs.source.lengths[sentences, None]
        backward = np.where(is_source, lengths - places, places)

        link, _ = _padded(pairs.target, translations, pairs.link, -1)
        affiliation = np.where(link >= 0, link - pairs.source.offsets[sentences][sentence, None], lengths[sentence])
        linked = np.where(link >= 0, np.arange(link.shape[1]), link.shape[1] - 1)
        affiliation = np.take_along_axis(affiliation, np.minimum.accumulate(linked[:, ::-1], axis=1)[:, ::-1], axis=1)
        columns = source, backward, is_source, sentence, target, affiliation, is_target
        return cls(*(torch.as_tensor(column, device=device) for column in columns))


def _padded(text: Text, rows: Ints, values: Ints, filler: int) -> tuple[Ints, Ints]:
    """Return some sentences' `values` as a padded table, and a mask of its words and sentence ends."""
    starts, lengths = text.offsets[rows, None], text.offsets[rows + 1, None] - text.offsets[rows, None]
    places = np.arange(lengths.max() + 1)
    table = np.full((len(rows), len(places)), filler, np.int64)
    table[places < lengths] = values[(starts + places)[places < lengths]]
    return table, places <= lengths


class JointNetwork(nn.Module):
    """The joint model's network, given the sizes of its two vocabularies. The output layer is tied to the embedding."""

    def __init__(self, sources: int, outputs: int) -> None:
        super().__init__()
        self.source, self.target = nn.Embedding(sources, _EMBEDDING), nn.Embedding(outputs, _EMBEDDING)
        self.rightward, self.leftward = (nn.LSTM(_EMBEDDING, _HIDDEN // 2, batch_first=True) for _ in range(2))
        self.decoder = nn.LSTM(_EMBEDDING + _HIDDEN, _HIDDEN, batch_first=True)
        self.pointer, self.jumps = nn.Linear(_HIDDEN, _HIDDEN), nn.Linear(_HIDDEN, 2 * (2 * _LONGEST_JUMP + 1))
        self.word, self.bias = nn.Linear(3 * _HIDDEN, _EMBEDDING), nn.Parameter(torch.zeros(outputs))
        self.own = nn.Linear(_EMBEDDING, _HIDDEN, bias=False)
        for table in (self.source, self.target):
            nn.init.normal_(table.weight, std=0.1)

    @classmethod
    def of(cls, weights: Arrays) -> "JointNetwork":
        with torch.random.fork_rng([]):
            network = cls(len(weights["source.weight"]), len(weights["target.weight"]))
        network.load_state_dict({name: torch.tensor(table) for name, table in weights.items()})
        return network.eval()

    def forward(self, batch: Batch) -> Tensor:
        """Return [2, translations]: the log-probability of the words, and of the affiliations."""
        # Read the source.
        embedded = self._dropout(self.source(batch.source))
        leftward = _at(self.leftward(_at(embedded, batch.backward))[0], batch.backward)
        states = torch.cat([self.rightward(embedded)[0], leftward], dim=2) + self.own(embedded)
        states = self._dropout(states).index_select(0, batch.sentence)  # [translations, source places, hidden]

        # Read the translation so far.
        attended = _at(states, batch.affiliation)  # [translations, target places, hidden]
        read = torch.cat([self._dropout(self.target(batch.target)), attended], dim=2)
        history = self._dropout(self.decoder(functional.pad(read, (0, 0, 1, -1)))[0])

        # Predict the source position. The last two tensors are [translations, target places, source places].
        places = torch.arange(states.shape[1], device=states.device)
        before = functional.pad(batch.affiliation, (1, -1), value=-1)
        is_used = (before[..., None] == places).cumsum(dim=1) > 0
        jump = (places - before[..., None]).clamp(-_LONGEST_JUMP, _LONGEST_JUMP) + _LONGEST_JUMP
        by_state = self.pointer(history) @ states.mT / math.sqrt(_HIDDEN)
        scores = by_state + self.jumps(history).gather(2, 2 * jump + is_used)
        pointed = scores.masked_fill(~batch.is_source[batch.sentence, None], -math.inf).log_softmax(dim=2)
        of_links = pointed.gather(2, batch.affiliation[..., None])[..., 0]

        # Predict the target word.
        hidden = self.word(torch.cat([history, attended, pointed.exp() @ states], dim=2)[batch.is_target]).tanh()
        logits = functional.linear(self._dropout(hidden), self.target.weight, self.bias)
        costs = functional.cross_entropy(logits, batch.target[batch.is_target], reduction="none")
        of_words = torch.zeros_like(of_links).masked_scatter(batch.is_target, -costs)
        return (torch.stack([of_words, of_links]) * batch.is_target).sum(dim=2)

    def _dropout(self, values: Tensor) -> Tensor:
        """Apply dropout during training. torch's own is several times as slow on a CPU."""
        return values * ((torch.rand_like(values) > _DROPOUT) / (1 - _DROPOUT)) if self.training else values

    def log_probabilities(self, pairs: SentencePairs, outputs: Ints) -> Floats:
        """Run `forward` on one sentence's translations at a time, so that no sentence affects another."""
        rows, device = np.arange(len(pairs.target)), self.bias.device
        groups = np.split(rows, np.flatnonzero(run_starts(pairs.sentence))[1:])
        parts = (group[part] for group in groups for part in pieces(pairs.target.lengths[group] + 1, 10 * _BATCH_WORDS))
        with torch.inference_mode(), _one_thread():
            return np.hstack([self(Batch.of(pairs, outputs, part, device)).numpy() for part in parts], dtype=np.float64)


def _at(states: Tensor, places: Tensor) -> Tensor:
    """Return each row's states at the given positions."""
    rows, length, width = states.shape
    flat = places + length * torch.arange(rows, device=places.device)[:, None]
    return states.reshape(-1, width).index_select(0, flat.ravel()).view(rows, -1, width)


@contextmanager
def _one_thread() -> Iterator[None]:
    """Run torch on one thread, since the rounding of its sums depends on the number of threads."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def fit_network(training: TrainingPairs, outputs: Ints) -> Arrays:
    """Fit the network by Adam on the run's device, in batches of like length, and return its weights."""
    pairs, device, generator = training.pairs, torch.device(training.device), np.random.default_rng(training.seed)
    lengths, batches = pairs.target.lengths + 1, list[Ints]()
    for _ in range(min(_EPOCHS, max(1, round(_MOST_WORDS / lengths.sum())))):
        order = (lengths + pairs.source.lengths / 2 + 2 * generator.random(len(lengths))).argsort()
        own = [order[part] for part in pieces(lengths[order], _BATCH_WORDS)]
        batches += [own[number] for number in generator.permutation(len(own))]
    with torch.random.fork_rng([device] if device.type == "cuda" else []), _one_thread():
        torch.manual_seed(training.seed)
        network = JointNetwork(len(pairs.source.vocabulary) + 1, int(outputs.max()) + 1).to(device)
        optimiser = Adam(list(network.parameters()))
        for step, rows in enumerate(progress(batches, "Fitting the joint model", "steps")):
            of_words, of_links = network(Batch.of(pairs, outputs, rows, device)).sum(dim=1)
            rate = _RATE * min((step + 1) / _WARM_UP, 1) * (1 - step / len(batches))
            optimiser.minimise(-(of_words + _LINK_WEIGHT * of_links) / _BATCH_WORDS, rate)
    return {name: table.cpu().numpy() for name, table in network.state_dict().items()}
