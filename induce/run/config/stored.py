"""Settings as run.json holds them: nested dictionaries of plain values."""

from dataclasses import asdict, fields, is_dataclass, replace
from typing import Any

from induce.errors import InputError
from induce.run.config.clustering import ModelConfig
from induce.run.config.train import TrainConfig

Keys = dict[str, Any]

# These change how a run goes, and not what it comes to.
INCIDENTAL = {"device", "kernel", "workers", "block_edges", "deterministic", "plugins"}
INCIDENTAL |= {"stop_after", "show", "cache_dir", "cache_gigabytes", "objective", "memory_gigabytes", "write_splits"}


def to_stored(config: TrainConfig) -> Keys:
    """Return typed settings as run.json holds them."""
    keys = asdict(config)
    del keys["model"]["_target_"]  # a run names its model as the config does, never by a Python path
    return keys


def from_stored(keys: Keys) -> TrainConfig:
    """Return the typed settings of a run. Its model has no `_target_`, and has all its own keys in `options`."""
    common = {key.name for key in fields(ModelConfig)} - {"_target_"}
    model = ModelConfig(**{key: value for key, value in keys["model"].items() if key in common})
    model.options = model.options | {key: value for key, value in keys["model"].items() if key not in common}
    config: TrainConfig = _filled(TrainConfig(), keys | {"model": model}, "")
    return config


def _filled(section: Any, keys: Keys, prefix: str) -> Any:
    if unknown := keys.keys() - vars(section).keys():
        raise InputError(f"the run has the key {prefix}{min(unknown)}, which this version lacks. Upgrade induce")
    values = {}
    for key, value in keys.items():
        default = getattr(section, key)
        values[key] = _filled(default, value, f"{prefix}{key}.") if is_dataclass(default) else value
    return replace(section, **values)


def flatten(keys: Keys, prefix: str = "") -> Keys:
    """Return nested settings by their dotted keys."""
    flat: Keys = {}
    for key, value in keys.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat
