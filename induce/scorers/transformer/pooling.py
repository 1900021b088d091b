"""A Transformer in reranking: its own translations join a decoder's k-best list, and it scores them all.

The decoder has no derivation for an added translation, which therefore takes the features of the decoder's nearest one,
by edit distance. Three more features say how the two differ.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from induce.decode.extra_phrases import ExtraPhrases
from induce.decode.search import MAX_PIECE, NBest, in_groups
from induce.decode.source_context import Guard
from induce.scorers.transformer.hypotheses import Hypothesis, as_nbest, faithful
from induce.scorers.transformer.model import TRANSFORMER, Transformer

_SEARCHED_TOGETHER = 1000  # source words


@dataclass(frozen=True, eq=False)
class Pooling:
    """Adds a Transformer's translations and features to k-best lists.

    Attributes:
        starting_weights: The features, in the order of their columns. `Transformer` is the log10 probability of the
            decoder's translation, or of the nearest. An added one is `Pooled`, is `PooledEdits` words away from that,
            and has a log10 probability that is higher by `PooledGain`. That has a weight of its own because a model
            overrates what its own search finds.
    """

    model: Transformer
    beam: int
    guard: Guard | None
    starting_weights: ClassVar = {TRANSFORMER: 7.0, "Pooled": -3.0, "PooledEdits": -5.0, "PooledGain": 2.0}

    def pooled(
        self, sentences: Iterable[Sequence[str]], lists: Iterable[NBest], extra: ExtraPhrases
    ) -> Iterator[NBest]:
        """Yield each sentence's list with the added translations last, and with this class's features after its own."""
        for group in in_groups(zip(sentences, lists, strict=True), lambda pair: len(pair[0]), _SEARCHED_TOGETHER):
            # It does not know a memory's fuzzy matches, so it adds nothing that could undo those.
            searched = [] if extra.fuzzy else [tuple(own) for own, nbest in group if _is_scored(own, nbest)]
            found = dict(zip(searched, self.model.translate(searched, self.beam, extra.terms), strict=True))
            for sentence, nbest in group:
                yield self._pooled(sentence, nbest, found.get(tuple(sentence), []), extra)

    def _pooled(self, sentence: Sequence[str], nbest: NBest, found: list[Hypothesis], extra: ExtraPhrases) -> NBest:
        size = len(nbest.translations)
        if not _is_scored(sentence, nbest):
            return replace(nbest, features=np.pad(nbest.features, ((0, 0), (0, len(self.starting_weights)))))
        found = [each for each in found if each.words not in nbest.translations]
        found = faithful(sentence, found, self.guard, extra.terms)
        edits = cdist([each.words for each in found], nbest.translations, scorer=Levenshtein.distance)
        nearest = edits.argmin(axis=1)

        scores = self.model.log_probabilities(sentence, nbest.translations, extra.terms)
        gains = np.array([each.log_probability for each in found]) - scores[nearest]
        own = np.column_stack([nbest.features, scores, np.zeros((size, 3))])
        features = np.column_stack([own[nearest, :-3], np.ones(len(found)), edits.min(axis=1), gains])
        added = as_nbest(found, 0, len(sentence), features)
        return NBest(
            nbest.translations + added.translations,
            np.vstack([own, features]),
            np.append(nbest.scores, nbest.scores[nearest]),
            nbest.sources + added.sources,
            nbest.trees + added.trees,
        )


def _is_scored(sentence: Sequence[str], nbest: NBest) -> bool:
    """Return whether a sentence has a translation, and was searched whole. Attention's memory is quadratic in it."""
    return bool(nbest.translations) and 0 < len(sentence) <= MAX_PIECE
