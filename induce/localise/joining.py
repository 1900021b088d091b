"""The translations of a whole line, from those of its clauses."""

import re
from dataclasses import replace
from itertools import accumulate

import numpy as np

from induce.corpus.text.tokenizers import Tokenizers
from induce.corpus.translation_memory import ExactMatch
from induce.decode.search import NBest
from induce.formats.catalogues.filling import MATCHES
from induce.formats.cdec.derivations import escape_brackets, format_node
from induce.localise.segments import Clause, Plan
from induce.systems.search import Translations

_SPAN = re.compile(r"(\([^\s()]*:)(\d+)-(\d+)")
_AMBIGUOUS = 0.5  # the confidence in an exact match that no other entry for its source agrees with


def stored(tokenizers: Tokenizers, text: str, exact: ExactMatch) -> Translations:
    """An exact match, as a list of one with no features."""
    source, target = tokenizers.source_tokens(text), tokenizers.target_tokens(exact.target)
    tree = format_node("memory", 0, len(source), map(escape_brackets, target))
    nbest = NBest([target], np.zeros((1, 0)), np.zeros(1), [((),) * len(target)], [tree])
    confidence = _AMBIGUOUS + (1 - _AMBIGUOUS) * exact.share
    return Translations(source, [exact.target], nbest, [], exact.target, confidence, "exact")


def joined(plan: Plan, found: dict[Clause, Translations], count: int) -> Translations:
    """After the best come those that differ from it in one clause. The line is as sure as its least sure clause."""
    clauses = list(plan.clauses())
    parts = [found[clause] for clause in clauses]
    if not parts:
        line = plan.assembled({})
        return Translations([], [line], NBest.of_nothing(0), [], line, 1.0)
    if failed := next((part for part in parts if not part.lines), None):
        return failed
    if len(parts) == 1:
        first_pass, *lines = (plan.assembled({clauses[0]: line}) for line in (parts[0].first_pass, *parts[0].lines))
        return replace(parts[0], lines=lines, first_pass=first_pass)

    losses = [
        (part.nbest.scores[0] - score, place, row)
        for place, part in enumerate(parts)
        for row, score in enumerate(part.nbest.scores)
        if row
    ]
    choices = [{}, *({place: row} for _, place, row in sorted(losses)[: count - 1])]
    names = list(dict.fromkeys(name for part in parts for name in part.feature_names))
    starts = list(accumulate((len(part.source) for part in parts), initial=0))
    nbest, lines = NBest([], np.zeros((len(choices), len(names))), np.zeros(len(choices)), [], []), []
    for number, choice in enumerate(choices):
        chosen = [(part, choice.get(place, 0), starts[place]) for place, part in enumerate(parts)]
        lines.append(
            plan.assembled({clause: part.lines[row] for clause, (part, row, _) in zip(clauses, chosen, strict=True)})
        )
        nbest.translations.append([word for part, row, _ in chosen for word in part.nbest.translations[row]])
        nbest.sources.append(
            tuple(tuple(at + start for at in own) for part, row, start in chosen for own in part.nbest.sources[row])
        )
        nbest.trees.append(" ".join(_shifted(part.nbest.trees[row], start) for part, row, start in chosen).strip())
        for part, row, _ in chosen:
            nbest.features[number, list(map(names.index, part.feature_names))] += part.nbest.features[row]
            nbest.scores[number] += part.nbest.scores[row]
    return Translations(
        [token for part in parts for token in part.source],
        lines,
        nbest,
        names,
        plan.assembled({clause: part.first_pass for clause, part in zip(clauses, parts, strict=True)}),
        min(part.confidence for part in parts),
        max((part.match for part in parts), key=MATCHES.index),
        tuple(dict.fromkeys(word for part in parts for word in part.unknown)),
    )


def _shifted(tree: str, distance: int) -> str:
    return _SPAN.sub(lambda node: f"{node[1]}{int(node[2]) + distance}-{int(node[3]) + distance}", tree)
