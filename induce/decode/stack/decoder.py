"""The phrase-based decoder, after Koehn (2004), "Pharaoh: a beam search decoder for phrase-based statistical machine
translation models".

Its passes are separate: collect the translation options, search the stacks into a lattice, and list its best paths.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from induce.arrays import Floats, Ints, ranges
from induce.decode.extra_phrases import NO_EXTRA_PHRASES, ExtraPhrases
from induce.decode.features.built_in import DISTORTION, LANGUAGE_MODEL
from induce.decode.features.examples import ExampleFeatures
from induce.decode.features.feature_set import FeatureSet, PreparedInput
from induce.decode.features.interface import DecoderFeature
from induce.decode.features.swaps import WordSwaps
from induce.decode.lm.scorer import NgramScorer
from induce.decode.search import UNLIMITED, NBest, OutputRequest, Piece, PiecewiseDecoder, SearchSettings
from induce.decode.source_context import SourceContext
from induce.decode.stack.options import Options, ScoredTable
from induce.decode.stack.paths import Paths, best_paths
from induce.decode.stack.reordering import ORIENTATION_WEIGHTS, Orientations, PhraseSwaps
from induce.decode.stack.stacks import StackSearch
from induce.errors import InputError
from induce.formats.cdec.derivations import escape_brackets, format_node
from induce.grammar.phrase_table import KINDS, NO_EXAMPLE, PhraseTable

_OPTIONS = 30  # the most translation options of a span


class StackDecoder(PiecewiseDecoder):
    """A decoder that translates with a phrase table, from left to right on the target side.

    Args:
        table: The phrase pairs.
        lm: The target language model, if there is one.
        settings: The limits of the search.
        words: The words of the sentences to come, which may pass through.
        examples: The features of the example-based systems.
        features: More features, which must have no state. Their names come just before Distortion.
        source_context: The source-context models, which read the whole input sentence.
        extra: The phrase pairs that come with the input.
    """

    searched_together = 1000

    def __init__(
        self,
        table: PhraseTable,
        lm: NgramScorer | None,
        settings: SearchSettings,
        words: Iterable[str],
        examples: ExampleFeatures | None = None,
        features: Sequence[DecoderFeature] = (),
        source_context: SourceContext | None = None,
        extra: ExtraPhrases = NO_EXTRA_PHRASES,
    ) -> None:
        source_context = source_context or SourceContext()
        for feature in features:
            if feature.is_stateful:
                raise InputError(f"the {feature.role} {feature.kind} has a state, so it needs system=scfg")
        self._lm, self._settings = lm, settings
        self._scored = scored = ScoredTable(table, lm, words if settings.pass_through else (), source_context, extra)
        built_in = [examples] if examples else []
        self._swaps = next((each for each in source_context.features if isinstance(each, WordSwaps)), None)
        self._orientations = source_context.orientations(scored.table) if source_context.orientations else None
        of_order = [DISTORTION, *(ORIENTATION_WEIGHTS if source_context.orientations else ())]
        added = [*source_context.features, *features]
        self._features = FeatureSet(built_in, added, scored.for_features(), [*scored.feature_names, *of_order])
        self.feature_names = [*scored.feature_names, *self._features.names, *of_order]
        self._target_words = np.array(scored.table.target.vocabulary, object)

    def prepare(self, words: Sequence[str]) -> PreparedInput:
        return self._features.prepare(words)

    def search_pieces(self, pieces: list[Piece], weights: Mapping[str, float], wanted: OutputRequest) -> list[NBest]:
        table, exact = self._scored.table, not self._settings.pop_limit
        inputs: list[PreparedInput] = [piece.prepared for piece in pieces]
        sentences, features = [each.words for each in inputs], self._features.scorer(inputs)
        options = self._scored.options(sentences, features, weights, UNLIMITED if exact else _OPTIONS)
        orientations = None if self._orientations is None else Orientations(self._orientations, options, weights)
        swaps = PhraseSwaps(self._swaps, features, options, weights) if self._swaps else None
        lattice = StackSearch(options, self._lm, weights, self._settings, orientations, swaps).search()
        if not len(lattice.goals):
            return [NBest.empty(len(self.feature_names))] * len(pieces)
        lengths = table.target.offsets[options.entry + 1] - table.target.offsets[options.entry]
        paths = best_paths(lattice, table.target_keys[options.entry], lengths, wanted.count, exact)
        values = self._feature_values(options, paths, orientations, swaps)
        found = self._translations(paths, options, values, pieces, wanted)
        first_rows = paths.sentence.searchsorted(np.arange(len(pieces) + 1)).tolist()
        return [found.select(list(range(low, high))) for low, high in pairwise(first_rows)]

    def _translations(
        self, paths: Paths, options: Options, values: Floats, pieces: list[Piece], wanted: OutputRequest
    ) -> NBest:
        """Return the translations along the paths of all the pieces, as one list."""
        table, option = self._scored.table, paths.steps.option
        entry, target_offsets = options.entry[option], table.target.offsets  # [steps]

        # Lay the target words of all the steps end to end.
        step, places = ranges(target_offsets[entry], target_offsets[entry + 1] - target_offsets[entry])
        words = self._target_words[table.target.tokens[places]].tolist()
        word_bounds = list(pairwise(step.searchsorted(paths.offsets).tolist()))  # of each path

        # A span is shown by its place in the sentence that the piece is of.
        shifts = np.array([piece.start for piece in pieces]) - options.offsets[:-1]
        starts = options.spans.start[options.span[option]] + shifts[paths.sentence].repeat(np.diff(paths.offsets))
        sources = _sources(table.links[places], starts[step]) if wanted.links else []
        nodes = self._tree_nodes(entry, starts) if wanted.trees else []
        return NBest(
            [words[low:high] for low, high in word_bounds],
            values,
            paths.score,
            [tuple(sources[low:high]) for low, high in word_bounds],
            [" ".join(nodes[low:high]) for low, high in pairwise(paths.offsets.tolist())],
        )

    def _feature_values(
        self, options: Options, paths: Paths, orientations: Orientations | None, swaps: PhraseSwaps | None
    ) -> Floats:
        """Return the feature values of each path, as [paths, features]."""
        steps, first_steps = paths.steps, paths.offsets[:-1]
        of_entries = self._scored.features[options.entry[steps.option]]
        by_step = np.column_stack([of_entries, options.feature_values[:, steps.option].T, steps.jump])
        values: Floats = np.add.reduceat(by_step, first_steps)
        if self._lm:
            values[:, self.feature_names.index(LANGUAGE_MODEL)] += np.add.reduceat(steps.lm_gain, first_steps)
        if swaps:
            columns = list(map(self.feature_names.index, swaps.names))
            values[:, columns] += swaps.values(steps.option, paths.offsets)
        if orientations:
            values = np.hstack([values, orientations.values(steps.option, paths.offsets, paths.sentence)])
        return values

    def _tree_nodes(self, entries: Ints, starts: Ints) -> list[str]:
        """Return `(KIND:START-END words)` for each step. Paths share most steps, so each is formatted once."""
        table, texts = self._scored.table, {}
        steps = list(zip(entries.tolist(), starts.tolist(), strict=True))
        for entry, start in set(steps):
            end, example = start + len(table.source[entry]), table.example.item(entry)
            words = list(map(escape_brackets, table.target[entry]))
            texts[entry, start] = format_node(
                KINDS[table.kind[entry]], start, end, words, None if example == NO_EXAMPLE else example
            )
        return [texts[step] for step in steps]


def _sources(links: Ints, starts: Ints) -> list[tuple[int, ...]]:
    """Return each target word's aligned source positions, from its alignment bits and the start of its phrase."""
    keys, which = np.unique(starts << 32 | links, return_inverse=True)
    distinct = [tuple((key >> 32) + place for place in range(32) if key >> place & 1) for key in keys.tolist()]
    return [distinct[number] for number in which.tolist()]
