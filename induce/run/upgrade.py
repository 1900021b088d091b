"""Format 1, which versions 0.1 and 0.2 wrote. No other module knows it.

A run of that format is brought up to date in memory, each time that it is opened, so its files never change.
Format 2 differs in what it guarantees: the config has every key, and checksums.json lists every finished file.
"""

import logging
from collections.abc import Collection
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from induce.arrays import Arrays, Ints
from induce.parts import KIND
from induce.run import files
from induce.run.checksums import Entry
from induce.run.config.clustering import ModelConfig, PhraseLabelsConfig
from induce.run.config.stored import Keys, from_stored, to_stored
from induce.run.config.train import TrainConfig

log = logging.getLogger(__name__)

FORMAT = 2
READABLE_FORMATS = (1, FORMAT)

# The keys that came during format 1, with the values that earlier runs were trained under, where the default differs.
_LATER_KEYS: dict[str, Keys] = {
    "data": {"stems": [], "split_words": "none"},
    "decoder": {"distortion_limit": 6, "beam": 0.0, "models": []},
    "tune": {"method": "mira"},
}
_LATER_FILES = (files.OCCURRENCES, files.STATISTICS, files.CONFIDENCE)
# A labeller that names no kind is known by an array that only one kind has.
_LABELLER_KINDS = {"factor_names": "factors", "transitions": "tagger"}


def upgraded_record(stored: Keys) -> Keys:
    """Return the content of a run.json in the present format."""
    if stored["format"] == FORMAT:
        return stored
    config = to_stored(TrainConfig(model=ModelConfig()))
    for name, value in stored["config"].items():
        config[name] = config.get(name, {}) | value if isinstance(value, dict) else value
    for section, later in _LATER_KEYS.items():
        config[section] |= {key: value for key, value in later.items() if stored["config"][section].get(key) is None}
    # Safeguards need nothing from training, so a run from before them has them too. Its text kept its accelerators.
    safeguards = stored["config"]["decoder"].get("safeguards")
    config["decoder"]["safeguards"] = safeguards is not False
    return stored | {"format": FORMAT, "config": config, "drops_accelerators": bool(safeguards)}


def resumed_config(config: TrainConfig, stored: Keys) -> TrainConfig:
    """Return a job's config as the command meant it that began the run whose run.json is `stored`.

    That command could not name the keys that came later, so those that it leaves at their defaults take the run's.
    """
    if stored["format"] == FORMAT or stored["config"]["decoder"].get("models") is not None:
        return config
    earlier, defaults = from_stored(upgraded_record(stored)["config"]), TrainConfig()
    if "categories" in (config.decoder.models or ()):  # of the recipes, `best` alone asks for it
        log.info("This run goes on with the recipe that +experiment=best had when it began")
        config = replace(config, model=_model_of_best(config, earlier), decoder=replace(config.decoder, models=None))
    for name, later in _LATER_KEYS.items():
        section = getattr(config, name)
        unset = [key for key in later if getattr(section, key) == getattr(getattr(defaults, name), key)]
        values = {key: getattr(getattr(earlier, name), key) for key in unset}
        config = replace(config, **{name: replace(section, **values)})
    return config


def _model_of_best(config: TrainConfig, earlier: TrainConfig) -> ModelConfig:
    """Return `best_labels` in place of `phrase_labels`, if the run has that, with the keys that the job overrides."""
    from induce.run.config.model_files import read_model  # it needs PyYAML, which `make bench-gpu` does without

    if not isinstance(config.model, PhraseLabelsConfig) or earlier.model.name != "best_labels":
        return config.model
    defaults = asdict(read_model(config.model.name))
    keys: Keys = {"iterations": earlier.model.iterations}
    keys |= {key: value for key, value in asdict(config.model).items() if value != defaults[key]}
    return replace(read_model("best_labels"), **keys)


