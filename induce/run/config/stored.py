"""Settings as run.json holds them: nested dictionaries of plain values."""

from dataclasses import asdict, fields, is_dataclass, replace
from typing import Any

from induce.errors import InputError
from induce.run.config.clustering import ModelConfig
from induce.run.config.train import TrainConfig

Keys = dict[str, Any]

# These change how a run goes, and not what it comes to.
INCIDENTAL = {"device", "kernel", "workers", "block_edges", "deterministic", "plugins"}
INCIDENTAL |= {"stop_after", "show", "cache_dir", "cache_gigabytes", "objective", "memory_gigabytes"}

# The keys that an early run lacks, with the values that it ran under. These stay when a default changes.
_LATER_KEYS: dict[str, Keys] = {
    "data": {
        "reverse": False,
        "repeats": 0.0,
        "gold": None,
        "stems": [],
        "split_words": "none",
        "dictionary": None,
        "memory": False,
    },
    "graph": {"slots": None, "encoder": None, "text": None},
    "model": {"held_out": None},
    "grammar": {"markers": False},
    "table": {"max_length": 7, "file": None, "whole": False},
    "markers": {"source": "auto", "target": "auto"},
    "ebmt": {"data": "both"},
    "decoder": {"distortion_limit": 6, "beam": 0.0, "features": [], "models": None, "safeguards": None},
    "tune": {"method": "mira", "metric": "bleu"},
}


def to_stored(config: TrainConfig) -> Keys:
    keys = asdict(config)
    del keys["model"]["_target_"]  # a run names its model as the config does, never by a Python path
    return keys


def completed(keys: Keys) -> Keys:
    """A run's keys, with those that came after it."""
    return keys | {section: later | keys.get(section, {}) for section, later in _LATER_KEYS.items()}


def from_stored(keys: Keys) -> TrainConfig:
    """The typed settings of a run. Its model has no `_target_`, and has all its own keys in `options`."""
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
    """Nested settings by their dotted keys."""
    flat: Keys = {}
    for key, value in keys.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat
