"""A damaged run is noticed when it is opened, and training mends it."""

import shutil

import pytest

from induce.api import Run
from induce.errors import InputError
from induce.run.stages import STAGES

pytestmark = pytest.mark.slow

KEYS = "data.limit=30", "data.held_out_limit=3", "model.iterations=2", "model.clusters=4", "tune.rounds=0", "workers=1"
KEYS += "decoder.models=[]", "grammar.markers=true"
LINES = ["nyu ka wof ka o suki ra ."]


@pytest.fixture(scope="module")
def whole(tmp_path_factory, train_here):
    home = tmp_path_factory.mktemp("whole")
    train_here(home / "run", *KEYS, f"cache_dir={home / 'cache'}")
    return home / "run"


def halved(content):
    return content[: len(content) // 2]


def at_a_line_end(content):
    return b"".join(content.splitlines(keepends=True)[:-3])


def flipped(content):
    return halved(content) + bytes([content[len(content) // 2] ^ 1]) + content[len(content) // 2 + 1 :]


@pytest.mark.parametrize(
    ("name", "damage", "sealed"),
    [
        *((name, halved, True) for name in ("run.json", "metrics.json", "codec.json", "lm.arpa.gz", "rescoring.npz")),
        *((name, at_a_line_end, True) for name in ("weights.txt", "rescoring.txt", "markers.source.yaml")),
        ("corpus.npz", flipped, True),
        ("corpus.npz", halved, False),
        ("weights.txt", at_a_line_end, False),
        ("rescoring.txt", at_a_line_end, False),
    ],
)
def test_damage_is_noticed_and_mended(whole, tmp_path, train_here, name, damage, sealed):
    run = shutil.copytree(whole, tmp_path / "run", ignore=None if sealed else shutil.ignore_patterns("checksums.json"))
    (run / name).write_bytes(damage((run / name).read_bytes()))
    with pytest.raises(InputError, match=rf"{name}.*train again"):
        Run(run).translate(LINES)
    train_here(run, *KEYS, f"cache_dir={whole.parent / 'cache'}")
    assert Run(run).translate(LINES) == Run(whole).translate(LINES)
    assert not list(run.glob("*.edited*"))
    assert name.endswith(".json") or (run / name).read_bytes() == (whole / name).read_bytes()


def test_weights_stay_editable_and_a_misspelt_name_is_named(whole, tmp_path, caplog):
    run = shutil.copytree(whole, tmp_path / "run")
    weights = (run / "weights.txt").read_text()
    (run / "test.hyp").write_text("cut")
    for edited in (
        weights.split("\n", 3)[3].replace("\n", "\r\n"),
        weights.replace("# end\n", "").replace("Glue", "Gleu"),
    ):
        (run / "weights.txt").write_text(edited)
        assert Run(run).translate(LINES)[0]
    assert "a weight for Gleu, which is no feature here. Is Glue meant?" in caplog.text
    assert "test.hyp is not as training left it" in caplog.text


def test_each_missing_model_file_is_named(whole, tmp_path):
    run = shutil.copytree(whole, tmp_path / "run")
    names = [name for stage in STAGES for name in stage.models if (run / name).exists()]
    assert "habits.npz" in names
    for name in names:
        (run / name).rename(tmp_path / name)
        with pytest.raises(InputError, match=f"{name}: it is missing, so the run is damaged"):
            Run(run).translate(LINES)
        (tmp_path / name).rename(run / name)


def test_a_stage_that_runs_again_sets_edited_files_aside(whole, tmp_path, train_here, caplog):
    run, edited = shutil.copytree(whole, tmp_path / "run"), {}
    (run / "weights.txt.edited").write_text("earlier")
    for name, kept in (("weights.txt", "edited.2"), ("markers.source.yaml", "edited")):
        edited[f"{name}.{kept}"] = "# mine\n" + (run / name).read_text()
        (run / name).write_text(edited[f"{name}.{kept}"])
    (run / "habits.npz").unlink()
    train_here(run, *KEYS, f"cache_dir={whole.parent / 'cache'}")
    assert {path.name: path.read_text() for path in run.glob("*.edited*")} == edited | {"weights.txt.edited": "earlier"}
    assert all(f"kept as {name}" in caplog.text for name in edited)