def upgraded_checksums(stored: Keys, metrics: Collection[str], entries: dict[str, Entry]) -> dict[str, Entry]:
    """Return the entries of checksums.json, with an empty one for each required file that it does not list."""
    if stored["format"] == FORMAT:
        return entries
    config = stored["config"]
    labels = [files.EDGES] if config["graph"]["file"] else [files.LABELS, files.SPANS]
    reranks = config["rescoring"]["models"] and "time/lm" in metrics
    by_metric = {
        "time/data": [files.TOKENIZERS],
        "time/labels": [files.CLUSTERS, *labels],
        "cluster/objective": [files.MODEL],
        "time/lm": [files.LANGUAGE_MODEL],
        "time/grammar": [files.CORPUS],
        "grammar/rules": [files.GRAMMAR],
        "time/tune": [files.WEIGHTS],
        "time/rescoring": [files.RERANKER, files.RERANKING_WEIGHTS] if reranks else [],
        "time/test": [files.HYPOTHESES, files.TEST_SET],
        "time/repeats": [files.REPEATS_HYPOTHESES, files.REPEATS_SET],
    }
    return {name: {} for tag in by_metric if tag in metrics for name in by_metric[tag]} | entries


def default_entry(stored: Keys) -> Entry:
    """Return the entry that judges a file with no checksum. Format 1 has weights and marker lists with no end mark."""
    return {} if stored["format"] == FORMAT else {"lines": 0}


def may_lack(stored: Keys, name: str) -> bool:
    """Return whether a whole run may be without a file, which is then derived from its other files."""
    return stored["format"] != FORMAT and name in _LATER_FILES


def is_incomplete(name: str, arrays: Arrays) -> bool:
    """Return whether a file that a run `may_lack` has no arrays, or is without those that format 2 added."""
    return not arrays or (name == files.STATISTICS and "polarity.tables" not in arrays)


def upgraded_json(name: str, content: dict[str, Any]) -> dict[str, Any]:
    """Return the content of a run's JSON file in the present format."""
    if name == files.TOKENIZERS:  # a tokenizer named no kind
        return content | {side: {KIND: "words"} | content[side] for side in ("source", "target") if side in content}
    if name == files.DERIVATIONS:  # they were those of the first lines
        return content | {"derivations": [{"line": line} | each for line, each in enumerate(content["derivations"])]}
    return _upgraded_views(content) if name == files.VIEWS else content


def _upgraded_views(views: dict[str, Any]) -> dict[str, Any]:
    """Return the content of views.json in the present format, with a warning on each part that holds less."""
    if (heat := views.get("heat_map")) and "samt" not in heat:
        warning = (
            "This run counted constituents alone, so the shares are too high for a label of phrases. "
            "Train into a new folder to see all occurrences."
        )
        views = views | {"heat_map": heat | {"samt": [[] for _ in heat["labels"]], "warning": warning}}
    if isinstance(lines := views.get("index", []), list):  # each is `phrase<TAB>commonest label<TAB>count`
        entries = [[phrase, [label, float(count)]] for phrase, label, count in (line.rsplit("\t", 2) for line in lines)]
        warning = "This run stored only its commonest label. Train into a new folder to see all, with their contexts."
        views = views | {"index": {"entries": entries, "contexts": [], "warning": warning}}
    return views


def upgraded_checkpoint(arrays: Arrays, phrase_rows: Ints | None) -> Arrays:
    """Return a checkpoint's arrays with equivalent phrases merged. Format 1 may have a row for every phrase."""
    if phrase_rows is None or (stored := arrays["phrase_sums"]).shape[1] == (rows := phrase_rows.max() + 1):
        return arrays
    sums = np.zeros((len(stored), rows, stored.shape[2]))  # [restarts, merged phrases, clusters]
    np.add.at(sums.swapaxes(0, 1), phrase_rows, stored.swapaxes(0, 1))
    return arrays | {"phrase_sums": sums}


def upgraded_clusterer(record: Keys) -> Keys:
    """Return the record of a saved `PhraseClusterer`, with the entries that the first ones lack."""
    return {"clusters": record["params"]["n_clusters"], "held_out": None, "words": {}} | record


def upgraded_labeller(arrays: Arrays) -> Arrays:
    """Return the arrays of a run's or a saved clusterer's labeller in the present format, which names its kind."""
    kinds = [kind for name, kind in _LABELLER_KINDS.items() if name in arrays]
    return {KIND: np.array(kinds[0])} | arrays if kinds else arrays
