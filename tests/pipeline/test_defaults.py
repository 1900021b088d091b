"""The defaults that depend on other keys, and the recipes that they make."""

import pytest

from induce.api import Run
from induce.errors import InputError
from induce.formats.cdec.weights import read_weights

pytestmark = pytest.mark.slow

QUICK = "data.limit=30", "data.held_out_limit=3", "tune.rounds=0", "model.clusters=4", "workers=1"


def settings_of(run):
    config = Run(run).config
    return config["decoder"]["models"], config["decoder"]["distortion_limit"], config["tune"]["method"]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("+experiment=hiero", (["lexicon", "spans", "reordering", "unknown_words"], 20, "risk")),
        ("+experiment=hiero rescoring.models=[]", ([], 6, "risk")),
        ("+experiment=hiero decoder.models=[lexicon]", (["lexicon"], 6, "risk")),
    ],
)
def test_a_new_run_records_its_defaults(tmp_path, train_here, keys, expected):
    train_here(tmp_path, *keys.split(), *QUICK, "stop_after=graph")
    assert settings_of(tmp_path) == expected


def test_the_control_lacks_only_what_needs_phrase_categories_and_hiero_what_needs_any(tmp_path, train_here):
    names = {}
    for name, keys in {"best": ["model.edge=last"], "control": ["model=hiero"], "hiero": None}.items():
        train_here(tmp_path / name, *(["+experiment=best", *keys] if keys else ["+experiment=hiero"]), *QUICK)
        names[name] = read_weights(tmp_path / name / "rescoring.txt").keys()
    assert names["best"] - names["control"] == {"SpanCategory"}  # with one label, those of soft labels are 0
    assert read_weights(tmp_path / "hiero/weights.txt").keys() == read_weights(
        tmp_path / "control/weights.txt"
    ).keys() - {"LabelFit", "LabelClash"}


def test_a_key_that_is_left_unset_does_not_take_the_value_of_the_run_in_the_folder(tmp_path, train_here):
    train_here(tmp_path, "decoder.beam=0", *QUICK, "stop_after=graph")
    with pytest.raises(InputError, match=r"decoder\.beam was 0\.0, and is now 8"):
        train_here(tmp_path, *QUICK, "stop_after=graph")


@pytest.mark.parametrize(("key", "message"), [("[spams]", "Choose from: lexicon"), ("[categories]", "Add spans")])
def test_a_mistake_in_the_models_is_named(tmp_path, train_here, key, message):
    with pytest.raises(InputError, match=message):
        train_here(tmp_path, f"decoder.models={key}")


@pytest.mark.parametrize("keys", ["+experiment=best grammar.labels=hard", "+experiment=best system=hybrid"])
def test_a_system_takes_the_models_that_it_can_use_and_makes_them_again_if_they_are_lost(tmp_path, train_here, keys):
    bleu = train_here(tmp_path, *keys.split(), *QUICK)["test/bleu"]
    names, stored = read_weights(tmp_path / "weights.txt"), (tmp_path / "search.npz").read_bytes()
    assert "SwapOdds" in names and ("SpanCategory" in names) != ("OrientationBefore" in names)
    (tmp_path / "search.npz").unlink()
    assert train_here(tmp_path, *keys.split(), *QUICK)["test/bleu"] == bleu
    assert (tmp_path / "search.npz").read_bytes() == stored
