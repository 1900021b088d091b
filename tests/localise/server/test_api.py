"""LibreTranslate's API, through a real client and plain HTTP."""

from dataclasses import replace

import pytest
from libretranslatepy import LibreTranslateAPI

from induce.cli.server.translating import _as_html, _is_copy
from induce.decode.search import NBest
from induce.formats.html import TaggedHtml
from induce.localise.segments import Segment
from induce.localise.translation import Translation
from tests.localise.server.clients import PAIR

pytestmark = pytest.mark.slow

WEBLATES_CHECK = {"api_key": "", "q": ["test"], "source": "en", "target": "de"}


def test_libretranslates_client_is_answered(server):
    client = LibreTranslateAPI(f"http://127.0.0.1:{server.port}")
    assert client.languages() == [
        {"code": "en", "name": "English", "targets": ["fr"]},
        {"code": "fr", "name": "French", "targets": ["en"]},
    ]
    assert client.translate("Open the file. Close the text.\n", "en", "fr") == "Ouvrir le fichier. Fermer le texte.\n"
    assert client.translate("Ouvrir le fichier.", "auto", "en-US") == "Open the file."
    assert client.detect("Ouvrir le fichier.") == [{"language": "fr", "confidence": 75.0}]
    assert server.ask("/health") == (200, {"status": "ok"})


def test_weblates_settings_check_passes_with_no_text_and_no_other_request_does(server):
    status, answer = server.ask("/translate", WEBLATES_CHECK)
    assert (status, answer["translatedText"]) == (200, [""])
    for change in ({"q": ["Test"]}, {"q": ["test", "test"]}, {"q": "test"}, {"target": "es"}, {"target": "en"}):
        status, answer = server.ask("/translate", WEBLATES_CHECK | change)
        assert status == 400 and "This server translates en into fr, fr into en" in answer["error"]


@pytest.mark.parametrize("kind", ["text", "html"])
def test_a_text_with_no_translated_word_is_not_answered_with_its_copy(server, kind):
    texts = ["Zyx", "zyx zyx!", "ZYX QUX %s 12", "<b>Zyx</b> qux. Qux?", "Откройте файл.", "打开文件", "เปิดไฟล์"]
    found = server.post("/translate", q=texts, format=kind, alternatives=2)
    answers = zip(*(found[name] for name in ("translatedText", "confidence", "faults", "alternatives")), strict=True)
    assert list(answers) == [("", 0.0, ["none of its words could be translated"], [])] * len(texts)
    server.post("/suggest", q="Zyx", s="Zyx")
    found = server.post("/translate", q=["Zyx", "Qux. Open the file.", "%s: 12"], format=kind)
    assert found["translatedText"] == ["Zyx", "Qux. Ouvrir le fichier.", "%s: 12"]


@pytest.mark.parametrize(
    ("source", "best", "flagged", "is_copy"),
    [
        ("Datei in Ordner", "Datei in Ordner", "Datei Ordner", True),
        ("Zyx configuration", "Configuration Zyx", "Zyx", False),
        ("colourisation", "colorisation", "colourisation", False),
    ],
)
def test_a_copy_repeats_every_word_and_most_are_flagged(source, best, flagged, is_copy):
    found = Translation([], [best], NBest.of_nothing(0), [], best, unknown=tuple(flagged.split()))
    assert _is_copy({Segment(tokens=tuple(source.split()), text=source): found}) == is_copy


def test_a_batch_keeps_its_order_and_weblates_placeholders(server):
    found = server.post("/translate", q=["[X0X]Save the text.[X17X]", "", 'Open the file "[X15X]"!'], alternatives=2)
    assert found["translatedText"] == [
        "[X0X]Enregistrer le texte.[X17X]",
        "",
        "Ouvrir le fichier «\xa0[X15X]\xa0»\xa0!",
    ]
    assert [len(each) for each in found["alternatives"][:2]] == [2, 0]


def test_the_limit_is_for_each_text_of_a_batch(server):
    texts = ["Open the file." + " " * 9_986, "Close the text." + " " * 9_985]
    assert [each.strip() for each in server.post("/translate", q=texts)["translatedText"]] == [
        "Ouvrir le fichier.",
        "Fermer le texte.",
    ]
    status, answer = server.ask("/translate", {"q": ["a", texts[0] + " "]} | PAIR)
    assert status == 400 and "10,001 characters, and the limit is 10,000" in answer["error"]


def test_auto_is_as_sure_as_the_words_allow_and_refuses_the_targets_own_language(server):
    found = [server.post("/translate", q=q, source="auto")["detectedLanguage"] for q in ("Open the file.", "Zyx")]
    assert found == [{"language": "en", "confidence": 75.0}, {"language": "en", "confidence": 0.0}]
    status, answer = server.ask("/translate", {"q": "Ouvrir le fichier.", "source": "auto", "target": "fr"})
    assert status == 400 and "seems to be in fr" in answer["error"]


def test_only_the_text_nodes_of_html_change(server):
    page = '<script>open(file)</script><p>{} <b class=x>{}</b>.<p translate="no">Open<p><button disabled>{}</button>'
    found = server.post("/translate", q=page.format("Op&#101;n\n  the", "file", "Close the text."), format="html")
    assert found["translatedText"] == page.format("Ouvrir le", "fichier", "Fermer le texte.")


def test_html_that_has_lost_its_markup_is_not_answered_with_its_source():
    page, whole = TaggedHtml("Open <b>it</b>"), Translation([], [], NBest.of_nothing(0), [], "", 0.9)
    found = _as_html(replace(whole, lines=["Ouvrir"]), page)
    assert (found.best, found.confidence, found.faults) == ("", 0.0, ("no translation keeps the markup",))


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        (PAIR, {}, 400),
        (b"[1", {}, 400),
        ({"q": [1]} | PAIR, {}, 400),
        ({"q": "\ud800"} | PAIR, {}, 400),
        ({"q": "a", "source": "de", "target": "fr"}, {}, 400),
        ({"q": "a" * 10_001} | PAIR, {}, 400),
        (b"{}", {"Content_Length": "300000"}, 413),
        ({"q": "a"} | PAIR, {"Origin": "http://other.test"}, 403),
        ({"q": "a"} | PAIR, {"Origin": "null"}, 403),
        ({"q": "a"} | PAIR, {"Sec_Fetch_Site": "same-site"}, 403),
        ({"q": "a"} | PAIR, {"Host": "other.test", "Origin": "http://other.test"}, 403),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_and_foreign_requests_are_refused(server, body, headers, status):
    for route in ("/translate", "/suggest", "/withdraw"):
        found, answer = server.ask(route, body | {"s": "b"} if isinstance(body, dict) else body, **headers)
        assert found == status and answer["error"]
