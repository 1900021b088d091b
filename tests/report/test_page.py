"""report.html in a real browser."""

import base64
import json
import re
import shutil
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

import pytest

from induce.report.page import write_report
from induce.run.folder import RunFolder
from induce.scorers.transformer import training
from tests.report.conftest import SCRIPT

pytestmark = pytest.mark.slow


def sections(page):
    return page.eval_on_selector_all("section", "all => all.map(section => section.id)")


def test_a_whole_run_can_be_searched_and_its_markup_stays_text(hostile_sweep, visit):
    page = visit(hostile_sweep / "em/report.html")
    assert " ".join(sections(page)) == "scores curves labels heat-map graph rules translations changes time settings"
    assert page.locator("polyline.restart").count() >= 2 and page.locator(".tree .label").count() >= 10
    assert "$<b>$" in page.inner_text(".heat") and page.locator("script").count() == 3

    for table, text in (("label-rows", "=1+1 ___ ."), ("translation-rows", "</script><!--")):
        rows = page.locator(f"#{table} > tr:not(.how):visible")
        expected = [row for row in rows.all_inner_texts() if text in row]
        assert 0 < len(expected) < rows.count()
        page.fill(f"[data-filters={table}]", text.upper())
        assert sorted(rows.all_inner_texts()) == sorted(expected)
        page.fill(f"[data-filters={table}]", "no such thing")
        assert page.locator(f"#{table} > tr:visible").count() == 0

    page.fill("#centre", SCRIPT)
    assert page.locator("#drawing .phrase").first.inner_text() == SCRIPT
    assert page.locator("#drawing path").count() > page.locator("#drawing .context").count() > 1
    page.locator("#drawing .link", has_text="=1+1").first.click()
    assert page.locator("#drawing .phrase").first.inner_text() == page.input_value("#centre") != SCRIPT


@pytest.fixture(scope="module")
def augmented(tmp_path_factory, train_here, hostile_data):
    sizes = "transformer.width=8", "transformer.layers=1", "transformer.max_checkpoints=1"
    keys = "system=transformer", "augment=random", "stop_after=grammar"
    with mock.patch.object(training, "_FEWEST_UPDATES", 1):
        train_here(run := tmp_path_factory.mktemp("augmented"), *hostile_data, *sizes, *keys)
    return run


def test_synthetic_pairs_show_the_old_and_the_new_phrase_as_text(augmented, visit):
    page, pairs = visit(augmented / "report.html"), json.loads((augmented / "synthetic.json").read_text())["pairs"]
    for tag, part in (("del", 1), ("ins", 2)):
        expected = [" ".join(pair[side][part]) for pair in pairs for side in ("source", "target")]
        assert page.locator(f"#synthetic td {tag}").all_inner_texts() == expected
    assert SCRIPT in page.inner_text("#synthetic")


@pytest.mark.parametrize("visit", [1280], indirect=True)
def test_each_category_opens_to_its_rules_with_their_fillers_and_examples(hostile_sweep, visit):
    page = visit(hostile_sweep / "em/report.html")
    categories = page.locator("#rules .category")
    assert sorted(categories.locator("summary > :first-child").all_inner_texts()) == [f"X{n}" for n in range(8)]
    assert categories.first.locator("table").is_visible() and not categories.last.locator("table").is_visible()
    categories.last.locator("summary").press("Enter")
    assert categories.last.locator("table").is_visible()

    page.eval_on_selector_all("details", "all => all.forEach(each => each.open = true)")
    text = page.inner_text("#rules")
    assert all(part in text for part in (SCRIPT, "Phrase pairs: ", "Monotone: ", "Moving: ", "Swapping: ", "filled by"))
    row = page.locator("#rules tr", has=page.locator(".rule > span:first-child .label:nth-of-type(2)")).first
    _, rule, fillers, example = row.locator("td").all()
    assert rule.locator("sub").all_inner_texts() == example.locator("sub").all_inner_texts()
    assert re.fullmatch(r"1 X\d\s\d+%.*\s2 X\d\s\d+%.*", fillers.inner_text(), re.DOTALL)
    pair = int(example.get_attribute("title").split()[-1])
    corpus = Path(RunFolder(hostile_sweep / "em").settings().data.dir)
    for shown, side in zip(example.locator("p").all(), ("xx", "en"), strict=True):
        words = shown.evaluate("p => [...p.querySelectorAll('b, u')].map(each => each.textContent).join(' ')")
        assert words in (corpus / f"train.{side}").read_text(encoding="utf-8").splitlines()[pair - 1]


