"""A model's YAML file as typed settings, for callers that have no Hydra."""

import re
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import yaml

from induce.errors import InputError
from induce.run.config.checks import require_choice
from induce.run.config.clustering import MISSING, MODEL_SCHEMAS, ModelConfig
from induce.run.config.shipped import CONF


class _Loader(yaml.SafeLoader):
    """Reads 1e-3 as a number, as Hydra does. YAML 1.1 wants a point in it."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?\d+\.?\d*[eE][-+]?\d+$"), list("-+0123456789")
)


def read_model(name: str) -> ModelConfig:
    """Return the settings of a model in conf/model, or of the file that `name` is the path of."""
    if name.endswith((".yaml", ".yml")):
        path = Path(name).expanduser()
    else:
        shipped = {path.stem: path for path in sorted((CONF / "model").glob("*.yaml"))}
        require_choice("model", name, shipped)
        path = shipped[name]
    schema, keys = _read(path)
    if unknown := keys.keys() - {key.name for key in fields(schema)}:
        raise InputError(f"{path} has the key {min(unknown)}. A model's own keys go under options")
    config = schema(**keys)
    if MISSING in (config._target_, config.name):
        raise InputError(f"{path} must give the model's _target_ and its name")
    return config


def model_of_class(model: type, options: Mapping[str, Any]) -> ModelConfig:
    """Return the settings of the model in conf/model that has this class, or else the defaults with these `options`."""
    target = f"{model.__module__}.{model.__qualname__}"
    shipped = (read_model(str(path)) for path in sorted((CONF / "model").glob("*.yaml")))
    own = ModelConfig(target, model.__name__, options=dict(options))
    return next((config for config in shipped if config._target_ == target), own)


def _read(path: Path) -> tuple[type[ModelConfig], dict[str, Any]]:
    """Return the schema and the keys of a file, over those of the schema or model that its `defaults` start with."""
    try:
        content = dict(yaml.load(path.read_bytes(), _Loader))
    except (OSError, yaml.YAMLError, TypeError, ValueError) as error:
        raise InputError(f"cannot read {path} as a model's YAML file: {error}") from None
    bases = [str(entry) for entry in content.pop("defaults", []) if entry != "_self_"]
    base = bases[0].removeprefix("/model/").removesuffix("@model") if bases else "base_model"
    keys = content.get("model", content)  # a file that sets other groups too has its own keys under `model`
    if base in MODEL_SCHEMAS:
        return MODEL_SCHEMAS[base], keys
    beside = path.with_name(f"{base}.yaml")
    schema, inherited = _read(beside if beside != path and beside.exists() else CONF / "model" / beside.name)
    return schema, inherited | keys | {"options": inherited.get("options", {}) | keys.get("options", {})}
