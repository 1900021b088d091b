"""The keys whose default is for new runs only. Left unset, they keep the value of a run that is resumed."""

from dataclasses import replace

from induce.config.train import TrainConfig
from induce.store.folder import RECORD, RunFolder

BEAM = 8.0


def with_defaults(config: TrainConfig, run: RunFolder) -> TrainConfig:
    if config.decoder.beam is not None:
        return config
    beam = run.record()["config"]["decoder"]["beam"] if (run / RECORD).exists() else BEAM
    return replace(config, decoder=replace(config.decoder, beam=beam))
