"""report.html in a real browser."""

import shutil

import pytest

from induce.pipeline.tuning import TuningStages
from induce.report.page import write_report
from induce.store.folder import RunFolder

pytestmark = pytest.mark.slow

SCRIPT = "<script>throw`ran`</script>"


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails if the page reports anything, or asks for anything more."""
    page, trouble = browser.new_page(offline=True), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))

    def opened(path):
        page.goto(path.as_uri())
        return page

    yield opened
    page.close()
    assert trouble == []


def sections(page):
    return page.eval_on_selector_all("section", "all => all.map(section => section.id)")


def test_a_whole_run_can_be_searched_and_its_markup_stays_text(hostile_sweep, visit):
    page = visit(hostile_sweep / "em/report.html")
    assert sections(page) == ["scores", "curves", "labels", "heat-map", "graph", "translations", "time", "settings"]
    assert page.locator("polyline.restart").count() >= 2 and page.locator(".tree .label").count() >= 10
    assert "$<b>$" in page.inner_text(".heat") and page.locator("script").count() == 2

    for table, text in (("label-rows", "=1+1 ___ ."), ("translation-rows", "</script><!--")):
        rows = page.locator(f"#{table} > tr:not(.how):visible")
        expected = [row for row in rows.all_inner_texts() if text in row]
        assert 0 < len(expected) < rows.count()
        page.fill(f"[data-filters={table}]", text.upper())
        assert rows.all_inner_texts() == expected
        page.fill(f"[data-filters={table}]", "no such thing")
        assert page.locator(f"#{table} > tr:visible").count() == 0

    page.fill("#centre", SCRIPT)
    assert page.locator("#drawing .phrase").first.inner_text() == SCRIPT
    assert page.locator("#drawing path").count() > page.locator("#drawing .context").count() > 1
    page.locator("#drawing .link", has_text="=1+1").first.click()
    assert page.locator("#drawing .phrase").first.inner_text() == page.input_value("#centre") != SCRIPT


def test_ebmt_shows_its_examples_and_a_name_stays_text(hostile_sweep, visit):
    page = visit(hostile_sweep / "ebmt/report.html")
    assert "labels" not in sections(page)
    page.locator(".how summary").first.click()
    assert "Training pair" in page.locator(".how").first.inner_text()
    assert visit(hostile_sweep / "=1+1 _a_ &lt;/report.html").inner_text("h1") == "=1+1 _a_ &lt;"


def test_runs_that_stop_or_fail_have_the_parts_that_they_reached(
    hostile_sweep, visit, train_here, tmp_path, monkeypatch
):
    page = visit(hostile_sweep / "stopped/report.html")
    assert "graph" in sections(page) and "translations" not in sections(page)
    assert "stopped before" in page.inner_text(".warning")

    monkeypatch.setattr(TuningStages, "run_all", lambda _: [][0])
    with pytest.raises(IndexError):
        train_here(tmp_path, "model=hiero", "data.limit=20", "data.held_out_limit=2")
    page = visit(tmp_path / "report.html")
    assert "failed: IndexError" in page.inner_text(".warning") and "labels" in sections(page)


def test_a_run_of_the_first_release_gets_a_report(visit, tmp_path, request):
    run = shutil.copytree(request.config.rootpath / "tests/released/format_1/best", tmp_path / "run")
    write_report(RunFolder(run))
    assert sections(visit(run / "report.html")) == ["scores", "labels", "translations", "time", "settings"]


def test_urdu_runs_from_right_to_left_even_after_a_latin_word(visit, train_here, tmp_path):
    (tmp_path / "pairs").write_text("open Tab ||| Tab کو کھولیں ||| 0-2 1-0\n", encoding="utf-8")
    files = [f"data.{part}={tmp_path / 'pairs'}" for part in ("train", "dev", "test")]
    train_here(tmp_path / "run", "+experiment=explore", "data=files", "data.source=en", "data.target=ur", *files)
    page = visit(tmp_path / "run/report.html")
    cells = (
        "#label-rows .phrase >> nth=0",
        "#translation-rows [data-text] >> nth=0",
        "#translation-rows [data-text] >> nth=1",
    )
    assert [page.eval_on_selector(cell, "cell => getComputedStyle(cell).direction") for cell in cells] == [
        "rtl",
        "ltr",
        "rtl",
    ]


def test_a_comparison_is_a_page_with_its_plots(hostile_sweep, visit, command, tmp_path):
    command("compare", f"runs={hostile_sweep}", "format=html", f"output={tmp_path / 'runs.html'}")
    page = visit(tmp_path / "runs.html")
    assert "=1+1 _a_ &lt;" in page.locator("td").all_inner_texts()
    assert page.eval_on_selector_all("img", "all => all.map(image => image.naturalWidth > 100)") == [True] * 3
