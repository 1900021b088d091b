"""The public classes for plug-in labellers, features and rerankers (docs/development.md). Imports no torch."""

from induce.cluster.labeller import Labeller
from induce.cluster.pcfg.evidence import Evidence, TrainingText
from induce.corpus.occurrences import Labelling, Occurrences
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.spans import Phrases, Spans
from induce.corpus.text.text import Text
from induce.decode.features.interface import Applications, DecoderFeature, LabelledCorpus, Rules
from induce.parts import Part
from induce.scorers.rerank.interface import SecondPassModel, TrainingPairs
from induce.scorers.rerank.pairs import SentencePairs

__all__ = [
    "Applications",
    "DecoderFeature",
    "Evidence",
    "LabelledCorpus",
    "Labeller",
    "Labelling",
    "Occurrences",
    "ParallelCorpus",
    "Part",
    "Phrases",
    "Rules",
    "SecondPassModel",
    "SentencePairs",
    "Spans",
    "Text",
    "TrainingPairs",
    "TrainingText",
]
