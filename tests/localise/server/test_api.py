"""induce.serve, through a real client, plain HTTP and a browser."""

import asyncio
import http.client
import json
import os
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from urllib.parse import urlencode

import pytest
from fastapi import HTTPException
from libretranslatepy import LibreTranslateAPI

from induce.cli.server.app import MOST_WAITING, _Queue
from induce.formats.bilingual.columns import Columns
from induce.formats.bilingual.reader import read_bilingual

pytestmark = pytest.mark.slow

PAIR = {"source": "en", "target": "fr"}


@contextmanager
def serving(*keys, key=""):
    """Yields the port. The server ends by a kill."""
    line = [sys.executable, "-m", "induce.serve", "port=0", *keys]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True, env=os.environ | {"INDUCE_API_KEY": key}) as server:
        try:
            yield next(int(found[1]) for said in server.stderr if (found := re.search(r"127.0.0.1:(\d+)", said)))
        finally:
            server.kill()


def ask(port, route, body=None, **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        kind = "application/x-www-form-urlencoded" if isinstance(body, str) else "application/json"
        sent = body if isinstance(body, str | bytes | None) else json.dumps(body)
        connection.request(
            "POST" if body else "GET",
            route,
            sent,
            {"Content-Type": kind} | {name.replace("_", "-"): value for name, value in headers.items()},
        )
        answer = connection.getresponse()
        assert not answer.getheader("Access-Control-Allow-Origin")
        return answer.status, json.loads(answer.read())


@pytest.fixture(scope="module")
def port(trained, tmp_path_factory):
    runs = f"run=[{trained('system=scfg')},{trained('system=phrase', 'data.reverse=true')}]"
    with serving(runs, f"memory={tmp_path_factory.mktemp('memory') / 'corrections.tsv'}") as port:
        yield port


def test_libretranslates_client_and_weblates_batches_are_answered(port):
    client = LibreTranslateAPI(f"http://127.0.0.1:{port}")
    assert client.languages() == [
        {"code": "en", "name": "English", "targets": ["fr"]},
        {"code": "fr", "name": "French", "targets": ["en"]},
    ]
    assert client.translate("Open the file. Close the text.\n", "en", "fr") == "Ouvrir le fichier. Fermer le texte.\n"
    assert client.translate("Ouvrir le fichier.", "auto", "en-US") == "Open the file."
    _, found = ask(
        port,
        "/translate",
        {"q": ["<p>Save the text.</p>", ""], "api_key": "", "format": "html", "alternatives": 2} | PAIR,
    )
    assert found["translatedText"] == ["<p>Enregistrer le texte.</p>", ""] and len(found["alternatives"][0]) == 2


def test_only_the_text_nodes_of_html_change(port):
    page = '<script>open(file)</script><p>{} <b class=x>{}</b>.<p translate="no">Open<p><button disabled>{}</button>'
    source = page.format("Op&#101;n\n  the", "file", "Close the text.")
    _, found = ask(port, "/translate", {"q": source, "format": "html"} | PAIR)
    assert found["translatedText"] == page.format("Ouvrir le", "fichier", "Fermer le texte.")


def test_a_correction_counts_at_once_with_its_layout_unless_a_placeholder_differs(port):
    status, answer = ask(port, "/suggest", {"q": "Hi %(name)s", "s": "Salut %(nom)s"} | PAIR)
    assert status == 400 and "lacks %(name)s and adds %(nom)s" in answer["error"]
    for source, target, kind in [
        ("Hi\nall", "Salut\n\ttous", "text"),
        ("Bye", "A\n+", "text"),
        ("<b>Hi</b>", "<b>Yo</b>", "html"),
    ]:
        assert ask(port, "/suggest", {"q": source, "s": target} | PAIR)[0] == 200
        _, found = ask(port, "/translate", {"q": source, "format": kind} | PAIR)
        assert (found["translatedText"], found["faults"], found["remarks"]) == (target, [], [])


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
@pytest.mark.parametrize("route", ["/translate", "/suggest"])
def test_bad_and_foreign_requests_are_refused(port, route, body, headers, status):
    found, answer = ask(port, route, body | {"s": "b"} if isinstance(body, dict) else body, **headers)
    assert found == status and answer["error"]


def test_a_full_queue_refuses_at_once():
    async def fill_it():
        queue, released = _Queue(), threading.Event()
        waiting = [asyncio.create_task(queue.run(released.wait)) for _ in range(MOST_WAITING)]
        await asyncio.sleep(0)
        with pytest.raises(HTTPException, match="429"):
            await queue.run(int)
        released.set()
        return await asyncio.gather(*waiting), await queue.run(int)

    with ThreadPoolExecutor(1) as own_loop:  # Playwright may hold this thread's
        assert own_loop.submit(asyncio.run, fill_it()).result() == ([True] * MOST_WAITING, 0)


def test_a_correction_survives_a_kill_and_needs_the_key(trained, tmp_path, command):
    keys, pairs = (
        (f"run={trained('system=scfg')}", f"memory={tmp_path / 'm.tsv'}"),
        [('"Hi"', '"Salut ""x"""'), ("=1+1", "a\tb")],
    )
    with serving(*keys, key="sésame") as port:
        assert ask(port, "/suggest", {"q": "a", "s": "b", "api_key": "no"} | PAIR)[0] == 403
        for source, target in pairs:
            assert ask(port, "/suggest", urlencode({"q": source, "s": target, "api_key": "sésame"} | PAIR)) == (
                200,
                {"success": True},
            )
    stored = read_bilingual(tmp_path / "m.tsv", Columns("en", "fr"))
    assert (stored.sources, stored.targets) == (['"Hi"', "=1+1"], ['"Salut ""x"""', "a\tb"])
    assert "\n =1+1" in (tmp_path / "m.tsv").read_text()
    assert command("translate", *keys, stdin="=1+1") == "a\tb\n"
    assert "INDUCE_API_KEY" in command("serve", *keys, "host=0.0.0.0", fails=True, env={"INDUCE_API_KEY": ""})


@pytest.mark.parametrize("width", [390, 1280])
def test_a_person_translates_and_corrects_on_the_page(port, browser, width):
    page, trouble = browser.new_page(viewport={"width": width, "height": 800}), []
    page.on("pageerror", trouble.append)
    page.goto(f"http://127.0.0.1:{port}/")
    page.wait_for_selector("#pair option", state="attached")

    def translated(text):
        page.fill("#source", text)
        with page.expect_response("**/translate"):
            page.press("#source", "Enter")
        page.wait_for_selector("#result")
        return page.input_value("#translation")

    assert (
        translated(f"Open the file {width}.") == f"Ouvrir le fichier {width}." and page.locator("#how .label").count()
    )
    assert translated("Open the zyx.") and "zyx" in page.inner_text("#notes")
    assert translated(source := f"Open {width} <img src=x onerror=throw`ran`>")
    page.fill("#translation", markup := f"Montrer {width} <img src=x onerror=throw`ran`>")
    page.click("#correct")
    page.wait_for_selector("text=The correction is saved")
    assert translated(source) == markup and "1.00: an exact match" in page.inner_text("#confidence")
    page.select_option("#pair", "fr en")
    assert translated("Fermer le texte.") == "Close the text." and "Training pair" in page.inner_text("#how")
    assert (
        not trouble
        and not page.locator("img").count()
        and page.evaluate("document.documentElement.scrollWidth") <= width
    )
