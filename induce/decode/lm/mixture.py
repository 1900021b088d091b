"""A linear mixture of n-gram models, as one backoff model (Stolcke, 2002).

    P(w | h) = sum_i weight_i * P_i(w | h)

That holds for each n-gram that any of the models has, and backoff weights then make every context sum to 1. EM fits
the weights to held-out text, so a model of another domain gets little.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from induce.arrays import Floats, Ints
from induce.corpus.text.text import Text
from induce.decode.lm.kneser_ney import estimate
from induce.decode.lm.known import KnownNgrams
from induce.decode.lm.model import END, SPECIAL, START, UNKNOWN, LanguageModel, Ngrams
from induce.piecewise import bincount, by_blocks, grouped, in_blocks, take
from induce.spill import joined

_ITERATIONS = 100


def estimate_mixture(texts: Sequence[Text], order: int, held_out: Text) -> tuple[LanguageModel, list[float]]:
    """Estimate a model from each text, and return their mixture and the weights fitted on `held_out`."""
    words = list(dict.fromkeys(chain.from_iterable(text.vocabulary for text in texts)))
    shared = Text(words, np.zeros(0, np.int32), np.zeros(1, np.int64))
    models = [estimate(text.numbered_as(shared), order, quiet=number > 0) for number, text in enumerate(texts)]
    known = [KnownNgrams(model, order) for model in models]
    weights = _fitted_weights(known, _events(held_out.numbered_as(shared), order))

    def mixed(ngrams: Ints) -> Floats:
        logs: Floats = np.log10(
            sum(weight * 10 ** each.log_probabilities(ngrams) for weight, each in zip(weights, known, strict=True))
        )
        return logs

    tables = [_union([model.ngrams[n].words for model in models]) for n in range(order)]
    sections = [Ngrams(table, by_blocks(mixed, table), np.broadcast_to(0.0, len(table))) for table in tables]
    sections[0].log_probability[START] = models[0].ngrams[0].log_probability[START]
    return _normalised(LanguageModel(words, sections)), weights


def _events(text: Text, order: int) -> list[Ints]:
    """Return each word and sentence end of a text with its history, as a table of n-grams for each length."""
    events: list[list[list[int]]] = [[] for _ in range(order)]
    numbers = np.where(text.tokens < 0, UNKNOWN, text.tokens + len(SPECIAL))
    for words in filter(len, np.split(numbers, text.offsets[1:-1])):
        history = [START]
        for word in [*words.tolist(), END]:
            history = [*history, word][-order:]
            events[len(history) - 1].append(history)
    return [np.array(rows) for rows in events if rows]


def _fitted_weights(models: list[KnownNgrams], events: list[Ints]) -> list[float]:
    """Fit the mixture weights by EM, with add-one smoothing so that no weight is 0."""
    logs = [np.concatenate([np.zeros(0), *map(model.log_probabilities, events)]) for model in models]
    probabilities, weights = 10 ** np.array(logs), np.full(len(models), 1 / len(models))
    for _ in range(_ITERATIONS):
        joint = weights[:, None] * probabilities
        weights = ((joint / joint.sum(axis=0)).sum(axis=1) + 1) / (probabilities.shape[1] + len(models))
    return list(weights.tolist())


def _union(tables: list[Ints]) -> Ints:
    ngrams = joined(chain.from_iterable(map(in_blocks, tables)))
    return take(ngrams, grouped(len(ngrams), lambda rows: ngrams[rows].T)[1])


def _normalised(model: LanguageModel) -> LanguageModel:
    """Set backoff(h) to the mass that h leaves to unseen words, over the mass that h's suffix gives those words."""
    known, sections = KnownNgrams(model, model.order), list(model.ngrams)

    def left_over(context: Ints, ngrams: Ints) -> Floats:
        probabilities = by_blocks(lambda ids: 10 ** known.probability[ids], ngrams)
        return by_blocks(
            lambda seen: np.log10((1 - seen).clip(min=1e-12)), bincount(context, known.size, probabilities)
        )

    for n, (contexts, longer) in enumerate(zip(model.ngrams, model.ngrams[1:], strict=False)):
        ids = by_blocks(known.find, longer.words)
        of_context = partial(left_over, take(known.context, ids))
        backoff = by_blocks(np.subtract, of_context(ids), of_context(take(known.suffix, ids)))
        sections[n] = replace(contexts, backoff=take(backoff, by_blocks(known.find, contexts.words)))
    return LanguageModel(model.vocabulary, sections)