@pytest.mark.parametrize("visit", [390], indirect=True)
def test_a_treebanks_labels_stay_text_in_the_rules(hostile_sweep, visit, train_here, tmp_path):
    corpus = RunFolder(hostile_sweep / "em").settings().data.dir
    data = "data=files", f"data.dir={corpus}", "data.source=xx", "data.target=en", "data.limit=12"
    train_here(tmp_path / "run", *data, "model=samt", "decoder.models=[]", "stop_after=grammar")
    page = visit(tmp_path / "run/report.html")
    for place in ("summary > :first-child", ".fillers", "td.rule", "td:nth-child(3)"):
        assert "$<b>$" in "".join(page.locator(f"#rules {place}").all_text_contents())
    assert page.locator("#rules bdi b").count() == 0


def test_ebmt_shows_its_examples_and_a_name_stays_text(hostile_sweep, visit):
    page = visit(hostile_sweep / "ebmt/report.html")
    assert not {"labels", "rules"} & set(sections(page))
    page.locator(".how summary").first.click()
    how = page.locator(".how").first
    assert "Training pair" in how.inner_text()
    assert set(how.locator("table .label").all_inner_texts()) == set(how.locator(".key .label").all_inner_texts())
    assert visit(hostile_sweep / "=1+1 _a_ &lt;/report.html").inner_text("h1") == "=1+1 _a_ &lt;"


def test_runs_that_stop_or_fail_have_the_parts_that_they_reached(
    hostile_sweep, visit, train_here, tmp_path, monkeypatch
):
    page = visit(hostile_sweep / "stopped/report.html")
    assert "graph" in sections(page) and "translations" not in sections(page)
    assert "stopped before" in page.inner_text(".warning")

    monkeypatch.setattr("induce.pipeline.tuning.tune", lambda *_: [][0])
    with pytest.raises(IndexError):
        train_here(tmp_path, "model=hiero", "data.limit=20", "data.held_out_limit=2")
    page = visit(tmp_path / "report.html")
    assert "failed: IndexError" in page.inner_text(".warning") and "labels" in sections(page)


def test_a_run_of_the_first_release_gets_a_report(visit, tmp_path, request):
    run = shutil.copytree(request.config.rootpath / "tests/released/format_1/best", tmp_path / "run")
    write_report(RunFolder(run))
    page = visit(run / "report.html")
    assert sections(page) == ["scores", "labels", "rules", "translations", "time", "settings"]
    assert page.locator("#rules .category").count() > 1  # although its labels are soft


def test_urdu_runs_from_right_to_left_even_after_a_latin_word(visit, train_here, tmp_path):
    (tmp_path / "pairs").write_text("open Tab ||| Tab کو کھولیں ||| 0-2 1-0\n", encoding="utf-8")
    files = [f"data.{part}={tmp_path / 'pairs'}" for part in ("train", "dev", "test")]
    train_here(tmp_path / "run", "+experiment=explore", "data=files", "data.source=en", "data.target=ur", *files)
    page = visit(tmp_path / "run/report.html")
    cells = (
        "#label-rows .phrase >> nth=0",
        "#translation-rows [data-text] >> nth=0",
        "#translation-rows [data-text] >> nth=1",
        "#rules .rule span >> nth=0",
        "#rules .rule span >> nth=1",
    )
    assert [page.eval_on_selector(cell, "cell => getComputedStyle(cell).direction") for cell in cells] == [
        "rtl",
        "ltr",
        "rtl",
        "ltr",
        "rtl",
    ]


