"""Scores of induced labels Z against the categories S of parse trees.

conditional_entropy    H(S|Z) in bits, over the spans that are constituents. Most of those are single words.
many_to_one, v_measure in percent, over the same spans.
phrase_entropy         H(S|Z) in bits, over the spans of two words or more that are not a whole sentence.
                       S is the span's SAMT label, so spans that are not constituents count too.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from induce.arrays import Ints
from induce.corpus.syntax import Syntax, samt_categories
from induce.corpus.text.spans import Spans, all_spans
from induce.corpus.text.text import Text
from induce.corpus.treebank import Treebank
from induce.metrics.labels import conditional_entropy, contingency, many_to_one, v_measure


@dataclass(frozen=True, eq=False)
class GoldCategories:
    """The gold syntactic categories of some spans, computed once to score any number of labellings."""

    constituent: Ints  # for each span, an index into `Syntax.names`; -1 if it is not a constituent
    phrase: Ints  # for each span, the number of its SAMT label; -1 if phrase entropy leaves it out

    @classmethod
    def of(cls, text: Text, spans: Spans, syntax: Syntax) -> "GoldCategories":
        """Look up spans of `text` in its trees. Sentences with no tree are left unscored."""
        whole_sentence = spans.lengths == text.lengths[text.sentence_of(spans.start)]
        parsed = syntax.tags[spans.start] >= 0
        counted = (spans.lengths > 1) & ~whole_sentence & parsed
        phrase = np.full(len(counted), -1, np.int32)
        if (syntax.constituents.lengths > 1).any():  # tags alone say nothing of phrases
            phrase[counted] = samt_categories(spans[counted], syntax).labels
        return cls(syntax.category_of(spans), phrase)

    def scores(self, labels: Ints) -> dict[str, float]:
        """Score a labelling of the spans. A score is omitted if no span counts towards it.

        `scored_occurrences` is the number of constituents.
        """
        table = contingency(self.constituent, labels)
        scores = scores_of(table, contingency(self.phrase, labels))
        return scores | {"scored_occurrences": int(table.sum())} if table.any() else scores


def scores_of(constituents: Ints, phrases: Ints) -> dict[str, float]:
    """Return the scores of two contingency tables: labels against constituents' categories, and against SAMT labels."""
    scores: dict[str, float] = {}
    if constituents.any():
        scores["conditional_entropy"] = conditional_entropy(constituents)
        scores["many_to_one"] = many_to_one(constituents)
        scores["v_measure"] = v_measure(constituents)
    if phrases.any():
        scores["phrase_entropy"] = conditional_entropy(phrases)
    return scores


def treebank_scores(treebank: Treebank, max_length: int, label: Callable[[Text, Spans], Ints]) -> dict[str, float]:
    """Label every span of up to `max_length` words in a treebank with the function `label`, and return the scores.

    With a `max_length` of 1 on CoNLL-U, `many_to_one` is the usual accuracy over all words' UPOS tags.
    """
    spans = all_spans(treebank.text, max_length)
    gold = GoldCategories.of(treebank.text, spans, treebank.syntax)
    return gold.scores(label(treebank.text, spans))
