import pytest

from induce.corpus.sample import sample_corpus

SCRIPT = "<script>throw`ran`</script>"
# What becomes of the sample's words, on both sides.
HOSTILE = {
    "cat": SCRIPT,
    "dog": "=1+1",
    "book": "a|b",
    "deal": "_x_&amp;",
    "must": "mustn't",
    "nyu": "</script><!--",
}
QUICK = "tune.rounds=1", "tune.nbest=5", "rescoring.models=[]", "model.iterations=5", "model.clusters=8"


@pytest.fixture(scope="session")
def hostile_data(tmp_path_factory):
    """The keys of a corpus whose words are markup."""
    corpus = tmp_path_factory.mktemp("corpus")
    for part, rows in sample_corpus().items():
        files = {"xx": "source", "en": "target"} | (
            {"xx-en.align": "links", "en.trees": "tree"} if part == "train" else {}
        )
        for suffix, role in files.items():
            text = "".join(getattr(row, role) + "\n" for row in rows[: 150 if part == "train" else 10])
            if (part, suffix) == ("test", "xx"):
                text = f"unknown {text}"
            for word, markup in HOSTILE.items():
                text = text.replace(word, markup)
            (corpus / f"{part}.{suffix}").write_text(text.replace("(NP ", "($<b>$ "), encoding="utf-8")
    return "data=files", f"data.dir={corpus}", "data.source=xx", "data.target=en"


@pytest.fixture(scope="session")
def hostile_sweep(tmp_path_factory, train_here, hostile_data):
    """Runs of several models and systems, with markup in their corpus and in their names."""
    home = tmp_path_factory.mktemp("sweep")
    runs = {
        "hiero": "model=hiero",
        "em": "model=em model.restarts=2",
        "=1+1 _a_ &lt;": "model=pr data.limit=80",
        "stopped": "model=vb stop_after=labels",
        "ebmt": "system=ebmt",
    }
    for name, keys in runs.items():
        train_here(home / name, *hostile_data, *QUICK, *keys.split())
    return home


@pytest.fixture(scope="session")
def long_test_set(tmp_path_factory, train_here):
    keys = (
        "data.limit=15",
        "data.held_out_limit=60",
        "tune.rounds=1",
        "tune.sentences=3",
        "decoder.models=[]",
        "workers=1",
    )
    train_here(run := tmp_path_factory.mktemp("long"), "model=hiero", *keys)
    return run


@pytest.fixture(params=[390, 1280])
def visit(browser, request):
    """Opens a file. The test fails if the page reports anything, asks for more, or is wider than the screen."""
    page, trouble = browser.new_page(offline=True, viewport={"width": request.param, "height": 800}), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))

    def opened(path):
        page.goto(path.as_uri())
        return page

    yield opened
    page.eval_on_selector_all("details", "all => all.forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= request.param
    page.close()
    assert trouble == []
