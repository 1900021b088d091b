import pytest

from induce.corpus.sample import sample_corpus

# What becomes of the sample's words, on both sides.
HOSTILE = {
    "cat": "<script>throw`ran`</script>",
    "dog": "=1+1",
    "book": "a|b",
    "deal": "_x_&amp;",
    "nyu": "</script><!--",
}
QUICK = "tune.rounds=1", "tune.nbest=5", "rescoring.models=[]", "model.iterations=5", "model.clusters=8"


@pytest.fixture(scope="session")
def hostile_sweep(tmp_path_factory, train_here):
    """Runs of several models and systems, with markup in their corpus and in their names."""
    corpus, home = tmp_path_factory.mktemp("corpus"), tmp_path_factory.mktemp("sweep")
    for part, rows in sample_corpus().items():
        files = {"xx": "source", "en": "target"} | (
            {"xx-en.align": "links", "en.trees": "tree"} if part == "train" else {}
        )
        for suffix, role in files.items():
            text = "".join(getattr(row, role) + "\n" for row in rows[: 150 if part == "train" else 10])
            for word, markup in HOSTILE.items():
                text = text.replace(word, markup)
            (corpus / f"{part}.{suffix}").write_text(text.replace("(NP ", "($<b>$ "), encoding="utf-8")
    data = "data=files", f"data.dir={corpus}", "data.source=xx", "data.target=en", *QUICK
    runs = {
        "hiero": "model=hiero",
        "em": "model=em model.restarts=2",
        "=1+1 _a_ &lt;": "model=pr data.limit=80",
        "stopped": "model=vb stop_after=labels",
        "ebmt": "system=ebmt",
    }
    for name, keys in runs.items():
        train_here(home / name, *data, *keys.split())
    return home
