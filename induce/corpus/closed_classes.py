"""Inducing marker words for a language that has no list: the frequent words of word classes that look closed."""

from collections import Counter

import numpy as np

from induce.arrays import Ints
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.exchange import word_classes
from induce.corpus.text.markers import NO_TAG, MarkedText, Markers, is_punctuation, marker_form
from induce.corpus.text.text import Text

_CLASSES = 60
_SHARE = 0.35  # the share of word tokens that markers should cover, about as in the English and French lists
_RAREST = 2e-4  # the lowest relative frequency of a marker


def induce_markers(text: Text, seed: int) -> Markers:
    """Induce marker words, with a tag for each of their classes."""
    # Cluster the words, whatever their case and spacing.
    forms = Text.of([list(map(marker_form, text.vocabulary))])
    plain = Text(forms.vocabulary, forms.tokens[text.tokens], text.offsets)
    classes = word_classes(plain, _CLASSES, seed)
    is_word = ~np.array(list(map(is_punctuation, plain.vocabulary)), bool)
    counts = np.bincount(plain.tokens, minlength=len(is_word)) * is_word
    frequent = counts >= max(_RAREST * counts.sum(), 2)

    # A class is the more closed, the higher the mean log frequency of its tokens.
    tokens = np.bincount(classes, counts, _CLASSES)
    mean_log_frequency = np.bincount(classes, counts * np.log(counts.clip(1)), _CLASSES) / tokens.clip(1)
    order = np.argsort(-mean_log_frequency, kind="stable")

    # Take classes from the most closed on, until their frequent words cover enough of the text.
    covered = np.bincount(classes, counts * frequent, _CLASSES)[order]
    closed = order[(covered.cumsum() - covered / 2 <= _SHARE * counts.sum()) & (covered > 0)]
    tags = {
        plain.vocabulary[word]: f"M{number}"
        for number, chosen in enumerate(closed, 1)
        for word in np.flatnonzero(frequent & (classes == chosen))
    }
    return Markers(tags, _close_chunks(plain, frequent & np.isin(classes, closed), is_word))


def _close_chunks(text: Text, is_marker: Ints, is_word: Ints) -> bool:
    """Return whether markers end chunks: whether more precede punctuation or a sentence boundary than follow one."""
    marker, punctuation, ends_sentence = is_marker[text.tokens], ~is_word[text.tokens], text.room == 1
    after_break = np.roll(punctuation | ends_sentence, 1)
    before_break = np.roll(punctuation, -1) | ends_sentence
    return bool((marker & before_break).sum() > (marker & after_break).sum())


def name_tags_by_alignment(induced: Markers, side: str, other: Markers, corpus: ParallelCorpus) -> Markers:
    """Rename each induced class to the other side's tag that it is most often aligned to, so that tags correspond."""
    texts, links = [corpus.source, corpus.target], corpus.links.T
    if side == "target":
        texts, links = texts[::-1], links[::-1]
    # The tags at the two ends of each alignment link.
    own = MarkedText(texts[0], induced).tags[links[0]]
    theirs = MarkedText(texts[1], other).tags[links[1]]
    names: dict[str, str] = {}
    for (tag, partner), _ in Counter(zip(own.tolist(), theirs.tolist(), strict=True)).most_common():
        names.setdefault(tag, f"{side[0].upper()}{tag}" if partner == NO_TAG else partner)
    return Markers({word: names.get(tag, tag) for word, tag in induced.tags.items()}, induced.closing)
