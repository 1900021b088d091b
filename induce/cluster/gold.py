"""Evaluating a fitted labeller against a treebank's gold categories and brackets. Does not import torch."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from induce.arrays import Ints, pieces
from induce.cluster.labeller import Labeller
from induce.cluster.pcfg.parser import Parse, Parser
from induce.cluster.pcfg.punctuation import Words
from induce.corpus.text.respelling import respelled
from induce.corpus.text.spans import Phrases, Spans
from induce.corpus.text.text import Text
from induce.corpus.text.tokenizers import Tokenizer
from induce.corpus.treebank import Treebank
from induce.formats.treebanks.trees import Tree, regrouped
from induce.metrics.gold import treebank_scores

_BATCH_SPANS, _BATCH_TOKENS = 50_000, 50_000


def gold_scores(
    labeller: Labeller, vocabulary: Mapping[str, int], tokenizer: Tokenizer | None, treebank: Treebank, max_length: int
) -> dict[str, float]:
    """Label every span of up to `max_length` treebank words, and return the scores against the gold categories.

    `tokenizer` and `vocabulary`, the count of each training word, convert the treebank's words to training tokens.
    """

    def label(words: Text, spans: Spans) -> Ints:
        text, starts = respelled(words, vocabulary, tokenizer)
        phrases = Phrases(text, Spans(starts[spans.start], starts[spans.end]))
        sentence = words.sentence_of(spans.start)
        batch = sentence.searchsorted(sentence) // _BATCH_SPANS  # all spans of a sentence share a batch
        labels = np.empty(len(sentence), np.int64)
        for rows in np.split(np.arange(len(batch)), np.flatnonzero(np.diff(batch)) + 1):
            part = phrases.of_sentences(np.unique(sentence[rows]), rows)
            labels[rows] = labeller.label(part.text, part.spans)[0]
        return labels

    return treebank_scores(treebank, max_length, label)


def induced_trees(
    parser: Parser, words: Text, vocabulary: Mapping[str, int], tokenizer: Tokenizer | None, known: Iterable[Parse] = ()
) -> Iterator[Tree]:
    """Parse a treebank's sentences, and yield trees over its own words.

    `vocabulary` and `tokenizer` are as for `gold_scores`, and `known` as for `parses`. A word of several tokens goes
    with the first that is not punctuation.
    """
    text, starts = respelled(words, vocabulary, tokenizer)
    content = Words.of(text).positions
    following = np.append(content, starts[-1])[content.searchsorted(starts[:-1])]
    anchors = np.where(following < starts[1:], following, starts[:-1])
    anchors = np.minimum(anchors - text.offsets[:-1].repeat(words.lengths), text.lengths.repeat(words.lengths) - 1)
    for leaves, first, found in zip(words, words.offsets.tolist(), parses(parser, text, known), strict=False):
        own = anchors[first : first + len(leaves)].tolist()
        yield regrouped(found.tree, own, leaves) if found.tree.leaves else Tree(leaves, [""] * len(leaves), {})


def parses(parser: Parser, text: Text, known: Iterable[Parse] = ()) -> Iterator[Parse]:
    """Yield the parse of each sentence, and hold only a batch of them at a time.

    A sentence that is among the `known` parses of the same parser is not parsed again.
    """
    by_tokens = {tuple(found.tree.leaves): found for found in known}
    for batch in pieces(text.lengths, _BATCH_TOKENS):
        sentences = list(map(tuple, text.stretch(batch)))
        new = iter(parser.parse(Text.of(tokens for tokens in sentences if tokens not in by_tokens)))
        yield from (by_tokens.get(tokens) or next(new) for tokens in sentences)
