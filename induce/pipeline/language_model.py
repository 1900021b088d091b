"""The lm stage."""

import logging
from typing import Any

import numpy as np

from induce.arrays import Arrays
from induce.corpus.text.text import Text
from induce.decode.lm.arpa import write_arpa
from induce.decode.lm.kneser_ney import estimate
from induce.decode.lm.mixture import estimate_mixture
from induce.formats.storage.atomic import replacing
from induce.pipeline.job import Job
from induce.pipeline.scorers import LM_TEXT_WEIGHT
from induce.run import files
from induce.run.cache import digest
from induce.run.config.checks import as_paths
from induce.spill import file_bytes

log = logging.getLogger(__name__)


def lm_stage(job: Job, metrics: dict[str, Any]) -> None:
    """Write the language model. The corpus, each file of `lm.text` and the dictionary get one each, which are mixed."""
    dataset, inputs = job.dataset, job.inputs
    path, text, order = job.run / files.LANGUAGE_MODEL, dataset.sentences.target, job.config.lm.order
    if inputs.ready_lm:
        if 2 * sum(word in inputs.ready_lm.ids for word in text.vocabulary) < len(text.vocabulary):
            log.warning("lm.file lacks over half of the target words. Was its text tokenised as this corpus is?")
        write_arpa(path, inputs.ready_lm)
        return
    tokens = dataset.tokenizers.target_tokens
    texts, dev = [text, *(Text.of(map(tokens, lines)) for lines in inputs.lm_texts)], []
    texts += [dataset.terms] if len(dataset.terms.tokens) else []
    if len(texts) > 1:
        assert dataset.dev
        dev.append(Text.of(tokens(line) for row in dataset.dev.references for line in row))

    def build() -> Arrays:
        model, weights = estimate_mixture(texts, order, dev[0]) if dev else (estimate(text, order), [1.0])
        log.info("Language model: %s n-grams", " + ".join(f"{len(table.words):,}" for table in model.ngrams))
        write_arpa(path, model)
        return {"file": file_bytes(path), "weights": np.array(weights)}

    built = job.cache.arrays("lm", [*(digest(each.to_arrays("text")) for each in texts + dev), order], build)
    with replacing(path) as file:
        file.write(built["file"].data)
    for number, name in enumerate(as_paths("lm.text", job.config.lm.text), 1):
        metrics[LM_TEXT_WEIGHT.format(number)] = weight = built["weights"].item(number)
        log.info("The dev set gives %s a weight of %.3f in the language model", name, weight)
