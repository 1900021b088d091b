"""The lm stage."""

import logging
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from induce.arrays import Arrays
from induce.config.checks import as_paths
from induce.config.train import TrainConfig
from induce.corpus.dataset import Dataset
from induce.errors import InputError
from induce.formats.atomic import replacing
from induce.formats.text import read_corpus_lines
from induce.lm.arpa import read_arpa, write_arpa
from induce.lm.kneser_ney import estimate
from induce.lm.model import LanguageModel
from induce.pipeline.job import Job
from induce.spill import file_bytes
from induce.store import folder
from induce.store.cache import digest
from induce.text.text import Text

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LanguageModelInputs:
    ready: LanguageModel | None
    extra_lines: list[str]

    @classmethod
    def read(cls, config: TrainConfig) -> "LanguageModelInputs":
        lines = []
        for name in as_paths("lm.text", config.lm.text):
            if not any(more := read_corpus_lines(Path(name).expanduser(), config.data.encoding)):
                raise InputError(f"{name} is empty. Give lm.text a file of target-language sentences")
            lines += more
        return cls(read_arpa(Path(config.lm.file).expanduser()) if config.lm.file else None, lines)


def language_model_stage(job: Job, dataset: Dataset, inputs: LanguageModelInputs) -> None:
    if job.run.is_done("lm", folder.LANGUAGE_MODEL):
        return
    path, text, order = job.run / folder.LANGUAGE_MODEL, dataset.train.target, job.config.lm.order

    def build() -> Arrays:
        model = estimate(text, order)
        log.info("Language model: %s n-grams", " + ".join(f"{len(table.words):,}" for table in model.ngrams))
        write_arpa(path, model)
        return {"file": file_bytes(path)}

    with job.run.stage("lm"):
        if inputs.ready:
            if 2 * sum(word in inputs.ready.ids for word in text.vocabulary) < len(text.vocabulary):
                log.warning("lm.file lacks over half of the target words. Was its text tokenised as this corpus is?")
            write_arpa(path, inputs.ready)
            return
        if inputs.extra_lines:
            text = Text.of(chain(text, map(dataset.codec.target_tokens, inputs.extra_lines)))
        content = job.cache.arrays("lm", [digest(text.to_arrays("text")), order], build)["file"]
        with replacing(path) as file:
            file.write(content.data)
