"""A Transformer on its own, with beam search. The `transformer` stage has trained it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from induce.decode.extra_phrases import Terms
from induce.decode.features.built_in import PER_WORD, WORD_PENALTY
from induce.decode.lm.scorer import NgramScorer
from induce.decode.search import NBest, OutputRequest, Piece, PiecewiseDecoder, SearchSettings, weighted
from induce.decode.source_context import Guard
from induce.scorers.transformer.hypotheses import Hypothesis, as_nbest, faithful
from induce.scorers.transformer.model import TRANSFORMER, Transformer
from induce.systems.interface import LABEL_KEYS, LANGUAGE_MODEL_KEYS, DecoderFactory, System, Training


class TransformerSystem(System):
    name = "transformer"
    ignored_keys = (
        *(*LABEL_KEYS, *LANGUAGE_MODEL_KEYS, "table.", "ebmt.", "markers."),
        *("decoder.pop_limit", "decoder.pass_through", "decoder.features", "decoder.options"),
    )
    starting_weights: ClassVar = {TRANSFORMER: 8.0, WORD_PENALTY: -4.0}

    @property
    def has_transformer(self) -> bool:
        return True

    def read_inputs(self) -> None:
        """Read nothing, since a Transformer needs no file besides the corpus."""

    def build(self, training: Training) -> dict[str, int]:
        """Write nothing more, since the network is all that it translates with."""
        return {}

    def open(self, lm: NgramScorer | None, search: SearchSettings, guard: Guard | None) -> DecoderFactory:
        model, beam = self.transformer(), self.config.transformer.beam
        return lambda _, extra: BeamDecoder(model, beam, guard, extra.terms)


@dataclass(eq=False)
class BeamDecoder(PiecewiseDecoder):
    """Ranks the translations that beam search finds, by their probability and their length."""

    model: Transformer
    beam: int
    guard: Guard | None
    terms: Terms

    def __post_init__(self) -> None:
        self.feature_names, self.searched_together = [TRANSFORMER, WORD_PENALTY], 1000

    def search_pieces(self, pieces: list[Piece], weights: Mapping[str, float], wanted: OutputRequest) -> list[NBest]:
        lists = self.model.translate([piece.prepared for piece in pieces], self.beam, self.terms)
        return [self._ranked(*each, weights).first(wanted.count) for each in zip(pieces, lists, strict=True)]

    def _ranked(self, piece: Piece, found: Sequence[Hypothesis], weights: Mapping[str, float]) -> NBest:
        # If the guard refuses every translation, the best is given, and the last check flags it.
        found = faithful(piece.prepared, found, self.guard, self.terms) or found
        features = np.array([(each.log_probability, PER_WORD * len(each.words)) for each in found])
        nbest = as_nbest(found, piece.start, piece.length, features)
        scores = weighted(features, self.feature_names, weights)
        return replace(nbest, scores=scores).select((-scores).argsort(kind="stable").tolist())
