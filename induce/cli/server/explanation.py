"""How a text's translation was made, as JSON: its phrase pairs, its entries of the memory, and its derivation."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import groupby
from typing import Any

from induce.cli.server.differences import differences
from induce.cli.server.phrase_pairs import phrase_pairs
from induce.cli.server.served import Served
from induce.corpus.text.tokens import LOWER, detokenize
from induce.formats.cdec.derivations import Node, parse_nodes
from induce.localise.markup import OUR_PLACEHOLDER
from induce.localise.segments import Segment
from induce.localise.translation import Translation
from induce.systems.explaining import Fragment, fragments_of
from induce.systems.phrasal import PhrasalSystem

Json = dict[str, Any]


def explanation(served: Served, parts: Mapping[Segment, Translation]) -> Json:
    """Explain the translations of a text's segments, and give their trees of categories or their training examples."""
    explained = [_Explained(served, segment, found) for segment, found in parts.items() if found.lines]
    result = {
        "segments": [each.summary() for each in explained],
        "flags": list({flag["word"]: flag for each in explained for flag in each.flags()}.values()),
        "confidenceIsFitted": bool(served.translator.estimator.terms),
    }
    if isinstance(served.system, PhrasalSystem):
        return result | {"examples": [asdict(fragment) for each in explained for fragment in each.fragments]}
    return result | {"tree": [node for each in explained for node in each.nodes(parse_nodes(each.tree))]}


class _Explained:
    """The best translation of one segment, whose placeholders are shown as the spans that they stand for."""

    def __init__(self, served: Served, segment: Segment, found: Translation) -> None:
        self._translator, self._segment, self._found = served.translator, segment, found
        self._source, self.tree = self._restored(segment.text).strip(), found.nbest.trees[0]
        fragments = (
            fragments_of(self.tree, found.source, served.system) if isinstance(served.system, PhrasalSystem) else []
        )
        self.fragments: list[Fragment] = [
            replace(each, source=self._restored(each.source), target=self._restored(each.target)) for each in fragments
        ]

    def summary(self) -> Json:
        found, entry = self._found, self._entry()
        return {
            "source": self._source,
            "target": self._restored(found.best),
            "match": found.match,
            "confidence": 0.0 if found.faults else round(found.confidence, 3),
            "phrases": [] if self._segment.exact_match or (entry and entry["origin"] == "corpus") else self._phrases(),
            "entry": entry,
        }

    def flags(self) -> list[Json]:
        """Return each flagged word, with whether training lacks it, or the translation copies it or leaves it out."""
        unknown = self._translator.statistics.unknown_words(list(self._segment.tokens))
        best = self._restored(self._found.best).casefold()
        return [
            {
                "word": word,
                "reason": "unknown" if word in unknown else "copied" if word.casefold() in best else "dropped",
            }
            for word in self._found.unknown
        ]

    def nodes(self, parts: Sequence[Node | str]) -> list[Json | str]:
        """Return a derivation's parts: each word as text, and each node with its label and its source."""
        return [
            self._text([part])
            if isinstance(part, str)
            else {
                "label": part.label,
                "source": self._text(self._found.source[part.start : part.end]),
                "parts": self.nodes(part.parts),
            }
            for part in parts
            if part != LOWER
        ]

    def _entry(self) -> Json | None:
        """Return the stored pair that was given back, or else the closest of those that the decoder was offered."""
        memory, exact = self._translator.segmenter.memory, self._segment.exact_match
        whole = [each for each in self.fragments if each.memory == "sentence"]
        matches = list(memory.fuzzy_matches(self._segment.tokens)) if memory and self._segment.fuzzy_phrases else []
        if exact:
            source, target, origin = self._source, exact.target, "corrections" if exact.is_correction else "memory"
        elif whole:
            source, target, origin = whole[0].example_source or "", whole[0].example_target or "", "corpus"
        elif matches:
            closest = max(matches, key=lambda match: (match.similarity, match.is_correction))
            (source, target, _), origin = closest.entry, "corrections" if closest.is_correction else "memory"
        else:
            return None
        return {"source": source, "target": target, "origin": origin, "differences": differences(source, self._source)}

    def _phrases(self) -> list[Json]:
        source, nbest = self._found.source, self._found.nbest
        target = nbest.translations[0]
        pairs = phrase_pairs(source, target, nbest.sources[0], self.tree)
        texts = [(self._with_gaps(source, pair.source), self._with_gaps(target, pair.target)) for pair in pairs]
        return [{"source": own, "target": other} for own, other in texts if own or other]

    def _with_gaps(self, tokens: Sequence[str], places: set[int]) -> str:
        runs = groupby(range(len(tokens)), places.__contains__)
        return " … ".join(filter(None, (self._text(tokens[at] for at in run) for is_own, run in runs if is_own)))

    def _text(self, tokens: Iterable[str]) -> str:
        words = (word for token in tokens for word in token.split(" "))  # a glossary term is one token
        return self._restored(detokenize(word for word in words if word != LOWER))

    def _restored(self, text: str) -> str:
        spans = [span.source() for span in self._segment.protected]
        return OUR_PLACEHOLDER.sub(lambda found: spans[int(found[1])], text) if spans else text
