"""Registering the typed config schemas with Hydra, under the names that the files of conf/ extend."""

from hydra.core.config_store import ConfigStore

from induce.run.config.clustering import MODEL_SCHEMAS
from induce.run.config.commands import LabelConfig, ParseConfig, ServeConfig, TranslateConfig, WholeGrammarConfig
from induce.run.config.scoring import CompareConfig, EvaluateConfig
from induce.run.config.train import TrainConfig

COMMAND_SCHEMAS = {
    "train": TrainConfig,
    "translate": TranslateConfig,
    "serve": ServeConfig,
    "label": LabelConfig,
    "parse": ParseConfig,
    "grammar": WholeGrammarConfig,
    "evaluate": EvaluateConfig,
    "compare": CompareConfig,
}


def register_schemas(command: str) -> None:
    """Register only the schemas that one command uses, since Hydra copies the whole store many times for --help."""
    store = ConfigStore.instance()
    store.store(f"{command}_schema", COMMAND_SCHEMAS[command])
    if command == "train":
        for name, schema in MODEL_SCHEMAS.items():
            store.store(name, schema, group="model")
