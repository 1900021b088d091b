"""Unlabelled bracket scores of trees against a treebank, by the protocol of Kim, Dyer and Rush (2019).

Words whose gold tag is punctuation are removed, and sentences of fewer than two words are left out. A bracket is a span
of two words or more that is not the whole sentence, and counts once however many nodes it has. Gold trees are not
binarised. A sentence in which neither tree has a bracket scores 100.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from induce.formats.treebanks.trees import Tree, is_punctuation_tag, projected

_PROTOCOL = "protocol:kim2019|labels:no|punct:removed|trivial:removed|duplicates:once|minlen:2"
_MOST_CATEGORIES = 12  # whose recall is given

Span = tuple[int, int]


@dataclass(frozen=True)
class Brackets:
    """The brackets of one sentence in a gold tree and in a proposed tree, as spans of its words without punctuation."""

    words: int
    gold: dict[Span, str]  # with the topmost category of each
    proposed: set[Span]

    @classmethod
    def of(cls, gold: Tree, proposed: Tree) -> "Brackets":
        """Compare two trees that have the same leaves."""
        kept = word_positions(gold)
        return cls(len(kept), _brackets(gold, kept), set(_brackets(proposed, kept)))

    @property
    def f1(self) -> float:
        return self.f1_of(self.proposed)

    def f1_of(self, spans: set[Span]) -> float:
        return _f1(len(spans & self.gold.keys()), len(spans), len(self.gold))


def word_positions(gold: Tree) -> list[int]:
    """Return the positions of the leaves that are not tagged as punctuation."""
    return [position for position, tag in enumerate(gold.tags) if not is_punctuation_tag(tag)]


def bracket_scores(
    gold: Iterable[Tree], proposed: Iterable[Tree], max_length: int | None = None
) -> dict[str, float | str]:
    """Score trees against gold trees with the same leaves, in percent. Return {} if no gold tree has a bracket.

    `max_length` leaves out the sentences of more words. `upper_bound_f1` is the score of the best binary trees.
    """
    pairs = (Brackets.of(*pair) for pair in zip(gold, proposed, strict=True))
    sentences = [each for each in pairs if 2 <= each.words <= (max_length or each.words)]
    wanted = Counter(category for each in sentences for category in each.gold.values())
    if not wanted:
        return {}
    found = Counter(each.gold[span] for each in sentences for span in each.proposed & each.gold.keys())
    given = sum(len(each.proposed) for each in sentences)
    by_sentence = {
        "right_branching_f1": [each.f1_of({(i, each.words) for i in range(1, each.words - 1)}) for each in sentences],
        "left_branching_f1": [each.f1_of({(0, j) for j in range(2, each.words)}) for each in sentences],
        "upper_bound_f1": [_f1(len(each.gold), each.words - 2, len(each.gold)) for each in sentences],
    }
    return {
        "bracket_f1": float(np.mean([each.f1 for each in sentences])),
        "corpus_bracket_f1": _f1(found.total(), given, wanted.total()),
        "bracket_precision": 100 * found.total() / max(given, 1),
        "bracket_recall": 100 * found.total() / wanted.total(),
        **{name: float(np.mean(scores)) for name, scores in by_sentence.items()},
        **{f"recall/{name}": 100 * found[name] / count for name, count in wanted.most_common(_MOST_CATEGORIES)},
        "scored_sentences": len(sentences),
        "signature": f"{_PROTOCOL}|maxlen:{max_length or 'none'}",
    }


def _brackets(tree: Tree, kept: list[int]) -> dict[Span, str]:
    return {span: name for span, name in projected(tree, kept).items() if 1 < span[1] - span[0] < len(kept)}


def _f1(matched: int, proposed: int, gold: int) -> float:
    return 200 * matched / (proposed + gold) if proposed + gold else 100.0
