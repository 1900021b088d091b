"""Interpolated modified Kneser-Ney estimation (Chen and Goodman, 1998), unpruned.

    P(w | h) = (a(hw) - D(a(hw))) / sum_v a(hv) + backoff(h) * P(w | h without its first word)

a is the count at the highest order and for n-grams that begin with <s>; otherwise it is the number of distinct
words seen before the n-gram. backoff(h) is the share that the discounts D took from h. Unigrams back off to the
uniform distribution over all words but <s>, which is all the probability that <unk> gets.
"""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from induce.arrays import Floats, Ints, index_type
from induce.corpus.text.text import Text
from induce.decode.lm.model import END, SPECIAL, START, LanguageModel, Ngrams
from induce.piecewise import Rows, arange, bincount, blocks, by_blocks, grouped, in_blocks, ragged_blocks, take
from induce.progress import progress
from induce.spill import joined, zeros

log = logging.getLogger(__name__)

FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)


@dataclass(frozen=True, eq=False)
class _Counts:
    """The distinct n-grams of one order. `context` and `suffix` are rows of the order below."""

    words: Ints  # [n-grams, n]
    count: Ints
    context: Ints  # the (n-1)-gram without the last word
    suffix: Ints  # the (n-1)-gram without the first word


def estimate(text: Text, order: int, quiet: bool = False) -> LanguageModel:
    """Estimate a model from the non-empty sentences of a text. If `quiet`, fixed discounts give no warning."""
    counts = _count(text, order)
    probabilities, backoffs, fallbacks = [], [], []
    lower = np.full(1, 1 / (len(counts[0].count) - 1))  # P at the order below; at first, uniform
    for n, table in enumerate(counts, 1):
        adjusted = _adjusted_counts(table, counts[n] if n < order else None)
        discounts = _discounts(adjusted)
        if discounts is None:
            fallbacks.append(str(n))
            discounts = np.array(FALLBACK_DISCOUNTS)
        lower, backoff = _interpolated(table, adjusted, np.append(0, discounts), lower)
        probabilities.append(lower)
        backoffs.append(backoff)
    if fallbacks and not quiet:
        log.warning(
            "The text gives no valid Kneser-Ney discounts at order %s; using the fixed discounts %s",
            ", ".join(fallbacks),
            FALLBACK_DISCOUNTS,
        )

    # A backoff weight is stored with its context, one order down. The highest order has none.
    backoffs = [*backoffs[1:], np.broadcast_to(1.0, len(lower))]
    ngrams = [
        Ngrams(table.words, by_blocks(np.log10, probability), by_blocks(np.log10, backoff))
        for table, probability, backoff in zip(counts, probabilities, backoffs, strict=True)
    ]
    ngrams[0].log_probability[START] = -99  # ARPA's custom for a word that is never predicted
    return LanguageModel(text.vocabulary, ngrams)


def _adjusted_counts(table: _Counts, longer: _Counts | None) -> Ints:
    """Return the adjusted counts a of the n-grams of one order. `longer` is the order above, if there is one."""
    adjusted = table.count
    if longer:
        begins = by_blocks(lambda first: first == START, table.words[:, 0])
        adjusted = by_blocks(np.where, begins, adjusted, bincount(longer.suffix, len(adjusted)))
    if table.words.shape[1] == 1:
        adjusted = np.where(table.words[:, 0] == START, 0, adjusted)
    return adjusted


def _interpolated(table: _Counts, adjusted: Ints, discounts: Floats, lower: Floats) -> tuple[Floats, Floats]:
    """Return P for the n-grams of one order, and the backoff of their contexts. `lower` is P at the order below."""
    discount = by_blocks(lambda count: discounts[count.clip(max=3)], adjusted)  # [n-grams]
    totals = bincount(table.context, len(lower), adjusted)  # [contexts]
    discounted_mass = bincount(table.context, len(lower), discount)
    backoff = by_blocks(lambda mass, total: np.where(total > 0, mass / total.clip(min=1), 1), discounted_mass, totals)

    def probability(count: Ints, discount: Floats, context: Ints, suffix: Ints) -> Floats:
        result: Floats = (count - discount) / totals[context] + backoff[context] * lower[suffix]
        return result

    return by_blocks(probability, adjusted, discount, table.context, table.suffix), backoff


def _count(text: Text, order: int) -> list[_Counts]:
    """Count the n-grams of each order, unigrams first."""
    tokens = joined(_delimited(text.stretch(sentences)) for sentences in ragged_blocks(text.lengths))
    size = len(text.vocabulary) + len(SPECIAL)
    empty_ngram = np.zeros(size, np.int64)
    counts = [_Counts(np.arange(size)[:, None], bincount(tokens, size), empty_ngram, empty_ngram)]
    starts, ids = arange(len(tokens), index_type(len(tokens))), tokens
    for n in progress(range(2, order + 1), "Counting n-grams", "orders"):
        table, starts, ids = _longer(tokens, n, starts, ids)
        counts.append(table)
    return counts


def _delimited(text: Text) -> Ints:
    """Return the tokens, with <s> and </s> around each non-empty sentence."""
    bounds = np.unique(text.offsets)
    return np.insert(text.tokens + len(SPECIAL), bounds.repeat(2)[1:-1], np.tile([START, END], len(bounds) - 1))


def _longer(tokens: Ints, n: int, shorter_starts: Ints, shorter: Ints) -> tuple[_Counts, Ints, Ints]:
    """Count the n-grams from the (n-1)-grams. Also return where one starts, and the n-gram at each position.

    An n-gram is an (n-1)-gram that does not end its sentence, and the next word.
    """
    starts = joined(at[tokens[at + n - 2] != END] for at in in_blocks(shorter_starts))

    def columns(rows: Rows) -> Iterator[Ints]:
        yield shorter[starts[rows]]
        yield tokens[starts[rows] + n - 1]

    ngram, first = grouped(len(starts), columns)
    ids = zeros(len(tokens), ngram.dtype)
    for block in blocks(len(starts)):
        ids[starts[block]] = ngram[block]
    at = take(starts, first)  # one occurrence of each n-gram
    words = by_blocks(lambda at: tokens[at[:, None] + np.arange(n)], at)
    return _Counts(words, bincount(ngram, len(at)), take(shorter, at), take(shorter[1:], at)), starts, ids


def _discounts(adjusted: Ints) -> Floats | None:
    """Return D(1), D(2) and D(3 or more), or None where the counts of counts give none in (0, k].

    D(k) = k - (k + 1) Y n_{k+1} / n_k with Y = n_1 / (n_1 + 2 n_2), where n_k n-grams have the count k.
    """
    n = np.sum([np.bincount(part.clip(max=5), minlength=6) for part in in_blocks(adjusted)], axis=0)
    k = np.arange(1, 4)
    if not n[k].all():
        return None
    discounts: Floats = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k]
    return discounts if (discounts > 0).all() else None
