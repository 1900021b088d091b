"""What released versions wrote: `best` and `raw` in 0.1, and the rest in 0.2. They are never made again."""

import json
import shutil
from pathlib import Path

import pytest

from induce.api import PhraseClusterer, Run
from induce.errors import InputError

pytestmark = pytest.mark.slow

FOLDER = Path(__file__).parent / "format_1"
# The text in the model's language, and the spans that the first release gave it.
LABELS = {
    "best": ("the cat will see the dog .", "0-1:X1 0-2:X5 1-2:X4 1-3:X5 2-3:X0 2-4:X5 3-4:X3 3-5:X5 4-5:X1 4-6:X5"),
    "raw": ("Nyu ka wof o miru ra.", "0-1:X1 0-2:X4 1-2:X2 1-3:X2 2-3:X2 2-4:X2 3-4:X2 3-5:X2 4-5:X1 4-6:X1"),
}


def stored_test_set(name):
    """The run's test sentences, and the translations that it gave them."""
    sources = json.loads((FOLDER / name / "test.json").read_bytes())["sources"]
    return sources, (FOLDER / name / "test.hyp").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("name", LABELS)
def test_a_stored_run_translates_and_labels_as_it_did(command, name):
    sources, hypotheses = stored_test_set(name)
    translated = command("translate", f"run={FOLDER / name}", stdin="\n".join(sources))
    assert translated.splitlines() == hypotheses
    line, spans = LABELS[name]
    assert command("label", f"run={FOLDER / name}", "max_length=2", stdin=line).startswith(spans)


def test_the_command_that_made_a_stored_run_resumes_it(train_here, tmp_path):
    run = shutil.copytree(FOLDER / "best", tmp_path / "run")
    keys = "data.limit=60 data.held_out_limit=6 model.clusters=6 model.iterations=5 tune.rounds=1 tune.nbest=10"
    stored = json.loads((run / "metrics.json").read_bytes())
    assert train_here(run, "+experiment=best", *keys.split()) == stored
    for _ in range(2):  # it keeps the recipe that `best` had then, however often it is mended
        (run / "test.hyp").unlink()
        train_here(run, "+experiment=best", *keys.split())
        assert (run / "test.hyp").read_bytes() == (FOLDER / "best/test.hyp").read_bytes()
        config = Run(run).config
        assert (config["model"]["name"], config["decoder"]["models"], config["tune"]["method"]) == (
            "best_labels",
            [],
            "mira",
        )
    with pytest.raises(InputError, match=r"decoder\.models was \[\]"):
        train_here(run, "+experiment=best", *keys.split(), "decoder.models=[spans]")


@pytest.mark.parametrize("system", ["word", "hybrid", "statistical_ebmt"])
def test_a_stored_run_of_another_system_translates_as_it_did(system):
    sources, hypotheses = stored_test_set(system)
    assert Run(FOLDER / system).translate(sources) == hypotheses


def test_a_saved_clusterer_predicts_as_it_did():
    noun, unseen, verb = PhraseClusterer.load(FOLDER / "clusterer.npz").predict(
        [("the", "cat", "will"), ("a", "zebra", "."), ("will", "see", "the")]
    )
    assert (noun, unseen, verb) == (1, 1, 0)
