"""Example-based features: how well the training examples of a phrase pair suit the input."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from induce.arrays import Floats, Ints, find_sorted
from induce.corpus.text.similarity import SimilaritySearch
from induce.corpus.text.spans import Spans
from induce.decode.features.interface import Applications, BuiltInFeature, Rules
from induce.grammar.phrase_table import AFTER, BEFORE, WITHIN, PhraseTable, context_keys, neighbour_words

_CLOSEST = 8  # training sentences


@dataclass(frozen=True, eq=False)
class ExampleFeatures(BuiltInFeature):
    """Features that score a phrase pair by the training sentences that it was seen in.

    LeftContext and RightContext are 1 if one of those sentences has the input's word on that side of the phrase.

    With `similarity`, two more scores look at the training sentences that are closest to the input. BestExample is
    the similarity of the closest one that has the pair, and CloseExamples is the share of their summed similarity
    that those with the pair have. Both count once for each source word.
    """

    similarity: SimilaritySearch | None = None

    @property
    def starting_weights(self) -> dict[str, float]:
        """A weight of 0 for each feature. The systems that use these features supply their own starting weights."""
        names = ["LeftContext", "RightContext", *(["BestExample", "CloseExamples"] if self.similarity else [])]
        return dict.fromkeys(names, 0.0)

    def prepare(self, sentence: Sequence[str]) -> Floats | None:
        """Return [closest training sentences, 2]: the index and the similarity of each. Spare rows are 0."""
        if not self.similarity:
            return None
        closest = self.similarity.closest(sentence, _CLOSEST)
        return np.array(closest + [(0, 0.0)] * (_CLOSEST - len(closest)))

    def prepare_rules(self, rules: Rules) -> PhraseTable | None:
        return rules.table

    def score(self, applications: Applications) -> Floats:
        table: PhraseTable = applications.rule_data
        sources, targets = (keys[applications.rule] for keys in table.context_pairs)

        def seen(role: int, values: Ints) -> Floats:
            """Return 1 where a pair was seen with the word BEFORE or AFTER it, or WITHIN the sentence."""
            keys = context_keys(sources, targets, role, values)
            return (find_sorted(table.contexts, keys) >= 0).astype(np.float64)

        text = table.as_in_contexts(applications.sentences.numbered_as(table.source), 0)
        shift = text.offsets[applications.sentence]
        before, after = neighbour_words(text, Spans(shift + applications.span.start, shift + applications.span.end))
        contexts = np.stack([seen(BEFORE, before), seen(AFTER, after)])
        if not self.similarity:
            return contexts

        examples, similarity = applications.sentence_data[applications.sentence].T  # [closest sentences, applications]
        with_pair = similarity * seen(WITHIN, examples)
        shares = with_pair.sum(axis=0) / similarity.sum(axis=0).clip(min=1)
        lengths = applications.span.lengths
        return np.vstack([contexts, with_pair.max(axis=0) * lengths, shares * lengths])
