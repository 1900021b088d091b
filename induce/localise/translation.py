"""The translations of a segment or of a whole text, and joining those of segments."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from induce.decode.search import NBest
from induce.formats.catalogues.filling import MATCHES
from induce.localise.quality import QualityFeatures
from induce.localise.segments import Layout, Segment

_SPAN = re.compile(r"(\([^\s()]*:)(\d+)-(\d+)")


@dataclass(frozen=True, eq=False)
class Translation:
    """The translations of one text, best first. There are none where the grammar has no derivation.

    Attributes:
        source: The source tokens that `nbest` refers to. A glossary term is one token, with spaces between its words.
        lines: The text of each translation.
        decoder_best: The best translation before reranking.
        confidence: That of the best translation, from 0 to 1, if it was asked for.
        match: How the best translation came about, as one of `MATCHES`.
        unknown: The source words that training lacks, or that were left untranslated.
        faults: Why the best translation fails the last check, such as "it lacks %s". Its confidence is then 0.
        remarks: What else a reviewer should know, such as "the match is for another context".
        quality_features: What the confidence was estimated from, for a text of one segment.
    """

    source: list[str]
    lines: list[str]
    nbest: NBest
    feature_names: list[str]
    decoder_best: str
    confidence: float = 0.0
    match: str = "machine"
    unknown: tuple[str, ...] = ()
    faults: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    quality_features: QualityFeatures | None = None

    @property
    def best(self) -> str:
        return self.lines[0] if self.lines else ""


def joined(layout: Layout, found: Mapping[Segment, Translation], count: int) -> Translation:
    """Return the `count` best translations of a text, from those of its segments.

    After the best come those that differ from it in one segment. The text has its segments' lowest confidence.
    """
    segments, parts = list(found), list(found.values())
    if not parts:
        line = layout.filled({})
        return Translation([], [line], NBest.of_nothing(0), [], line, 1.0)
    if failed := next((part for part in parts if not part.lines), None):
        return failed
    if len(parts) == 1:
        decoder_best, *lines = (layout.filled({segments[0]: line}) for line in (parts[0].decoder_best, *parts[0].lines))
        return replace(parts[0], lines=lines, decoder_best=decoder_best)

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
            layout.filled({segment: part.lines[row] for segment, (part, row, _) in zip(segments, chosen, strict=True)})
        )
        nbest.translations.append([word for part, row, _ in chosen for word in part.nbest.translations[row]])
        nbest.sources.append(
            tuple(tuple(at + start for at in own) for part, row, start in chosen for own in part.nbest.sources[row])
        )
        nbest.trees.append(" ".join(_shifted(part.nbest.trees[row], start) for part, row, start in chosen).strip())
        for part, row, _ in chosen:
            nbest.features[number, list(map(names.index, part.feature_names))] += part.nbest.features[row]
            nbest.scores[number] += part.nbest.scores[row]
    return Translation(
        [token for part in parts for token in part.source],
        lines,
        nbest,
        names,
        layout.filled({segment: part.decoder_best for segment, part in zip(segments, parts, strict=True)}),
        min(part.confidence for part in parts),
        max((part.match for part in parts), key=MATCHES.index),
        tuple(dict.fromkeys(word for part in parts for word in part.unknown)),
        tuple(dict.fromkeys(fault for part in parts for fault in part.faults)),
        tuple(dict.fromkeys(remark for part in parts for remark in part.remarks)),
    )


def _shifted(tree: str, distance: int) -> str:
    """Return a derivation with its source spans moved to the right."""
    return _SPAN.sub(lambda node: f"{node[1]}{int(node[2]) + distance}-{int(node[3]) + distance}", tree)
