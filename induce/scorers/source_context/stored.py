"""The source-context models of one run: fitting them into arrays, and opening those arrays for a decoder."""

from collections.abc import Callable, Collection

from induce.arrays import Arrays
from induce.decode.features.interface import DecoderFeature
from induce.decode.source_context import SourceContext
from induce.formats.storage.archive import under
from induce.scorers.oov.candidates import OovTranslator
from induce.scorers.rerank.interface import TrainingPairs
from induce.scorers.rerank.lexicon import Lexicon
from induce.scorers.sample import Categories, Sample, Vocabularies
from induce.scorers.source_context import orientations, span_features
from induce.scorers.source_context.lexicon import RuleLexicon
from induce.scorers.source_context.span_network import SpanNetwork

_SPAN_CLASSES = 50, 150


def fitters(
    kinds: Collection[str], sample: Sample, training: TrainingPairs, labelled: Categories | None
) -> dict[str, Callable[[], Arrays]]:
    """Return a function that fits each model that `kinds` asks for, by the name that the model is stored under."""
    source = training.pairs.source

    def network() -> Arrays:
        from induce.scorers.source_context.span_training import fit_span_network  # translating does without torch

        classes = [training.word_classes(source, size) for size in _SPAN_CLASSES if "class_spans" in kinds]
        return fit_span_network(sample, classes, labelled, training.seed).to_arrays()

    def reordering() -> Arrays:
        return orientations.fit_orientations(sample.corpus, training.word_classes(source, orientations.CLASSES))

    parts: dict[str, Callable[[], Arrays]] = {}
    if "lexicon" in kinds:
        parts["lexicon"] = lambda: Lexicon.fit(training).save()
    if "spans" in kinds or "class_spans" in kinds:
        parts["spans"] = network
    if "reordering" in kinds:
        parts["reordering"] = reordering
    return parts


def open_source_context(arrays: Arrays, with_categories: bool = True) -> SourceContext:
    """Open stored source-context models. Use `with_categories` only if the rules have counts of their labels."""
    words, features = Vocabularies.from_arrays(arrays), list[DecoderFeature]()
    of_sentence = deletions = None
    if own := under("lexicon", arrays):
        features.append(RuleLexicon(words, Lexicon.from_arrays(own)))
    if own := under("spans", arrays):
        network = SpanNetwork.from_arrays(own, words)
        of_sentence, deletions = network.span_probabilities, span_features.Deletions(network)
        features += [span_features.SpanScores(network), span_features.PredictedSwaps(network)]
        features.append(span_features.WordChoice(network))
        if with_categories and network.knows_categories:
            features.append(span_features.ExpectedCategory(network))
    reordering = orientations.OrientationModel(words, own) if (own := under("reordering", arrays)) else None
    oov_translator = OovTranslator(own) if (own := under("unknown_words", arrays)) else None
    return SourceContext(features, of_sentence, deletions, reordering, oov_translator)
