"""Labels from a hidden Markov model of the words, which has more states than there are labels.

    P(words, states) = prod_t P(state_t | state_{t-1}) * P(word_t | state_t)

EM climbs this from word classes, and is then free to give a word different states in different places. After each
iteration the states are merged into labels, once for single words and once for longer phrases, which take the
state of one edge word. Whole sentences have a label of their own.

States are merged where their words fall into the same classes in a dozen separate clusterings. One clustering
makes arbitrary choices; what most of them agree on is seldom one.
"""

from dataclasses import dataclass

import numpy as np
import torch

from induce.arrays import Ints, offsets_of
from induce.cluster.backend import Backend
from induce.cluster.fit import Seeds, Snapshot
from induce.cluster.merging import cross_counts, merge
from induce.cluster.tagger import PHRASE, SENTENCE, WORD, Tagger, blocks_of, forward_backward, span_kinds
from induce.corpus.phrases import Spans
from induce.corpus.text import Text
from induce.graph.exchange import bigrams, word_classes
from induce.graph.spellings import Spellings
from induce.graph.view import context_words
from induce.metrics.labels import entropy

_CLUSTERINGS = (12, 16, 20, 24, 32, 48) * 2  # their numbers of classes
_LEAST_STATES = 48
_WORD_SHARE = 0.76  # of the labels
_LEAK = 0.02  # of each word's count, which starts in other states than its class
_SMOOTHING = 1e-7
_BLOCK_ENTRIES = {"cpu": 2**20, "cuda": 2**26}


@dataclass(frozen=True, eq=False)
class Phrases:
    """Occurrences in one language."""

    text: Text
    spans: Spans
    window: int = 1


