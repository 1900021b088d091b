"""H(S|Z) and phrase entropy of finished runs on the first half of the trees, on the second, and on all.

python benchmarks/halves.py RUN...

The runs must share a corpus that is still where it was, with its own links and its own dev and test sets.
"""

import argparse
from pathlib import Path

import numpy as np

from induce.corpus.dataset import Dataset
from induce.corpus.occurrences import Labelling, find_occurrences
from induce.corpus.text.spans import Spans
from induce.formats.storage.archive import read_arrays
from induce.metrics.gold import GoldCategories
from induce.metrics.labels import conditional_entropy, contingency
from induce.pipeline.data import prepare_dataset, read_inputs
from induce.run.folder import LABELS, RunFolder


class Scorer:
    """H(S|Z) and phrase entropy, each on the first half of the trees, on the second, and on all."""

    def __init__(self, dataset: Dataset, spans: Spans) -> None:
        text = dataset.train.target
        gold = GoldCategories.of(text, spans, dataset.syntax)
        early = spans.start < text.offsets[len(text.offsets) // 2]
        self._truths, self._parts = (gold.constituent, gold.phrase), (early, ~early, slice(None))

    def scores(self, labels: np.ndarray) -> list[float]:
        return [conditional_entropy(contingency(truth[at], labels[at])) for truth in self._truths for at in self._parts]


def described(scores: list[float]) -> str:
    parts = "{:.3f} (halves {:.3f}, {:.3f})"
    return f"H(S|Z) {parts.format(scores[2], *scores[:2])}; phrase entropy {parts.format(scores[5], *scores[3:5])}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path)
    runs = list(map(RunFolder, parser.parse_args().runs))
    config = runs[0].settings()
    dataset = prepare_dataset(read_inputs(config.data, config.seed, False), config.data, config.seed, workers=1)
    scorer = Scorer(dataset, find_occurrences(dataset.train, config.graph.max_phrase_length).target)
    for run in runs:
        print(f"{run.path}: {described(scorer.scores(Labelling.from_arrays(read_arrays(run / LABELS)).labels))}")


if __name__ == "__main__":
    main()
