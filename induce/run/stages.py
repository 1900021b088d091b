"""The stages of training. Their order, what each reads and writes, and how a run is mended all follow from `STAGES`."""

from collections.abc import Callable
from dataclasses import dataclass

from induce.run import files
from induce.run.config.train import TrainConfig


@dataclass(frozen=True)
class Stage:
    """One step of training.

    Attributes:
        name: Its name in `stop_after` and in the metric `time/NAME`.
        inputs: The earlier stages whose files it reads. It runs again whenever one of those does.
        models: The files that it may write for translating or labelling to read.
        listings: The files that it may write for people and other tools.
        key: A config key that a system reads only if it has this stage.
        applies: Whether a run's corpus calls for this stage.
    """

    name: str
    inputs: tuple[str, ...]
    models: tuple[str, ...] = ()
    listings: tuple[str, ...] = ()
    key: str = "system"
    applies: Callable[[TrainConfig], bool] = TrainConfig.can_translate

    @property
    def files(self) -> tuple[str, ...]:
        return self.models + self.listings


STAGES = (
    Stage("data", (), (files.TOKENIZERS,), (files.LINKS,), applies=lambda config: not config.graph.file),
    Stage("graph", ("data",), listings=(files.CONCORDANCE,), key="model.name", applies=lambda config: True),
    Stage(
        "labels",
        ("data",),  # the graph itself is not stored
        (files.OCCURRENCES, files.LABELS, files.MODEL),
        (files.SPANS, files.EDGES, files.CLUSTERS, files.VIEWS, files.TREES),
        key="model.name",
        applies=lambda config: True,
    ),
    Stage("transformer", ("data", "labels"), (files.TRANSFORMER,), (files.SYNTHETIC,), key="transformer.width"),
    Stage("lm", ("data",), (files.LANGUAGE_MODEL,), key="lm.order"),
    Stage(
        "grammar",
        ("data", "labels"),
        (
            *(files.CORPUS, files.SOURCE_MARKERS, files.TARGET_MARKERS, files.DECODER_FEATURES),
            *(files.SOURCE_CONTEXT_MODELS, files.STATISTICS, files.TRANSLATION_MEMORY),
        ),
        (files.GRAMMAR, files.PHRASE_TABLE, files.MEMORIES),
    ),
    Stage("tune", ("transformer", "lm", "grammar"), (files.WEIGHTS,)),
    Stage(
        "rescoring",
        ("tune",),
        (files.RERANKER, files.RERANKING_WEIGHTS, files.CONFIDENCE),
        (files.DEV_HYPOTHESES, files.DEV_FIRST_PASS, files.DEV_SET),
    ),
    Stage(
        "test", ("rescoring",), listings=(files.HYPOTHESES, files.TEST_FIRST_PASS, files.TEST_SET, files.DERIVATIONS)
    ),
    Stage(
        "repeats",
        ("test",),
        listings=(files.REPEATS_HYPOTHESES, files.REPEATS_SET),
        applies=lambda config: config.can_translate() and bool(config.data.repeats),
    ),
)
STAGE_NAMED = {stage.name: stage for stage in STAGES}


def planned_stages(config: TrainConfig, reads: Callable[[str], bool]) -> list[Stage]:
    """Return the stages of a job, in order. `reads` says whether its system reads a config key."""
    last = STAGES.index(STAGE_NAMED[config.stop_after]) if config.stop_after else len(STAGES)
    return [stage for stage in STAGES[: last + 1] if stage.applies(config) and reads(stage.key)]


def with_dependents(name: str) -> list[Stage]:
    """Return a stage, and all the stages that read its files, directly or through others."""
    found = [STAGE_NAMED[name]]
    for stage in STAGES:
        if any(each.name in stage.inputs for each in found):
            found.append(stage)
    return found
