"""The `induce.evaluate` command, which scores a file of translations against references."""

import json
from pathlib import Path

from induce.corpus.text.languages import bleu_tokenizer_for
from induce.errors import InputError
from induce.formats.plain import read_plain_lines
from induce.formats.text import require_same_length
from induce.metrics.translation import Scorer
from induce.run.config.checks import as_paths
from induce.run.config.scoring import EvaluateConfig


def evaluate(config: EvaluateConfig) -> None:
    """Print the scores of the hypotheses against the references, as JSON."""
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
    print(json.dumps(scorer.scores(hypotheses).named(), indent=2))