def test_a_comparison_is_a_page_with_its_plots(hostile_sweep, visit, command, tmp_path):
    command("compare", f"runs={hostile_sweep}", "format=html", f"output={tmp_path / 'runs.html'}")
    page = visit(tmp_path / "runs.html")
    assert "=1+1 _a_ &lt;" in page.locator("td a").all_inner_texts()
    answer = r"has the best BLEU: [\d.]+ on 10 test sentences.*baseline.*(hiero)?.*be noise: p = "
    assert re.search(answer, page.inner_text("#verdict"), re.DOTALL) and "hiero" in page.inner_text("#verdict")
    p, width = page.locator("th", has_text=re.compile("^p$")).bounding_box(), page.viewport_size["width"]
    assert p["x"] + p["width"] <= width and "its control, hiero" in page.inner_text("#changes")
    assert page.eval_on_selector("td.number", "cell => getComputedStyle(cell).whiteSpace") == "nowrap"
    assert page.eval_on_selector_all("img", "all => all.map(image => image.naturalWidth > 100)") == [True] * 4
    names = set(page.locator("td.name bdi").all_inner_texts())
    for number, figure in enumerate(page.locator("figure").all()):
        drawn = base64.b64decode(figure.locator("img").get_attribute("src").partition(",")[2])
        words = {each.text for each in ElementTree.fromstring(drawn).iterfind(".//{*}text")}
        assert {"hiero", "em", "=1+1 _a_ &lt;"} <= names & words
        assert ("Bars are" in figure.inner_text()) == (b"LineCollection" in drawn) == (number == 0)
        assert "seeds" not in figure.inner_text()
    page.get_by_role("link", name="=1+1 _a_ &lt;").first.press("Enter")
    page.wait_for_selector("#scores")
    assert page.inner_text("h1") == "=1+1 _a_ &lt;"


def test_scores_and_curves_explain_themselves(hostile_sweep, visit):
    page = visit(hostile_sweep / "em/report.html")
    for card in page.locator(".cards > div:not(#sizes)").all():
        assert "is better" in card.inner_text() and card.locator(".other").count()
    assert "with random labels" in page.inner_text(".cards") and "has not converged" in page.inner_text("#convergence")
    lines = page.eval_on_selector_all("polyline.own", "all => all.map(line => line.getAttribute('points'))")
    assert len(set(lines)) == len(lines) > 3 and "/" not in "".join(page.locator("figcaption").all_inner_texts())
    assert {"iteration", "tuning round", "dev BLEU"} <= set(page.locator("#curves text").all_text_contents())
    page.get_by_text("Key to the marks").press("Enter")
    assert "⇣" in page.inner_text("#marks")


def test_the_heat_map_counts_every_occurrence(hostile_sweep, visit):
    page = visit(hostile_sweep / "em/report.html")
    heat = RunFolder(hostile_sweep / "em").read_json("views.json")["heat_map"]
    assert sum(heat["totals"]) == RunFolder(hostile_sweep / "em").metrics()["graph/occurrences"]
    assert all(sum(row) == pytest.approx(1, abs=0.01) for row in heat["shares"]) and any(
        row[-1] for row in heat["shares"]
    )
    assert "no constituent" in page.inner_text(".heat") and re.search(r"\S[+/]\S+ \d+%", page.inner_text(".heat"))


def test_search_keeps_to_words_and_puts_the_best_first(hostile_sweep, visit):
    page = visit(hostile_sweep / "em/report.html")
    found = page.locator("#phrase-results .phrase")
    page.fill("[data-filters=label-rows]", "The  =1+1")
    assert found.first.inner_text() == "the =1+1" and found.count() > 1 and "among all" in page.inner_text("#labels")
    page.fill("[data-filters=label-rows]", "e =1")
    assert not found.count() and not page.locator("#label-rows > tr:visible").count()


def test_the_graph_is_never_stale_and_works_from_the_keyboard(hostile_sweep, visit):
    page = visit(hostile_sweep / "em/report.html")
    neighbours = page.locator("#drawing > div:last-of-type")
    assert neighbours.locator(".label").count() == neighbours.locator(".phrase").count() > 0
    page.fill("#centre", "no such phrase")
    assert not page.locator("#drawing .phrase").count() and "is absent" in page.inner_text("#graph output")
    (link := page.locator("#label-rows .link").first).press("Enter")
    assert page.locator("#drawing .phrase").first.inner_text() == link.inner_text() and not page.inner_text(
        "#graph output"
    )