class BestLabels:
    """Labels are for each occurrence, and figures for each word of the text."""

    def __init__(self, phrases: Phrases, clusters: int, seeds: Seeds, backend: Backend, edge: str = "auto") -> None:
        self._spellings = Spellings.of(phrases.text)
        self._text = text = self._spellings.spell(phrases.text)
        self._clusters, words, spans = clusters, len(text.vocabulary), phrases.spans
        self._states = states = min(max(_LEAST_STATES, 2 * clusters), words)
        backend.require_room(16 * words, len(text.tokens), len(seeds), states)
        self._kinds = span_kinds(text, spans)
        self._by_last_word = ends_mark_phrases(phrases.text) if edge == "auto" else edge == "last"
        self._anchors = spans.end - 1 if self._by_last_word else spans.start
        self._classes = [word_classes(text, size, (seeds[0][0], 0, n)) for n, size in enumerate(_CLUSTERINGS, 1)]
        single = Spans(spans.start[self._kinds == WORD], spans.end[self._kinds == WORD])
        classed = Text([], self._classes[4][text.tokens], text.offsets)
        self._neighbours = list(context_words(classed, single, phrases.window).T)

        tokens = _BLOCK_ENTRIES[backend.device.type] // states
        self._blocks = [torch.as_tensor(block, device=backend.device) for block in blocks_of(text, tokens)]
        self._tokens = torch.as_tensor(text.tokens, dtype=torch.int64, device=backend.device)
        self._dtype = backend.dtype
        frequency, (left, right, counts) = np.bincount(text.tokens, minlength=words), bigrams(text)
        emitted, followed = np.zeros((len(seeds), words, states)), np.ones((len(seeds), states + 1, states + 1))
        for restart, seed in enumerate(seeds):
            classes = np.append(word_classes(text, states, seed), states)
            emitted[restart] = frequency[:, None] * (_LEAK / states + (classes[:-1, None] == np.arange(states)))
            np.add.at(followed[restart], (classes[left], classes[right]), counts)
        # Expected counts: [restarts, words, states], and [restarts, states + 1, states + 1].
        self._emitted, self._followed = (torch.as_tensor(table, device=backend.device) for table in (emitted, followed))
        self.step()

    def step(self) -> None:
        """An M-step, and then an E-step, whose posteriors the labels come from."""
        emissions, transitions = self._emitted + _SMOOTHING, self._followed + _SMOOTHING
        emissions /= emissions.sum(dim=1, keepdim=True)
        peaks = emissions.amax(dim=2, keepdim=True)
        self._emissions = (emissions / peaks).to(self._dtype)
        self._transitions = (transitions / transitions.sum(dim=2, keepdim=True)).to(self._dtype)
        self._emitted, self._followed = torch.zeros_like(emissions), torch.zeros_like(transitions)
        self._likelihood = peaks[:, self._tokens, 0].log().sum(dim=1)
        self._entropy = torch.zeros_like(self._likelihood)
        self._tags = self._tokens.new_empty(len(emissions), len(self._tokens))
        for positions in self._blocks:
            words = self._tokens[positions]
            emitted = torch.stack([table[words] for table in self._emissions], dim=1)
            posteriors, scales, pairs = forward_backward(emitted, self._transitions)  # [length, restarts, ...]
            self._likelihood += torch.stack(scales).log().sum(dim=(0, 2, 3), dtype=torch.float64)
            self._entropy -= (posteriors * posteriors.clamp_(min=1e-30).log()).sum(dim=3).sum(dim=(0, 2))
            self._followed[:, :-1, :-1] += pairs
            self._followed[:, -1, :-1] += posteriors[0].sum(dim=1)
            self._followed[:, :-1, -1] += posteriors[-1].sum(dim=1)
            self._tags[:, positions] = posteriors.max(dim=3).indices.transpose(0, 1)
            for restart, counts in enumerate(self._emitted):
                counts.index_add_(0, words.ravel(), posteriors[:, restart].double().flatten(0, 1))

    def _merged(self, restart: int) -> tuple[Ints, Ints]:
        """The label of each kind and state, and the state of each occurrence."""
        state, word = self._tags[restart].cpu().numpy()[self._anchors], self._text.tokens[self._anchors]
        for_words = max(1, min(round(_WORD_SHARE * self._clusters), self._clusters - 1))
        for_phrases = max(1, self._clusters - for_words - 1)
        labels = np.empty((3, self._states), np.int32)
        for kind, groups, first in ((WORD, for_words, 0), (PHRASE, for_phrases, for_words)):
            chosen = self._kinds == kind
            pairs, counts = np.unique(word[chosen] * np.int64(self._states) + state[chosen], return_counts=True)
            classes = [clustering[pairs // self._states] for clustering in self._classes]
            table = cross_counts(pairs % self._states, self._states, classes, counts)
            if kind == WORD:
                table = np.hstack([table, cross_counts(state[chosen], self._states, self._neighbours)])
            labels[kind] = first + merge(table, groups)
        labels[SENTENCE] = self._clusters - 1
        return labels.clip(max=self._clusters - 1), state

    def snapshot(self) -> Snapshot:
        labels = np.stack([table[self._kinds, state] for table, state in map(self._merged, range(len(self._tags)))])
        return Snapshot.of(len(self._tokens), self._likelihood, self._likelihood, self._entropy, torch.tensor(labels))

    def labeller(self, restart: int) -> Tagger:
        emissions, transitions = (table[restart].cpu().numpy() for table in (self._emissions, self._transitions))
        return Tagger(self._spellings, emissions, transitions, self._merged(restart)[0], self._by_last_word)


def ends_mark_phrases(text: Text) -> bool:
    """Whether sentences vary less in their last two words than in their first two, punctuation aside.

    Function words are few, and tell a phrase's category. Some languages put them first, and some last.
    """
    is_word = np.array([any(map(str.isalnum, word)) for word in text.vocabulary])[text.tokens]
    words, bounds = text.tokens[is_word], offsets_of(is_word)[text.offsets]
    long = np.diff(bounds) >= 4
    starts, ends = bounds[:-1][long], bounds[1:][long]
    first, last = (sum(entropy(np.bincount(words[at + step])) for step in (0, 1)) for at in (starts, ends - 2))
    return last < first
