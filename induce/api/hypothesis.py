"""One entry of a k-best list, as the API gives it."""

from dataclasses import dataclass

from induce.localise.translation import Translation


@dataclass(frozen=True)
class Hypothesis:
    """A translation with its model score, its features and its derivation, as `induce.translate` lists them.

    Attributes:
        text: The translation.
        score: The weighted sum of the features, by which the list is ranked.
        features: The value of each feature by name, those of reranking too. An exact match of the memory has none.
        derivation: A tree in brackets, with a node `(LABEL:START-END ...)` for each rule and its span of source tokens.
        source_tokens: The tokens that the spans and the alignment count.
        target_tokens: The leaves of the derivation.
        alignment: The alignment links, as pairs of a source and a target position.
    """

    text: str
    score: float
    features: dict[str, float]
    derivation: str
    source_tokens: list[str]
    target_tokens: list[str]
    alignment: list[tuple[int, int]]


def hypotheses_of(found: Translation) -> list[Hypothesis]:
    """Return the k-best list of a line. Where different tokens are the same text, the best one stands for all."""
    by_text: dict[str, Hypothesis] = {}
    for row, text in enumerate(found.lines):
        nbest = found.nbest
        features = dict(zip(found.feature_names, nbest.features[row].tolist(), strict=True))
        links = sorted((int(source), target) for target, own in enumerate(nbest.sources[row]) for source in own)
        tokens = list(found.source), list(nbest.translations[row])
        hypothesis = Hypothesis(text, float(nbest.scores[row]), features, f"(S {nbest.trees[row]})", *tokens, links)
        by_text.setdefault(text, hypothesis)
    return list(by_text.values())
