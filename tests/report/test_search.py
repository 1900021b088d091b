"""Searching and sorting report.html in a real browser, by keyboard alone."""

import shutil
from collections import Counter
from pathlib import Path

import pytest

from induce.formats.text import read_lines
from induce.report.page import write_report
from induce.run.folder import RunFolder
from tests.report.conftest import SCRIPT

pytestmark = pytest.mark.slow

LABELS, LINES = "[data-filters=label-rows]", "[data-filters=translation-rows]"


@pytest.fixture(scope="module")
def occurrences(hostile_sweep):
    """The counts of each (phrase, label, context) of the run `em`, from its corpus and its spans.txt.gz."""
    run, counts = RunFolder(hostile_sweep / "em"), Counter()
    lines = read_lines(Path(run.settings().data.dir) / "train.en")
    for line, spans in zip(lines, read_lines(run / "spans.txt.gz"), strict=True):
        words = ["⟨s⟩", *line.split(), "⟨/s⟩"]
        for span, label in (each.split(":") for each in spans.split()):
            start, end = (int(each) + 1 for each in span.split("-")[2:])
            counts[" ".join(words[start:end]), label, f"{words[start - 1]} ___ {words[end]}"] += 1
    return counts


def labels_of(phrase, occurrences):
    return Counter(label for own, label, _ in occurrences.elements() if own == phrase)


def texts(page, selector):
    """Return the text of each visible match, without the marks that isolate its direction."""
    return [text.replace("\u2066", "").replace("\u2069", "") for text in page.locator(selector).all_inner_texts()]


def tab_to(page, selector, most=60):
    """Press Tab until an element has the focus, and fail if that takes over `most` presses."""
    for _ in range(most):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"Tab does not reach {selector}")


def is_on_screen(page, selector):
    """Return whether the start of an element can be seen, and nothing covers it."""
    script = """(element) => {
        const box = element.getBoundingClientRect();
        return element.contains(document.elementFromPoint(box.left + 3, box.top + 8));
    }"""
    return page.eval_on_selector(selector, script)


def test_a_hit_shows_all_its_labels_with_their_contexts_and_rows(hostile_sweep, occurrences, visit):
    page = visit(hostile_sweep / "em/report.html")
    tab_to(page, "[href='#labels']")
    page.keyboard.press("Enter")
    tab_to(page, LABELS)
    page.keyboard.insert_text(SCRIPT)
    assert texts(page, "#phrase-details .phrase") == [SCRIPT]
    hits = texts(page, "#phrase-results button")
    phrase = max(hits[1:], key=lambda hit: len(labels_of(hit, occurrences)))
    tab_to(page, f"#phrase-results li:nth-child({hits.index(phrase) + 1}) button")
    page.keyboard.press("Enter")

    expected = labels_of(phrase, occurrences)
    assert len(expected) > 1 and texts(page, "[aria-pressed=true]") == [phrase]
    assert (
        f"{phrase} has {expected.total()} occurrences and {len(expected)} labels" in texts(page, "#phrase-details")[0]
    )
    shown = [
        (label, int(count)) for label, count in (text.split(" × ") for text in texts(page, "#phrase-details .label"))
    ]
    assert dict(shown) == expected and [count for _, count in shown] == sorted(expected.values(), reverse=True)
    for row, (label, _) in enumerate(shown, 1):
        seen = {context: count for (*own, context), count in occurrences.items() if own == [phrase, label]}
        listed = [text.split("× ") for text in texts(page, f"#phrase-details li:nth-child({row}) .counted")]
        assert [int(count) for _, count in listed] == sorted(seen.values(), reverse=True)[:4]
        assert all(seen[context] == int(count) for context, count in listed)
    assert texts(page, "#label-rows > tr:visible > th")[: len(shown)] == [label for label, _ in shown]

    tab_to(page, "#phrase-details li:last-child button")
    page.keyboard.press("Enter")
    assert texts(page, "tr:focus > th") == [shown[-1][0]] and is_on_screen(page, "tr:focus")
    page.press("#phrase-details .link", "Enter")
    assert texts(page, "#drawing .phrase")[0] == phrase and is_on_screen(page, "#drawing .phrase")


@pytest.mark.parametrize("name", ["em", "hiero"])
def test_an_absent_phrase_is_told_from_one_that_is_not_drawn(hostile_sweep, occurrences, visit, name):
    page = visit(hostile_sweep / name / "report.html")
    drawn = page.eval_on_selector_all("#centres option", "all => all.map(option => option.value)")
    phrase = next(own for own, _, _ in occurrences if own not in drawn and SCRIPT in own)
    for box, section in ((LABELS, "#labels"), ("#centre", "#graph")):
        page.fill(box, "the the")
        assert "is absent" in page.inner_text(f"{section} output") and not page.is_visible("#describe")
    assert not page.is_visible("#phrase-details")

    page.fill("#centre", phrase)
    assert "is labelled, but it is not among the 1,000 that are drawn" in page.inner_text("#graph output")
    tab_to(page, "#describe", 1)
    page.keyboard.press("Enter")
    assert texts(page, "#phrase-details .phrase") == [phrase] and is_on_screen(page, f"{LABELS}:focus")
    assert "not drawn" in page.inner_text("#phrase-details") and page.locator("#phrase-details .context").count()
    assert "absent" not in page.inner_text("#labels output")


