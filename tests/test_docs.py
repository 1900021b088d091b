"""The notebook runs, and the docs name every key."""

import json
import re
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import get_type_hints

from induce.experiment import config
from induce.experiment.label_config import MODEL_SCHEMAS

ROOT = Path(__file__).resolve().parents[1]


def test_the_tour_runs(capsys):
    cells = json.loads((ROOT / "notebooks/tour.ipynb").read_text())["cells"]
    exec("\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"), {})
    assert "the cat will see the dog . ||| nyu" in capsys.readouterr().out


def keys_of(schema, prefix=""):
    for field in fields(schema):
        kind = get_type_hints(schema)[field.name]
        yield from keys_of(kind, f"{prefix}{field.name}.") if is_dataclass(kind) else [prefix + field.name]


def test_every_key_is_in_the_docs():
    named = set(re.findall(r"`([\w.]+)`", "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))))
    commands = (
        config.TrainConfig,
        config.TranslateConfig,
        config.LabelConfig,
        config.EvaluateConfig,
        config.CompareConfig,
    )
    keys = {key for schema in commands for key in keys_of(schema)}
    keys |= {key for schema in MODEL_SCHEMAS.values() for key in keys_of(schema, "model.")}
    assert keys - named == {"data.name", "model.name", "model._target_"}  # the files in conf/ set these
