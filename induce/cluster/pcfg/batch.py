"""What the dynamic programs take and give, and where a padded chart finds it. Importing this does not import torch."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

import numpy as np

from induce.arrays import Ints, offsets_of, pieces, ranges

if TYPE_CHECKING:
    from torch import Tensor

Table = TypeVar("Table")  # a NumPy array or a tensor

LEAST_EMISSION = 1e-30  # a smaller emission counts as this, so that every sentence has a tree and a finite gradient
_CHART_ENTRIES = 2**23  # spans times nonterminals, in one batch of sentences that are parsed


@dataclass(frozen=True, eq=False)
class Batch:
    """Sentences of two words or more, and a grammar's probabilities for them.

    The grammar has N nonterminals and T preterminals. Its symbols are numbered in that order.
    In float32, the probabilities in `rules` and `root` must be at least 1e-7.
    """

    lengths: Ints  # [sentences], on the host
    emissions: "Tensor"  # [tokens, T]: P(word | preterminal)
    rules: "Tensor"  # [N + T, 2 * N]: P(left child | nonterminal), and then P(right child | nonterminal)
    root: "Tensor"  # [N]: P(nonterminal | root)
    scores: "Tensor"  # [spans], in the order of `all_spans`: added to the log weight of each tree that has the span

    def __post_init__(self) -> None:
        check_sizes(self.lengths, len(self.emissions), len(self.scores))


class Posteriors(NamedTuple, Generic[Table]):
    """The log-likelihoods of a batch's sentences, and the posterior probabilities of the parts of their trees."""

    log_likelihoods: Table  # [sentences]
    marginals: Table  # [spans]: 1 for a single word
    labelled: Table  # [spans, N]: the marginal of a span with a nonterminal, which is 0 for a single word
    tags: Table  # [tokens, T]: the marginal of a word with a preterminal


@dataclass(frozen=True, eq=False)
class Gradients(Generic[Table]):
    """The log-likelihoods of a batch's sentences, and the gradient of their sum in each of the batch's tables."""

    log_likelihoods: Table
    emissions: Table
    rules: Table
    root: Table
    scores: Table


def chart_batches(lengths: Ints, nonterminals: int) -> Iterator[slice]:
    """Yield slices of consecutive sentences whose charts are small enough to be held at once."""
    return pieces(lengths * (lengths + 1) // 2, _CHART_ENTRIES // nonterminals)


def check_sizes(lengths: Ints, tokens: int, spans: int) -> None:
    """Raise `ValueError` unless the sentences have two words or more, and that many tokens and spans in all."""
    if lengths.min(initial=2) < 2:
        raise ValueError("a sentence of a batch must have two words or more")
    words = lengths.astype(np.int64)
    if (tokens, spans) != (needed := (int(words.sum()), int(words @ (words + 1)) // 2)):
        raise ValueError(f"the batch has {(tokens, spans)} rows of emissions and scores, but its lengths need {needed}")


def word_spans(lengths: Ints) -> Ints:
    """Return the index of each token's own span."""
    sentence, position = ranges(0, lengths)
    return offsets_of(lengths[sentence] - position)[:-1]


def padded_tokens(lengths: Ints) -> Ints:
    """Return the index of the token at each [sentence, position], or -1 past the sentence's end."""
    position = np.arange(lengths.max())
    return np.where(position < lengths[:, None], offsets_of(lengths)[:-1, None] + position, -1)


def padded_spans(lengths: Ints) -> Ints:
    """Return the index of the span at each [sentence, start, width - 1], or -1 if it passes the sentence's end."""
    position = np.arange(lengths.max())
    inside = position[:, None] + position < lengths[:, None, None]
    return np.where(inside, inside.cumsum().reshape(inside.shape) - 1, -1)