@pytest.fixture(scope="module")
def with_full_index(hostile_sweep, tmp_path_factory):
    """A copy of a run whose index had room for three phrases, and for the contexts of the first two."""
    run = RunFolder(shutil.copytree(hostile_sweep / "stopped", tmp_path_factory.mktemp("full") / "run"))
    views = run.read_json("views.json")
    views["index"]["entries"][2:] = [["rare", ["X1", 2], ["<b>", 1]]]
    run.write_json("views.json", views)
    write_report(run)
    return run


def test_a_full_index_says_what_it_lacks(with_full_index, visit):
    page = visit(with_full_index / "report.html")
    page.fill(LABELS, "the the")
    assert "none of the 3 most frequent phrases: it is absent, or has at most 3" in page.inner_text("#labels output")
    page.fill(LABELS, "rare")
    assert "only for the contexts of more frequent phrases" in page.inner_text("#phrase-details")
    assert texts(page, "#phrase-details .label") == ["X1 × 2", "<b> × 1"]
    assert texts(page, "#phrase-details button") == ["X1 × 2"]  # the other label has no row


def test_a_search_finds_other_forms_of_the_same_marks_and_letters(hostile_sweep, visit):
    page = visit(hostile_sweep / "em/report.html")
    for box, found in (
        (LABELS, "#phrase-results .phrase"),
        (LINES, "#translation-rows .found"),
        ("#centre", "#drawing .phrase"),
    ):
        page.fill(box, "mustn’t")
        assert "mustn't" in texts(page, found)[0]
    same = [
        *(("didn’t", text) for text in ("didn't", "didn 't", "did n't", "didnʼt")),
        ("didn't", "didn’t"),
        ('"so"', "« so »"),
        ("e-mail...", "e\N{NON-BREAKING HYPHEN}mail…"),
        ("ﬁle １", "File 1"),
    ]
    script = "pairs => pairs.map(([query, text]) => scorerOf(query)(folded(text)))"
    assert page.evaluate(script, [*same, ("didnt", "didn't")]) == [3] * len(same) + [0]


def test_after_back_each_view_matches_its_search_box(hostile_sweep, pcfg_run, visit):
    searches = {
        hostile_sweep / "em": {LABELS: "the =1+1", LINES: "</script><!--", "#centre": SCRIPT},
        pcfg_run: {"[data-filters=preterminal-rows]": SCRIPT},
    }
    for run, queries in searches.items():
        page = visit(run / "report.html")
        untouched = page.inner_text("body")
        for box, query in queries.items():
            page.fill(box, query)
        searched = page.inner_text("body")
        page.goto("about:blank")
        page.go_back()
        page.wait_for_function("text => document.body.innerText === text", arg=searched, timeout=5000)
        assert searched != untouched and {box: page.input_value(box) for box in queries} == queries


def test_sorting_and_searching_show_the_first_lines_and_the_worst_have_derivations(long_test_set, visit):
    page, first = visit(long_test_set / "report.html"), "#translation-rows > tr:visible"

    def scroll_down():
        page.eval_on_selector("#translations .scroll", "table => { table.scrollIntoView(); table.scrollTop = 900 }")
        assert not is_on_screen(page, first)

    page.focus(LINES)
    tab_to(page, "[data-sort=score]", 4)
    for is_descending in (False, True):
        scroll_down()
        page.keyboard.press("Enter")
        script = "all => all.map(row => [Number(row.dataset.score), row.nextElementSibling?.className])"
        scores, following = zip(*page.eval_on_selector_all("#translation-rows > tr:not(.how)", script), strict=True)
        assert list(scores) == sorted(scores, reverse=is_descending) and is_on_screen(page, first)
        assert len(scores) > 40 and (is_descending or set(following[:40]) == {"how"})
    scroll_down()
    page.fill(LINES, ".")
    assert page.eval_on_selector("#translations .scroll", "table => table.scrollTop") == 0


def test_the_keyboard_can_skip_the_long_tables(hostile_sweep, visit):
    page = visit(hostile_sweep / "em/report.html")
    for box, following in ((LABELS, "#heat-map .scroll"), (LINES, "#changes .scroll, #settings summary")):
        page.focus(box)
        tab_to(page, ".skip", 1)
        assert is_on_screen(page, ".skip:focus")
        page.keyboard.press("Enter")
        tab_to(page, following, 1)
