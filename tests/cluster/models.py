"""Every model, and small data for it."""

import random
from functools import partial

from induce.cluster.agreement import AgreeDirection, AgreeLanguage
from induce.cluster.annotating import Annotating, uncached
from induce.cluster.best_labels import BestLabels
from induce.cluster.em import EM
from induce.cluster.phrase_labels import PhraseLabels
from induce.cluster.pitman_yor import PitmanYor
from induce.cluster.pr import PR
from induce.cluster.vb import VB
from induce.corpus.text.spans import Phrases, all_spans
from induce.corpus.text.text import Text
from induce.graph.graph import merge_occurrences
from induce.graph.slot_view import SlotView
from induce.run.config.slots import expanded
from tests.cluster.graphs import FUSED, random_graph

MODELS = {
    "em": EM,
    "vb": VB,
    "pitman_yor": PitmanYor,
    "pr": partial(PR, sigma=3),
    "pr_contexts": partial(PR, sigma=0, context_sigma=3),
    "pr_both": partial(PR, sigma=2, context_sigma=1),
    "agree_direction": AgreeDirection,
    "agree_language": AgreeLanguage,
}
ALL_MODELS = MODELS | {"best_labels": BestLabels, "phrase_labels": PhraseLabels}
FITTED = [name for name in ALL_MODELS if not name.startswith("pr_")]  # those of conf/model


def sides(name):
    return 2 if name == "agree_language" else 1


def planted(sentences=400):
    """A word's first letter is its category. Function words come before the words that they mark."""
    draw, sizes = random.Random(0), {"d": 2, "a": 15, "n": 30, "v": 25}
    shapes = ["dnvdn", "danvn", "dnv", "dnvdan"]
    text = Text.of([f"{tag}{draw.randrange(sizes[tag])}" for tag in draw.choice(shapes)] for _ in range(sentences))
    return Phrases(text, all_spans(text, 3))


def slot_graph(phrases, names=("class4@left", "class6@first", "suffix1@first", "word@last", "class4@right", "length")):
    """A graph whose contexts are slots, and the edge of each occurrence."""
    slots, annotations = Annotating(1, FUSED, uncached, None, 4).slots(expanded(names), phrases.text)
    return merge_occurrences([SlotView.read(phrases.text, phrases.spans, slots, annotations=annotations)])


def data_for(name, occurrences):
    if name == "phrase_labels":
        return slot_graph(planted(max(1, occurrences // 12)))[0]
    if name == "best_labels":
        return planted(occurrences // 5)
    return random_graph(occurrences, occurrences // 3, sides=sides(name))
