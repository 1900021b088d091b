"""Saving, listing and withdrawing corrections."""

from urllib.parse import urlencode

import pytest

from induce.formats.bilingual.columns import Columns
from induce.formats.bilingual.reader import read_bilingual
from tests.localise.server.clients import PAIR, serving

pytestmark = pytest.mark.slow


def listed(server, **parameters):
    return [(row["q"], row["s"], row["inUse"]) for row in server.post("/corrections", **parameters)["corrections"]]


def test_a_correction_counts_at_once_with_its_layout_unless_a_placeholder_differs(server):
    status, answer = server.ask("/suggest", {"q": "Hi %(name)s", "s": "Salut %(nom)s"} | PAIR)
    assert status == 400 and "lacks %(name)s and adds %(nom)s" in answer["error"]
    for source, target, kind in [
        ("Hi\nall", "Salut\n\ttous", "text"),
        ("Bye", "A\n+", "text"),
        ("<b>Hi</b>", "<b>Yo</b>", "html"),
    ]:
        server.post("/suggest", q=source, s=target)
        found = server.post("/translate", q=source, format=kind)
        assert (found["translatedText"], found["faults"], found["remarks"]) == (target, [], [])


@pytest.mark.parametrize("padding", ["", " " * 500], ids=["short", "long"])
def test_each_change_is_on_the_disk_and_in_use_when_it_is_answered(server, corrections, padding):
    def state():
        translation = server.post("/translate", q=q + padding)["translatedText"].strip()
        return corrections.read_text("utf-8").splitlines()[1:], translation

    q = "Open the file."
    server.post("/suggest", q=q, s="Un")
    server.post("/suggest", q=q, s="Dex")
    assert state() == ([f"{q}\tUn", f"{q}\tDex"], "Dex") and listed(server) == [(q, "Dex", True), (q, "Un", False)]
    server.post("/suggest", q=q, s="Deux", replaces="Dex")
    assert state() == ([f"{q}\tUn", f"{q}\tDeux"], "Deux")
    assert server.post("/translate", q="Deux", source="fr", target="en")["translatedText"] == q
    server.post("/withdraw", q=q, s="Deux")
    assert state() == ([f"{q}\tUn"], "Un")
    server.post("/withdraw", q="Un", s=q, source="fr", target="en")
    assert state() == ([], "Ouvrir le fichier.")
    assert server.ask("/withdraw", {"q": q, "s": "Un"} | PAIR)[0] == 404


def test_the_list_is_searched_and_paged_and_shows_what_was_written_by_hand(server, corrections):
    corrections.write_text("en\tfr\n" + "".join(f"Row {n}\tL’ÉTÉ {n}\n" for n in range(60)) + "Hi %s\tSalut\n", "utf-8")
    first = server.ask("/corrections?" + urlencode(PAIR))[1]
    assert (first["total"], len(first["corrections"]), len(listed(server, offset=50))) == (61, 50, 11)
    assert first["corrections"][0] == {"q": "Hi %s", "s": "Salut", "inUse": False, "fault": "lacks %s"}
    assert listed(server, search="l'été 59") == [("Row 59", "L’ÉTÉ 59", True)]


def test_a_correction_survives_a_kill_needs_the_key_and_stays_out_of_the_log(trained, tmp_path, command):
    keys = f"run={trained('system=scfg')}", f"memory={tmp_path / 'm.tsv'}"
    with serving(*keys, key="sésame") as server:
        for route in ("/suggest", "/withdraw", "/corrections", "/translate", "/detect"):
            assert server.ask(route, {"q": "a", "s": "b", "api_key": "no"} | PAIR)[0] == 403
        for source, target in [('"Hi"', '"Salut ""x"""'), ("Gone", "\x1b[2K\nERROR"), ("=1+1", "a\tb")]:
            form = urlencode({"q": source, "s": target, "api_key": "sésame"} | PAIR)
            assert server.ask("/suggest", form) == (200, {"success": True})
        server.post("/withdraw", q="Gone", s="\x1b[2K\nERROR", api_key="sésame")
        assert server.ask("/suggest?api_key=s%C3%A9same", {"q": "a", "s": "{\nERROR}"} | PAIR)[0] == 400
        assert server.kill() == ""
    stored = read_bilingual(tmp_path / "m.tsv", Columns("en", "fr"))
    assert (stored.sources, stored.targets) == (['"Hi"', "=1+1"], ['"Salut ""x"""', "a\tb"])
    assert "\n =1+1" in (tmp_path / "m.tsv").read_text()
    assert command("translate", *keys, stdin="=1+1") == "a\tb\n"
    assert "INDUCE_API_KEY" in command("serve", *keys, "host=0.0.0.0", fails=True, env={"INDUCE_API_KEY": ""})
