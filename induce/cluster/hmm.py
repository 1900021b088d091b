"""A bigram hidden Markov model of the words, fitted by EM (Baum-Welch).

    P(words, states) = prod_t P(state_t | state_{t-1}) * P(word_t | state_t)

EM starts from hard word classes, and is then free to give a word different states in different contexts.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from induce.cluster.backend import Backend
from induce.cluster.checkpoint import State
from induce.cluster.fit import Seeds
from induce.cluster.hmm_blocks import own_blocks
from induce.cluster.tagger import HmmStates
from induce.corpus.text.exchange import word_classes
from induce.corpus.text.signatures import SignatureVocabulary
from induce.corpus.text.text import Text

_LEAK = 0.02  # the fraction of each word's count that is first spread over all states
_SMOOTHING = 1e-7


class Hmm:
    """A batch of restarts of a bigram HMM. Rare words become their signatures, and states never outnumber words."""

    def __init__(self, text: Text, states: int, seeds: Seeds, backend: Backend, reserved: int = 0) -> None:
        """Start each restart from word classes. `reserved` counts the caller's own 32-bit values on the device."""
        self._vocabulary = SignatureVocabulary.of(text)
        self._text = text = self._vocabulary.spell(text)
        self._asked_states, words = states, len(text.vocabulary)
        self._states = states = min(states, words)
        # Posteriors exist for one block at a time. All else stays on the device, and is counted here as rows.
        indices, columns = (28 + 2 * len(seeds)) * len(text.tokens) + reserved, len(seeds) * states
        replace(backend, block_edges=None).with_room(0, 16 * words + indices // columns, 0, 0, columns)
        backend = backend.checked(states)
        self._tokens = torch.as_tensor(text.tokens, dtype=torch.int64, device=backend.device)

        self._blocks = own_blocks(text, len(seeds), states, backend)
        self._shard, self._dtype = backend.shard, backend.dtype

        # Each restart starts from the counts of its own word classes.
        frequency = np.bincount(text.tokens, minlength=words)
        left, right, counts = text.bigrams()
        emitted, followed = np.zeros((len(seeds), words, states)), np.ones((len(seeds), states + 1, states + 1))
        for restart, seed in enumerate(seeds):
            classes = np.append(word_classes(text, states, seed), states)
            emitted[restart] = frequency[:, None] * (_LEAK / states + (classes[:-1, None] == np.arange(states)))
            np.add.at(followed[restart], (classes[left], classes[right]), counts)
        # Expected emissions, [restarts, words, states], and transitions, [restarts, states + 1, states + 1].
        self._emitted, self._followed = (torch.as_tensor(table, device=backend.device) for table in (emitted, followed))
        self.step()

    def step(self) -> None:
        self.e_step(self.m_step())

    def m_step(self) -> Tensor:
        """Normalise the expected counts. Each word's emissions are divided by their maximum, which is returned."""
        emissions, transitions = self._emitted + _SMOOTHING, self._followed + _SMOOTHING
        emissions /= emissions.sum(dim=1, keepdim=True)
        peaks = emissions.amax(dim=2, keepdim=True)
        self._emissions = (emissions / peaks).to(self._dtype)
        self._transitions = (transitions / transitions.sum(dim=2, keepdim=True)).to(self._dtype)
        return peaks

    def e_step(self, peaks: Tensor) -> None:
        """Run forward-backward, for the expected counts and the most probable state of each token."""
        restarts = len(self._emitted)
        self._emitted, self._followed = torch.zeros_like(self._emitted), torch.zeros_like(self._followed)
        self._likelihood, self._entropy = self._emitted.new_zeros(2, restarts)
        self._tags = self._tokens.new_zeros(restarts, len(self._tokens))
        for block in self._blocks:
            posteriors, likelihood = block.expect(self._emissions, self._transitions, self._followed)
            self._likelihood += likelihood
            terms = posteriors * posteriors.clamp_(min=1e-30).log()  # [restarts, tokens, states]
            self._entropy -= terms.sum(dim=2).sum(dim=1)
            self._tags[:, block.positions] = posteriors.max(dim=2).indices
            block.add_to(self._emitted, posteriors)

        sums = self._emitted, self._followed, self._likelihood, self._entropy, self._tags
        self._emitted, self._followed, self._likelihood, self._entropy, self._tags = map(self._shard.sum, sums)
        self._likelihood += peaks[:, self._tokens, 0].log().sum(dim=1)

    def state(self) -> State:
        return State({"emitted": self._emitted, "followed": self._followed})

    def tagger(self, restart: int) -> HmmStates:
        """Return one restart's parameters as an annotator of new text."""
        emissions, transitions = (table[restart].cpu().numpy() for table in (self._emissions, self._transitions))
        return HmmStates(self._vocabulary, emissions, transitions, f"state{self._asked_states}")