def test_the_cards_have_their_sizes_and_the_last_values_of_their_curves(hostile_sweep, long_test_set, visit):
    page = visit(long_test_set / "report.html")
    assert " ".join(page.inner_text("#sizes").split()) == "15 training pairs 3 dev sentences 60 test sentences"
    assert "chrF on 60 test sentences" in page.inner_text(".cards")
    assert "Reranking then chooses" in page.inner_text("#curves")
    for name in ("em", "stopped"):
        page = visit(hostile_sweep / name / "report.html")
        assert page.inner_text("#sizes b") == "150"
        for title, axis in (("log-likelihood", "log-likelihood, nats"), ("H(S|Z)", "H(S|Z), bits")):
            value = page.locator(".cards > div", has_text=title).locator("b").inner_text()
            assert f"It ends at {value}." in page.locator("#curves figure", has_text=axis).inner_text()


def test_a_derivation_says_what_its_label_x_stands_for(hostile_sweep, long_test_set, visit):
    page = visit(long_test_set / "report.html")
    page.press(".how summary", "Enter")
    assert page.inner_text(".how .key") == "X The only nonterminal, since this run has no categories."

    page = visit(hostile_sweep / "=1+1 _a_ &lt;/report.html")
    having = page.locator(".how", has=page.locator(".tree [data-label=X]"))
    assert 0 < having.count() == page.locator(".key").count() < page.locator(".how").count()
    having.first.locator("summary").press("Enter")
    assert "has no category: a copied word" in having.first.inner_text()


def test_with_both_sides_each_language_keeps_its_direction(visit, train_here, tmp_path):
    (tmp_path / "pairs").write_text("open the large tab ||| ٹیب کھولیں ||| 0-1 3-0\n", encoding="utf-8")
    files = "data=files", "data.source=en", "data.target=ur", f"data.train={tmp_path / 'pairs'}"
    train_here(
        tmp_path / "run", *files, "graph.side=both", "stop_after=labels", "model.clusters=1", "model.iterations=1"
    )
    phrase = visit(tmp_path / "run/report.html").locator("#label-rows .phrase", has_text="ٹیب کھولیں").first
    script = """(cell, words) => words.map((word) => {
        const range = new Range(), at = cell.textContent.indexOf(word);
        range.setStart(cell.firstChild, at); range.setEnd(cell.firstChild, at + 1);
        return range.getBoundingClientRect().x;
    })"""
    places = phrase.evaluate(script, ["open", "tab", "کھولیں", "ٹیب"])
    assert places == sorted(places)


def test_a_grammars_trees_are_drawn_beside_the_gold_ones_and_its_markup_stays_text(pcfg_run, visit):
    page = visit(pcfg_run / "report.html")
    assert sections(page)[:5] == ["scores", "curves", "trees", "symbols", "samples"]
    assert "for right-branching trees" in page.inner_text(".cards") and "$<b>$" in page.inner_text(".recalls")
    assert all(SCRIPT in page.inner_text(part) for part in ("#trees", "#nonterminal-rows", "#preterminal-rows"))
    assert not page.locator("#convergence").count()  # more iterations would add no steps
    assert page.locator("#samples li").count() == page.locator(".parses").count() == 12
    for pair in page.locator(".parses").all()[:3]:
        induced, gold = pair.locator("figure").all()
        words = gold.locator(".word").all_inner_texts()
        assert (
            induced.locator(".word").all_inner_texts() == words and induced.locator(".node").count() == len(words) - 1
        )
        assert ("F1 0" in induced.inner_text()) == (gold.locator(".shared").count() == 0)
    page.fill("[data-filters=preterminal-rows]", SCRIPT)
    assert 0 < page.locator("#preterminal-rows > tr:visible").count() < page.locator("#preterminal-rows > tr").count()
