"""Labels from a hidden Markov model of the words (hmm.py), which has more states than there are labels.

After each iteration the states are merged into labels, once for single words and once for longer phrases, which take
the state of their first or last word (the anchor). Whole sentences have a label of their own.

States are merged where their words fall into the same classes in a dozen separate clusterings. A single clustering
makes arbitrary choices, but a choice that most clusterings share is seldom arbitrary.
"""

import numpy as np
import torch
from torch import Tensor

from induce.arrays import Ints
from induce.cluster.backend import Backend
from induce.cluster.fit import Seeds, Snapshot
from induce.cluster.hmm import Hmm
from induce.cluster.merging import cross_counts, merge
from induce.cluster.tagger import PHRASE, SENTENCE, WORD, Tagger, span_kinds
from induce.corpus.text.exchange import word_classes
from induce.corpus.text.spans import Phrases, Spans
from induce.corpus.text.text import Text
from induce.graph.headedness import is_head_final
from induce.graph.view import context_words

_CLUSTERINGS = (12, 16, 20, 24, 32, 48) * 2  # the number of word classes in each clustering
_LEAST_STATES = 48
_WORD_SHARE = 0.76  # the fraction of the labels that go to single words


class BestLabels(Hmm):
    """An HMM whose states are merged into phrase labels. It labels occurrences, and reports nats for each token."""

    reads_text = True

    def __init__(self, phrases: Phrases, clusters: int, seeds: Seeds, backend: Backend, edge: str = "auto") -> None:
        self._clusters, spans = clusters, phrases.spans
        super().__init__(phrases.text, max(_LEAST_STATES, 2 * clusters), seeds, backend, 16 * len(spans.start))
        text = self._text

        # What merging needs: each span's kind and anchor word, the clusterings, and the classes around single words.
        kinds = span_kinds(text, spans)
        self._by_last_word = is_head_final(phrases.text) if edge == "auto" else edge == "last"
        anchors = spans.end - 1 if self._by_last_word else spans.start
        self._classes = [word_classes(text, size, (seeds[0][0], 0, n)) for n, size in enumerate(_CLUSTERINGS, 1)]
        single = Spans(spans.start[kinds == WORD], spans.end[kinds == WORD])
        classed = Text([], self._classes[4][text.tokens], text.offsets)
        arrays = kinds, anchors, context_words(classed, single, phrases.window).T
        self._kinds, self._anchors, self._neighbours = (
            torch.as_tensor(array, dtype=torch.int64, device=backend.device) for array in arrays
        )

    def _merged(self, restart: int) -> Tensor:
        """Return the label of each kind of span and HMM state, as [kinds, states].

        Occurrences are counted on the device, and states are merged on the host.
        """
        state, word = self._tags[restart][self._anchors], self._tokens[self._anchors]
        for_words = max(1, min(round(_WORD_SHARE * self._clusters), self._clusters - 1))
        for_phrases = max(1, self._clusters - for_words - 1)
        labels = np.empty((3, self._states), np.int32)

        def counted(values: Tensor, state: Tensor) -> tuple[Ints, Ints, Ints]:
            keys, counts = (
                each.cpu().numpy() for each in torch.unique(values * self._states + state, return_counts=True)
            )
            return keys // self._states, keys % self._states, counts

        for kind, groups, first in ((WORD, for_words, 0), (PHRASE, for_phrases, for_words)):
            chosen = self._kinds == kind
            words, states, counts = counted(word[chosen], state[chosen])
            tables = [cross_counts(states, self._states, [classes[words] for classes in self._classes], counts)]
            for neighbour in self._neighbours if kind == WORD else ():
                classes, states, counts = counted(neighbour, state[chosen])
                tables.append(cross_counts(states, self._states, [classes], counts))
            labels[kind] = first + merge(np.hstack(tables), groups)
        labels[SENTENCE] = self._clusters - 1
        return torch.as_tensor(labels.clip(max=self._clusters - 1), device=state.device)

    def snapshot(self) -> Snapshot:
        labels = torch.stack(
            [self._merged(restart)[self._kinds, tags[self._anchors]] for restart, tags in enumerate(self._tags)]
        )
        return Snapshot.of(len(self._tokens), self._likelihood, self._likelihood, self._entropy, labels)

    def labeller(self, restart: int) -> Tagger:
        hmm, labels = self.tagger(restart), self._merged(restart).cpu().numpy()
        return Tagger(hmm.vocabulary, hmm.emissions, hmm.transitions, labels, self._by_last_word)
