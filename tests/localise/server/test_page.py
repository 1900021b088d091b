"""The server's page in a real browser, on a phone's screen and a desktop's. The keyboard alone works it."""

import pytest
from playwright.sync_api import expect

from tests.localise.server.clients import serving

pytestmark = pytest.mark.slow

expect.set_options(timeout=30_000)

MARKUP = "<img src=x onerror=throw`ran`>"


class Person:
    """Someone who has only a keyboard."""

    def __init__(self, page):
        self.page = page

    def open(self, server):
        self.page.goto(f"http://127.0.0.1:{server.port}/")
        self.page.wait_for_selector("#pair option", state="attached")

    def reach(self, selector):
        """Press Tab or Shift+Tab until an element has the focus."""
        wanted = self.page.locator(selector)
        expect(wanted).to_be_visible()
        for _ in range(30):
            if not (side := wanted.evaluate("own => own.compareDocumentPosition(document.activeElement)")):
                return
            self.page.keyboard.press("Tab" if side & 2 else "Shift+Tab")
        pytest.fail(f"the keyboard does not reach {selector}")

    def press(self, selector, key="Enter"):
        self.reach(selector)
        self.page.keyboard.press(key)

    def write(self, selector, text):
        self.press(selector, "Control+A")
        self.page.keyboard.insert_text(text)

    def translate(self, text):
        self.write("#source", text)
        with self.page.expect_response("**/translate"):
            self.page.keyboard.press("Enter")
        expect(self.page.locator("#status")).to_be_empty()
        return self.page.input_value("#translation")

    def correct(self, text, answer="The correction is saved"):
        self.write("#translation", text)
        self.press("#correct")
        self.sees("#saved", answer)

    def sees(self, selector, *texts):
        """Wait until an element shows some texts, and check that the page is no wider than the screen."""
        element = self.page.locator(selector)
        expect(element).to_be_visible()
        for text in texts:
            expect(element).to_contain_text(text, use_inner_text=True)
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    def rows(self, selector):
        return [tuple(row.split("\t")) for row in self.page.locator(f"{selector} tbody tr").all_inner_texts()]


@pytest.fixture(params=[390, 1280])
def person(request, browser, server):
    page, trouble = browser.new_page(viewport={"width": request.param, "height": 800}), []
    page.on("pageerror", lambda error: trouble.append(error))
    (person := Person(page)).open(server)
    yield person
    page.close()
    assert not trouble


def stored(corrections):
    return [tuple(line.split("\t")) for line in corrections.read_text("utf-8").splitlines()[1:]]


def test_a_correction_is_stored_for_the_text_and_the_languages_that_were_translated(person, corrections):
    person.translate("Open the file.")
    person.write("#source", "Close the text.")
    person.press("#pair", "ArrowDown")
    person.sees("#translated", "an earlier text", "English → French", "Open the file.")
    person.correct("Ouvrez le fichier.")
    assert stored(corrections) == [("Open the file.", "Ouvrez le fichier.")]


def test_an_edit_outlasts_other_translations_and_the_page_asks_before_it_is_left(person, corrections):
    person.translate("Open the file.")
    person.write("#translation", "Ouvrez-le.")
    assert person.translate("Open the file.") == "Ouvrez-le."
    assert person.translate("Close the text.") == "Fermer le texte."
    person.sees("#drafts", "Open the file.", "Ouvrez-le.")
    person.page.once("dialog", lambda dialog: dialog.dismiss())
    with person.page.expect_event("dialog") as asked:
        person.page.evaluate("setTimeout(() => location.reload())")
    assert asked.value.type == "beforeunload"
    person.press("#drafts button:text('Resume')")
    person.press("#translation", "Control+Enter")
    person.sees("#saved", "The correction is saved")
    assert stored(corrections) == [("Open the file.", "Ouvrez-le.")] and person.page.is_hidden("#drafts")


def test_saving_with_no_edit_is_an_approval_and_a_broken_placeholder_is_named(person, corrections):
    text = person.translate('Open the file "%s"!')
    person.correct("Ouvrir %d", "Not saved. The correction lacks %s and adds %d.")
    assert not stored(corrections) and person.page.input_value("#translation") == "Ouvrir %d"
    person.press("#revert")
    person.press("button:text('Approve as it is')")
    person.sees("#saved", "approved")
    assert stored(corrections) == [('Open the file "%s"!', text)]


def test_a_typo_is_found_edited_and_withdrawn(person, server, corrections):
    server.post("/suggest", q="Tea", s="Thé")
    person.translate("Open the file.")
    person.correct("Ouvrez le fihcier.")
    person.write("#search", "FIHCIER")
    person.sees("#count", "1 to 1 of 1")
    person.press("#correction-list button:text('Edit')")
    person.write("#correction-list textarea", "Ouvrez le fichier.")
    person.press("#correction-list button:text('Save')")
    person.sees("#listed", "changed")
    assert stored(corrections) == [("Tea", "Thé"), ("Open the file.", "Ouvrez le fichier.")]
    assert person.page.input_value("#translation") == "Ouvrez le fichier."
    person.write("#search", "open")
    person.page.once("dialog", lambda dialog: dialog.accept())
    person.press("#correction-list button:text('Withdraw')")
    person.sees("#listed", "withdrawn")
    assert stored(corrections) == [("Tea", "Thé")] and person.page.input_value("#translation") == "Ouvrir le fichier."


