"""What must survive translation does, in both decoders."""

import json
import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from induce.api import Run
from induce.decode.search import MAX_PIECE, OutputRequest
from induce.grammar.extract import Extractor
from induce.localise.opening import open_translator
from induce.run.folder import RunFolder
from induce.systems import scfg

pytestmark = pytest.mark.slow

CASES = {
    "The function returns 17.": ".*17.*",
    "Print the page.": "[^%]*",
    'Open the <a href="%(url)s">red</a> file.': 'Ouvrir le fichier <a href="%\\(url\\)s">rouge</a>.',
    "<b>Save <i>the file</i></b> here.": "<b>Enregistrer <i>le fichier</i></b> ici.",
    "{n, plural, one {the file} other {# the text}}": r"\{n, plural, one \{le fichier\} other \{# le texte\}\}",
    "Open {day, date, short}.": r"Ouvrir \{day, date, short\}.",
    "Open text.py": r"Ouvrir text\.py",
    "Open --print /usr/file `the file`": "Ouvrir --print /usr/file `the file`",
    "## Open the table": "## Ouvrir le tableau",
    "| Open the file | **Close** the text |": r"\| Ouvrir le fichier \| \*\*Fermer\*\* le texte \|",
    "Open [the file](a/the_file.md).": r"Ouvrir \[le fichier\]\(a/the_file.md\).",
    "&Open the file": "&Ouvrir le fichier",
    "Open the _file": "Ouvrir le _fichier",
    "O~pen the file": "~Ouvrir le fichier",
    "DELETE THE SELECTED TABLE %s.": "SUPPRIMER LE TABLEAU SÉLECTIONNÉ %s.",
    "You Cannot Save The File.": "Vous ne pouvez pas enregistrer le fichier.",
    "“Close the file!”": "«\u00a0Fermer le fichier\u00a0!\u00a0»",
    "": "",
}
UNITS = (
    "%s",
    "%d",
    "%1$s",
    "%(a)s",
    "{0}",
    "{name}",
    "%%",
    "$(X)",
    "42",
    "3.5",
    "a/b.txt",
    "-v",
    "<x/>",
    "&amp;",
    "{_0_}",
)
WORDS = ["open", "the", "red", "file", "you", "cannot", "save", "page", "returns", "zebra", ",", "."]


@pytest.fixture(scope="module", params=["system=scfg", "system=phrase", "system=statistical_ebmt"])
def run(request, trained):
    return Run(trained(request.param))


def test_each_kind_keeps_its_form(run):
    cases = {
        line: pattern
        for line, pattern in CASES.items()
        if run.config["system"] != "statistical_ebmt" or line not in list(CASES)[:2]
    }
    found = dict(zip(cases, run.translate(cases), strict=True))
    assert {line: found[line] for line in cases if not re.fullmatch(cases[line], found[line])} == {}


def joined(children):
    pair = st.tuples(st.sampled_from("biu"), children).map(lambda each: f"<{each[0]}>{each[1]}</{each[0]}>")
    return st.lists(children | pair, min_size=1, max_size=4).map(" ".join)


@settings(max_examples=40)
@given(st.recursive(st.sampled_from([*WORDS, *UNITS]), joined, max_leaves=12))
def test_units_come_out_whole_and_tags_nested(run, line):
    [found] = run.translate([line])
    units = re.compile("|".join([*map(re.escape, UNITS), r"</?\w>", r"\d+", "%"]))
    assert Counter(units.findall(found)) == Counter(units.findall(line))
    assert re.findall("%[sd]", found) == re.findall("%[sd]", line)
    while (inner := re.sub(r"<(\w)>((?:(?!</?\w>).)*)</\1>", r"\2", found)) != found:
        found = inner
    assert not re.search(r"</?\w>", found)


def test_the_test_stage_and_the_command_agree_and_lists_hold_whole_lines(trained, command):
    run = trained("system=scfg")
    assert (
        Run(run).translate(json.loads((run / "test.json").read_text())["sources"])
        == (run / "test.hyp").read_text().splitlines()
    )
    listed = command(
        "translate", f"run={run}", "nbest=3", "derivations=true", stdin="| Open the file | Save the text |"
    )
    rows = [line.split(" ||| ") for line in listed.splitlines()]
    assert len(rows) == 3 and all(re.fullmatch(r"\|.+\|.+\|", row[1]) and "-6" in row[5] for row in rows)


def test_a_very_long_line_has_its_rules_extracted_a_piece_at_a_time_to_the_same_translations(trained, monkeypatch):
    short = "Open the file and"
    lines, sizes, extract = [short, " ".join([short] * 120)], [], Extractor.extract
    monkeypatch.setattr(Extractor, "extract", lambda *given: sizes.append(len(given[1].tokens)) or extract(*given))

    def translations():
        translator = open_translator(RunFolder(trained("system=scfg")))
        sizes.clear()
        return [(found.lines, found.nbest.sources) for found in translator.translate(lines, OutputRequest(3))]

    in_pieces = translations()
    assert max(sizes) <= MAX_PIECE
    monkeypatch.setattr(scfg, "LONGEST_SENTENCE", 10**6)
    assert translations() == in_pieces and max(sizes) > 2 * MAX_PIECE
