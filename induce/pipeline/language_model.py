"""The lm stage."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from induce.arrays import Arrays
from induce.corpus.dataset import Dataset
from induce.corpus.text.text import Text
from induce.decode.lm.arpa import read_arpa, write_arpa
from induce.decode.lm.kneser_ney import estimate
from induce.decode.lm.mixture import estimate_mixture
from induce.decode.lm.model import LanguageModel
from induce.errors import InputError
from induce.formats.storage.atomic import replacing
from induce.formats.text import read_corpus_lines
from induce.pipeline.job import Job
from induce.run import folder
from induce.run.cache import digest
from induce.run.config.checks import as_paths
from induce.run.config.train import TrainConfig
from induce.run.folder import RunFolder
from induce.spill import file_bytes

log = logging.getLogger(__name__)

_RELEVANT = 0.05  # the weight from which a text is of the corpus's kind


@dataclass(frozen=True)
class LanguageModelInputs:
    ready: LanguageModel | None
    texts: list[list[str]]  # the lines of each file of `lm.text`

    @classmethod
    def read(cls, config: TrainConfig) -> "LanguageModelInputs":
        texts = []
        for name in as_paths("lm.text", config.lm.text):
            if not any(more := read_corpus_lines(Path(name).expanduser(), config.data.encoding)):
                raise InputError(f"{name} is empty. Give lm.text a file of target-language sentences")
            texts.append(more)
        return cls(read_arpa(Path(config.lm.file).expanduser()) if config.lm.file else None, texts)

    def relevant_lines(self, run: RunFolder) -> list[str]:
        """Those of the texts that the finished stage gave some weight."""
        weights = (run.metrics().get(_weight_tag(number), 0) for number in range(len(self.texts)))
        return [
            line for lines, weight in zip(self.texts, weights, strict=True) if weight >= _RELEVANT for line in lines
        ]


def _weight_tag(number: int) -> str:
    return f"lm/text_{number + 1}_weight"


def language_model_stage(job: Job, dataset: Dataset, inputs: LanguageModelInputs) -> None:
    """The corpus, each file of `lm.text` and the dictionary get a model each, and those are mixed."""
    if job.run.is_done("lm", folder.LANGUAGE_MODEL):
        return
    path, text, order = job.run / folder.LANGUAGE_MODEL, dataset.sentences.target, job.config.lm.order

    def build() -> Arrays:
        model, weights = estimate_mixture(texts, order, dev[0]) if dev else (estimate(text, order), [1.0])
        log.info("Language model: %s n-grams", " + ".join(f"{len(table.words):,}" for table in model.ngrams))
        write_arpa(path, model)
        return {"file": file_bytes(path), "weights": np.array(weights)}

    with job.run.stage("lm") as metrics:
        if inputs.ready:
            if 2 * sum(word in inputs.ready.ids for word in text.vocabulary) < len(text.vocabulary):
                log.warning("lm.file lacks over half of the target words. Was its text tokenised as this corpus is?")
            write_arpa(path, inputs.ready)
            return
        texts, dev = [text, *(Text.of(map(dataset.tokenizers.target_tokens, lines)) for lines in inputs.texts)], []
        texts += [dataset.terms] if len(dataset.terms.tokens) else []
        if len(texts) > 1:
            assert dataset.dev
            dev.append(
                Text.of(dataset.tokenizers.target_tokens(line) for row in dataset.dev.references for line in row)
            )
        built = job.cache.arrays("lm", [*(digest(each.to_arrays("text")) for each in texts + dev), order], build)
        with replacing(path) as file:
            file.write(built["file"].data)
        for number, name in enumerate(as_paths("lm.text", job.config.lm.text)):
            metrics[_weight_tag(number)] = weight = built["weights"].item(number + 1)
            log.info("The dev set gives %s a weight of %.3f in the language model", name, weight)
