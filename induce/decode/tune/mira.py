"""Batch k-best MIRA (Cherry and Foster, 2012).

For each sentence in turn, the weights move just enough for a translation with a high score and high BLEU (hope)
to beat one with a high score and low BLEU (fear) by their difference in BLEU. A translation's BLEU is that of
the whole dev set with it in place of the sentence's present best, so that length is judged as in the final score.
Another metric may take the place of BLEU.
"""

import numpy as np

from induce.arrays import Floats
from induce.metrics.metric import Metric

EPOCHS = 30
MAX_STEP = 0.01  # the paper's C


def model_scores(features: Floats, weights: Floats) -> Floats:
    """Return the linear model's score of each hypothesis, from features as [hypotheses, features]."""
    # Not a matrix product: BLAS sums in an order that depends on the processor and the number of threads.
    scores: Floats = np.einsum("hf,f->h", features, weights)
    return scores


def _best_statistics(lists: list[tuple[Floats, Floats]], weights: Floats) -> Floats:
    """Return [sentences, statistics]: the metric's statistics for each list's best hypothesis under the weights."""
    return np.array([statistics[model_scores(features, weights).argmax()] for features, statistics in lists])


def optimise(
    lists: list[tuple[Floats, Floats]], metric: Metric, start: Floats, generator: np.random.Generator
) -> Floats:
    """Run MIRA, and return the averaged weights of the epoch whose 1-best translations have the best score.

    `lists` has the features and the metric's statistics of each sentence's hypotheses, as `Pool.lists` gives them.
    """
    if not lists:
        return start
    weights, summed, updates = start.copy(), np.zeros(len(start)), 0
    chosen = _best_statistics(lists, start)
    best, best_score = start, -1.0
    for _ in range(EPOCHS):
        corpus = chosen.sum(axis=0)
        for sentence in generator.permutation(len(lists)).tolist():
            features, statistics = lists[sentence]

            # Choose hope and fear. Gains are in matched words, roughly, so the size of the dev set does not matter.
            gains = metric.smoothed(corpus - chosen[sentence] + statistics) * (corpus[-1] / 100)
            scores = model_scores(features, weights)
            hope, fear = (scores + gains).argmax(), (scores - gains).argmax()

            # Take the smallest step that removes the hinge loss, up to MAX_STEP.
            loss = gains[hope] - gains[fear] - (scores[hope] - scores[fear])
            direction = features[hope] - features[fear]
            if loss > 0 and direction.any():
                weights += min(MAX_STEP, loss / np.square(direction).sum()) * direction
            summed += weights
            updates += 1

        # The averaged weights' choices score this epoch, and are the background for the next.
        averaged = summed / updates
        chosen = _best_statistics(lists, averaged)
        score = float(metric.smoothed(chosen.sum(axis=0)))
        if score > best_score:
            best, best_score = averaged, score
    return best
