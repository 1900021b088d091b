"""Training one grammar by gradient ascent on the log of its trees' total weight.

objective = log sum_t P(t, sentence) * exp(sum of the scores of t's spans)

With scores of 0 this is the likelihood. With others it is parse-focusing (Park and Kim, 2024).
"""

import numpy as np
import torch
from torch import Tensor

from induce.arrays import Floats, Ints, Mask
from induce.cluster.backend import Backend
from induce.cluster.gpus import on_device
from induce.cluster.pcfg import bracketed, inside
from induce.cluster.pcfg.lexicon import Lexicon
from induce.cluster.pcfg.network import Network, Tables
from induce.cluster.pcfg.parser import Parser
from induce.corpus.text.text import Text

LEARNING_RATE = 0.04  # high, since embeddings are all that is learnt, and are normalised
_WARM_UP_STEPS = 20
_DECAY = 1 / 3  # the last part of training, in which the rate falls to 0


class Learner:
    """A grammar over the terminals of a text, with its optimiser. No step waits for the device."""

    def __init__(
        self, text: Text, nonterminals: int, min_count: int, seed: tuple[int, ...], backend: Backend, steps: int
    ) -> None:
        """Start a grammar for a `normalised` text, to be trained for `steps` steps."""
        self.lexicon, self._backend, self._steps = Lexicon.fit(text, min_count, seed), backend, steps
        self.nonterminals = nonterminals
        features = self.lexicon.features(text, seed)
        self._network = Network(nonterminals, features, self.lexicon.frequencies, seed, backend.device)
        self._parameters = self._network.embeddings
        self._adam = torch.optim.Adam(self._parameters.values(), lr=0.0, betas=(0.75, 0.999), fused=True)
        for parameter in self._parameters.values():
            parameter.grad = torch.zeros_like(parameter)
        self._adam.step()  # changes nothing, but makes the state that a checkpoint restores into

    def step(self, number: int, sentences: Text, *, scores: Floats | None = None, trees: Mask | None = None) -> Tensor:
        """Take step `number`, from 0, on some sentences of training words. Return their objective for each token.

        Give either `scores`, with one for each span, or `trees`, which marks the spans of the only tree that counts for
        each sentence. The objective is relative to a unigram model of the terminals.
        """
        rate = min(1, (number + 1) / _WARM_UP_STEPS, (1 - number / self._steps) / _DECAY)
        self._adam.param_groups[0]["lr"] = LEARNING_RATE * rate
        with inside.flushed_denormals():
            objective = self._log_weight(sentences, scores, trees) / len(sentences.tokens)
            self._adam.zero_grad()
            torch.autograd.backward(-objective)
            self._adam.step()
        return objective.detach()

    def _log_weight(self, sentences: Text, scores: Floats | None, trees: Mask | None) -> Tensor:
        tables, lengths = self._network.tables(), sentences.lengths
        alone = self.lexicon.of_words[sentences.tokens[sentences.offsets[:-1][lengths == 1]]]
        total = (tables.emissions.index_select(0, self._sent(alone)) @ tables.root[self.nonterminals :]).log().sum()
        if lengths.max() == 1:
            return total
        batch = self._batch(tables, sentences, scores)
        if trees is None:
            return total + inside.log_likelihood(batch, self._backend.kernel_name)
        return total + bracketed.log_likelihood(batch, trees[_in_long(lengths)])

    @torch.no_grad()
    def marginals(self, sentences: Text) -> Floats:
        """Return the marginal of each span of some sentences of training words."""
        marginals = np.ones(sentences.room.sum(), np.float32)
        if sentences.lengths.max() > 1:
            found = inside.posteriors(self._batch(self._network.tables(), sentences), self._backend.kernel_name)
            marginals[_in_long(sentences.lengths)] = found[1].cpu().numpy()
        return marginals

    def state(self) -> dict[str, Tensor]:
        """Return the live tensors that the next step starts from: the embeddings, and Adam's moments of each."""
        return {
            f"{name}.{part}": tensor
            for name, parameter in self._parameters.items()
            for part, tensor in {"value": parameter.data, **self._adam.state[parameter]}.items()
        }

    @torch.no_grad()
    def parser(self) -> Parser:
        """Return the grammar as it is now."""
        tables = self._network.tables()
        emitted = tables.emissions.T * self._network.log_frequencies.exp()
        sides = tables.rules.T.chunk(2)
        root, left, right, emissions = (each.contiguous().cpu().numpy() for each in (tables.root, *sides, emitted))
        return Parser(self.lexicon, root, left, right, emissions, device=str(self._backend.device))

    def _batch(self, tables: Tables, sentences: Text, scores: Floats | None = None) -> inside.Batch:
        """Return the inside pass's input for the sentences of two words or more. Span scores are 0 unless given."""
        lengths, in_long = sentences.lengths, _in_long(sentences.lengths)
        terminals = self.lexicon.of_words[sentences.tokens[(lengths > 1).repeat(lengths)]]
        emissions, root = tables.emissions.index_select(0, self._sent(terminals)), tables.root[: self.nonterminals]
        own = self._sent((np.zeros(in_long.sum()) if scores is None else scores[in_long]).astype(np.float32))
        return inside.Batch(lengths[lengths > 1], emissions, tables.rules, root, own)

    def _sent(self, array: Ints | Floats) -> Tensor:
        return on_device(array, self._backend.device)


def _in_long(lengths: Ints) -> Ints:
    """Return a mask of the spans that are in a sentence of two words or more."""
    return (lengths > 1).repeat(lengths * (lengths + 1) // 2)
