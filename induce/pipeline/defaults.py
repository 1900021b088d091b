"""The keys whose default is for new runs only. Left unset, they keep the value of a run that is resumed."""

import logging
from dataclasses import fields, replace

from induce.config.clustering import BestLabelsConfig, PhraseLabelsConfig
from induce.config.train import TrainConfig
from induce.store.folder import RECORD, RunFolder

log = logging.getLogger(__name__)

BEAM = 8.0
SEARCH_MODELS = ("lexicon", "spans", "reordering")
DISTORTION_LIMIT, GUIDED_DISTORTION_LIMIT = 6, 20  # without a model of the order of words, and with one
_PHRASE_LABELS_ITERATIONS = 12  # as in conf/model/phrase_labels.yaml


def with_defaults(config: TrainConfig, run: RunFolder) -> TrainConfig:
    """The settings of a job, with none of those keys unset. Only a run of version 0.2 keeps `decoder.models` so."""
    if (run / RECORD).exists():
        stored = run.settings()
        config = _as_in_version_0_2(config, stored) if stored.decoder.models is None else config
        decoder, method = stored.decoder, stored.tune.method
    else:
        # Without a second pass, the run's grammar or table, language model and weights are the whole system.
        models = list(SEARCH_MODELS if config.rescoring.models else ())
        models = models if config.decoder.models is None else config.decoder.models
        limit = GUIDED_DISTORTION_LIMIT if {"spans", "class_spans"} & set(models) else DISTORTION_LIMIT
        decoder, method = replace(config.decoder, models=models, beam=BEAM, distortion_limit=limit), "risk"
    unset = [key for key in ("models", "beam", "distortion_limit") if getattr(config.decoder, key) is None]
    decoder = replace(config.decoder, **{key: getattr(decoder, key) for key in unset})
    return replace(config, decoder=decoder, tune=replace(config.tune, method=config.tune.method or method))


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