def test_the_confidence_is_explained_and_follows_a_correction(person):
    person.translate("Open the zyx.")
    person.sees("#about", "machine translation", "from 0 (nothing) to 1 (all)", "Never seen in training", "zyx")
    person.correct("Ouvrir le zix.")
    person.sees("#confidence", "1.00: an exact match from your corrections")
    person.sees("#how", "The same text is in your corrections", "Ouvrir le zix.")
    assert not person.page.inner_text("#notes")


def test_a_text_with_no_translation_says_so_and_can_be_given_one(person, corrections):
    assert person.translate("Zyx qux") == ""
    person.sees("#about", "0.00: no translation", "None of its words could be translated", "Zyx, qux")
    person.correct("Zix")
    assert stored(corrections) == [("Zyx qux", "Zix")]


def test_the_phrases_and_the_closest_entry_come_first_and_the_tree_on_request(person, server):
    server.post("/suggest", q="Now open the red file with `ls -l`.", s="Ouvrez donc le fichier rouge avec `ls -l`.")
    person.translate("Now open the red table with `ls -l`.")
    person.sees("#how", "The closest entry in your corrections", "Ouvrez donc le fichier rouge")
    assert [person.page.locator(f"#how {kind}").all_inner_texts() for kind in ("ins", "del")] == [["table"], ["file"]]
    assert [target for source, target in person.rows("#how") if "table" in source and "tableau" in target]
    assert person.page.is_hidden("#derivation")
    person.press("#research summary")
    person.sees("#derivation", "X alone is a phrase with no category", "`ls -l`")
    assert "{_" not in person.page.inner_text("main")
    person.press("#pair", "ArrowDown")
    assert person.translate("Fermer le texte.") == "Close the text."
    person.sees("#derivation", "Training pair")


def test_older_corrections_are_on_further_pages(person, server, corrections):
    corrections.write_text("en\tfr\n" + "".join(f"Row {number}\tLigne {number}\n" for number in range(51)))
    person.open(server)
    person.page.press("#older", "Enter")
    person.sees("#corrections", "51 to 51 of 51", "Ligne 0")
    person.page.once("dialog", lambda dialog: dialog.accept())
    person.press("#correction-list button:text('Withdraw')")
    person.sees("#corrections", "1 to 50 of 50", "Ligne 50")


def test_a_slow_translation_can_be_stopped_and_a_text_over_the_limit_is_kept_with_advice(person):
    person.page.route("**/translate", lambda _: None)  # no answer comes
    person.write("#source", "Open the file.")
    person.page.keyboard.press("Enter")
    person.press("#cancel")
    person.sees("#status", "Stopped")
    person.write("#source", text := "Open the file. " * 700)
    person.page.keyboard.press("Enter")
    person.sees("#status", "500 characters too long", "in parts")
    assert person.page.input_value("#source") == text


def test_users_text_stays_text(person, corrections):
    source, target = f"=Open {MARKUP} {'a' * 80}", f"=Ouvrir {MARKUP}\n<script"
    person.translate(source)
    person.press("#research summary")
    person.sees("#about", MARKUP)
    person.write("#translation", target)
    person.write("#source", MARKUP)
    person.sees("#translated", source)
    person.translate("Open the file.")
    person.sees("#drafts", source, MARKUP)
    person.press("#drafts button:text('Resume')")
    person.press("#correct")
    person.sees("#correction-list", source, "<script")
    person.sees("#how", "The same text", MARKUP)
    assert stored(corrections) == [(f" {source}", f" =Ouvrir {MARKUP}␊<script")]
    assert not person.page.locator("main img, main script").count()


def test_a_missing_key_and_a_stopped_server_are_explained_and_nothing_typed_is_lost(browser, trained, tmp_path):
    people = [Person(browser.new_page(viewport={"width": width, "height": 800})) for width in (390, 1280)]
    with serving(f"run={trained('system=scfg')}", f"memory={tmp_path / 'm.tsv'}", key="sésame") as server:
        for person in people:
            person.open(server)
            person.write("#source", "Open the file.")
            person.page.keyboard.press("Enter")
            person.sees("#status", "Enter it under Key")
            person.write("#key", "sésame")
            assert person.translate("Open the file.") == "Ouvrir le fichier."
    for person in people:
        person.correct("Ouvrez-le.", "Not saved. The server does not answer")
        person.write("#source", "Close the text.")
        person.page.keyboard.press("Enter")
        person.sees("#status", "may have been stopped", "Start the server, and try again")
        assert [person.page.input_value(box) for box in ("#source", "#translation")] == [
            "Close the text.",
            "Ouvrez-le.",
        ]
        person.page.close()
