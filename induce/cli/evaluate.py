"""`induce.evaluate`, which scores translations against references, and trees or labels against a treebank."""

import json
import logging
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from induce.corpus.files import find_file
from induce.corpus.labelled_spans import read_labelled_spans
from induce.corpus.parses import read_parses
from induce.corpus.text.languages import bleu_tokenizer_for
from induce.corpus.text.spans import all_spans
from induce.corpus.treebank import is_conllu, read_treebank, read_trees
from induce.errors import InputError
from induce.formats.plain import read_plain_lines
from induce.formats.text import require_same_length
from induce.metrics.brackets import bracket_scores
from induce.metrics.gold import GoldCategories
from induce.metrics.translation import Scorer
from induce.run.config.checks import as_paths
from induce.run.config.scoring import EvaluateConfig

log = logging.getLogger(__name__)


def evaluate(config: EvaluateConfig) -> None:
    """Print the scores of the hypotheses, of the trees or of the labels, as JSON."""
    scores = _tree_scores if config.trees else _label_scores if config.labels else _translation_scores
    print(json.dumps(scores(config), indent=2))


def _translation_scores(config: EvaluateConfig) -> Mapping[str, float | str]:
    names = [config.hypotheses or "", *as_paths("references", config.references)]
    paths = [Path(name).expanduser() for name in names]
    hypotheses, *references = (list(read_plain_lines(path)) for path in paths)
    for path, lines in zip(paths[1:], references, strict=True):
        require_same_length(paths[0], hypotheses, path, lines)
    if not hypotheses:
        raise InputError(f"{paths[0]} is empty")
    tokenizer = config.tokenize or bleu_tokenizer_for(config.language or "en")
    scorer = Scorer(list(zip(*references, strict=True)), tokenizer)
    scorer.warn_if_too_short("The test set")
    return scorer.scores(hypotheses).named()


def _tree_scores(config: EvaluateConfig) -> Mapping[str, float | str]:
    assert config.trees and config.gold
    path = find_file(config.gold) or Path(config.gold).expanduser()
    remedy = "Give a treebank of phrases in brackets"
    if is_conllu(path):
        raise InputError(f"{config.gold} is CoNLL-U, which has dependencies and no phrases to score. {remedy}")
    gold = read_trees(path)
    if not (scores := bracket_scores(gold, read_parses(Path(config.trees).expanduser(), gold), config.max_length)):
        within = f" of up to {config.max_length} words" if config.max_length else ""
        raise InputError(f"no sentence{within} in {config.gold} has a phrase of several words inside it. {remedy}")
    return scores


def _label_scores(config: EvaluateConfig) -> Mapping[str, float]:
    """Return the scores that training stores under `gold/`, with the number of labels and the longest span."""
    assert config.labels and config.gold
    treebank = read_treebank(find_file(config.gold) or Path(config.gold).expanduser())
    spans, labelling = read_labelled_spans(Path(config.labels).expanduser(), treebank.text)
    kept = spans.lengths <= (config.max_length or spans.lengths.max())
    spans, labels = spans[kept], labelling.labels[kept]
    if not (scores := GoldCategories.of(treebank.text, spans, treebank.syntax).scores(labels)):
        raise InputError(f"no span of {config.labels} can be scored against {config.gold}. Label its constituents")
    longest = int(spans.lengths.max())
    if missing := len(all_spans(treebank.text, longest).start) - len(labels):
        log.warning("%s spans of up to %d words have no label. A run's gold/ scores count all", f"{missing:,}", longest)
    return scores | {"labels": len(np.unique(labels)), "max_length": longest}
