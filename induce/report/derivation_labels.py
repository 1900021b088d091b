"""What the labels in a derivation mean, where they are not the run's own categories."""

from collections.abc import Collection, Iterable, Iterator

from induce.decode.chart.rule_table import PASS_THROUGH_LABEL
from induce.formats.cdec.derivations import Node
from induce.grammar.preferences import MAX_COLUMNS

_WHOLE = {
    "memory": "A match in the translation memory.",
    "transformer": "A translation by the Transformer, with no rules.",
}
# By the `KINDS` of a phrase table's entries.
ENTRY_MEANINGS = _WHOLE | {
    "sentence": "The whole translation of a training sentence.",
    "chunk": "The words from one marker, a closed-class word, to the next.",
    "template": "A chunk whose opening marker may be exchanged for another of its class.",
    "word": "The translation of a single word.",
    "phrase": "An entry of the phrase table.",
    "copy": "Source text that is copied, and not translated.",
    "guess": "An OOV candidate: a translation that is proposed for an unknown word.",
}
_ADDED = "a copied word, an OOV candidate, a fuzzy-match phrase, a swap or a deletion"


def rule_meanings(categories: Collection[str], is_soft: bool) -> dict[str, str]:
    """Return the meaning of each label that a grammar's derivations may have beside its `categories`."""
    if list(categories) == [PASS_THROUGH_LABEL]:
        return _WHOLE | {PASS_THROUGH_LABEL: "The only nonterminal, since this run has no categories."}
    meaning = f"A rule that the decoder adds, which has no category: {_ADDED}."
    if PASS_THROUGH_LABEL in categories:
        meaning += " It is also the label of a phrase that fits no syntactic category."
    if is_soft and len(categories) > MAX_COLUMNS:
        meaning += f" It also stands for all labels but the {MAX_COLUMNS - 1} most frequent."
    return _WHOLE | {PASS_THROUGH_LABEL: meaning}


def labels_in(nodes: Iterable[Node | str]) -> Iterator[str]:
    """Yield the label of each node of a derivation, at any depth."""
    for node in nodes:
        if isinstance(node, Node):
            yield node.label
            yield from labels_in(node.parts)
