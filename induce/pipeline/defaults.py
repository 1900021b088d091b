"""The keys whose default is for new runs only. Left unset, they keep the value of a run that is resumed."""

import logging
from dataclasses import fields, replace
from typing import TypeVar

from induce.run.config.clustering import BestLabelsConfig, PhraseLabelsConfig
from induce.run.config.data import DataConfig
from induce.run.config.train import DecoderConfig, TrainConfig
from induce.run.folder import RECORD, RunFolder
from induce.systems.by_name import system_of

log = logging.getLogger(__name__)

Section = TypeVar("Section", DataConfig, DecoderConfig)

BEAM = 8.0
SOURCE_CONTEXT_MODELS = ("lexicon", "spans", "reordering", "unknown_words")
DISTORTION_LIMIT, GUIDED_DISTORTION_LIMIT = 6, 20  # without a model of the order of words, and with one
_PHRASE_LABELS_ITERATIONS = 12  # as in conf/model/phrase_labels.yaml


def with_defaults(config: TrainConfig, run: RunFolder) -> TrainConfig:
    """The settings of a job, with none of those keys unset. Only a run of version 0.2 keeps some so."""
    if (run / RECORD).exists():
        stored = run.settings()
        config = _as_in_version_0_2(config, stored) if stored.decoder.models is None else config
        decoder, method, data = stored.decoder, stored.tune.method, stored.data
    else:
        # Without a second pass, the run's grammar or table, language model and weights are the whole system.
        models = list(SOURCE_CONTEXT_MODELS if config.rescoring.models else ())
        models = models if config.decoder.models is None else config.decoder.models
        limit = GUIDED_DISTORTION_LIMIT if {"spans", "class_spans"} & set(models) else DISTORTION_LIMIT
        decoder, method = (
            replace(config.decoder, models=models, beam=BEAM, distortion_limit=limit, safeguards=True),
            "risk",
        )
        adapts = bool(models) and system_of(run, config).reads("decoder.models") and not config.data.is_text
        data = replace(config.data, stems="auto" if adapts else [], split_words="auto" if adapts else "none")
    decoder = _filled(config.decoder, decoder, "models", "beam", "distortion_limit", "safeguards")
    data, tune = (
        _filled(config.data, data, "stems", "split_words"),
        replace(config.tune, method=config.tune.method or method),
    )
    return replace(config, data=data, decoder=decoder, tune=tune)


def _filled(section: Section, defaults: Section, *keys: str) -> Section:
    return replace(section, **{key: getattr(defaults, key) for key in keys if getattr(section, key) is None})


def _as_in_version_0_2(config: TrainConfig, stored: TrainConfig) -> TrainConfig:
    """There, `+experiment=best` meant what `best_0_2` does now. It alone asks for the search model `categories`."""
    models, model = config.decoder.models, config.model
    if models and "categories" not in models:
        return config
    if models:
        log.info("This run is from version 0.2, so it goes on with the recipe of +experiment=best_0_2")
        if isinstance(model, PhraseLabelsConfig) and (model.name, stored.model.name) == (
            "phrase_labels",
            "best_labels",
        ):
            keys = {key.name: getattr(model, key.name) for key in fields(model)}
            keys |= {"name": "best_labels", "_target_": "induce.cluster.best_labels.BestLabels"}
            if model.iterations == _PHRASE_LABELS_ITERATIONS:
                keys["iterations"] = stored.model.iterations
            model = BestLabelsConfig(**keys)
    return replace(config, model=model, decoder=replace(config.decoder, models=None))
